package schema

import (
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/sqlscan"
)

// term is one unit of printed SQL: a word, a symbol, a constant, a name, a call, or what stands between brackets.
type term struct {
	kind sqlscan.TokenKind
	// qualifier is what stands before the last dot of a name.
	qualifier, text string
	// bracket is "(" or "[" for a term with inner terms. A call and an ARRAY have their name as text.
	bracket string
	inner   []term
	casts   []string
}

func (t term) is(word string) bool {
	return t.bracket == "" && t.kind != sqlscan.QuotedName && t.text == word
}

func (t term) isGroup() bool { return t.bracket == "(" && t.text == "" }

// parsePrinted splits a definition into terms, in a form that does not change when a server reads its own text back and
// prints it again.
func parsePrinted(text string) []term {
	p := termParser{tokens: sqlscan.ScanPrinted(text)}
	var terms []term
	for p.at < len(p.tokens) {
		terms = append(terms, p.terms()...)
	}
	return terms
}

type termParser struct {
	tokens sqlscan.Tokens
	at     int
}

func (p *termParser) peek(ahead int) sqlscan.Token { return p.tokens.At(p.at + ahead) }

func (p *termParser) take() sqlscan.Token {
	p.at++
	return p.peek(-1)
}

// terms reads up to a closing bracket, and past it.
func (p *termParser) terms() []term {
	var terms []term
	for p.at < len(p.tokens) && !p.peek(0).Is(")") && !p.peek(0).Is("]") {
		// Only newer servers print this default of XMLSERIALIZE.
		if p.peek(0).Is("no") && p.peek(1).Is("indent") {
			p.at += 2
			continue
		}
		next := p.term()
		for p.peek(0).Is("::") {
			p.at++
			next = withCast(next, p.typeName())
		}
		terms = append(terms, next)
		if p.peek(0).Is("as") && isMadeUpName(next, p.peek(1)) {
			p.at += 2
		}
	}
	p.at++
	return withoutLeftNesting(terms)
}

func (p *termParser) term() term {
	token := p.take()
	if token.Is("(") || token.Is("[") {
		return term{bracket: token.Text, inner: p.terms()}
	}
	next := term{kind: token.Kind, text: token.Text}
	for next.kind == sqlscan.QuotedName && p.peek(0).Is(".") && p.peek(1).Kind == sqlscan.QuotedName {
		p.at++
		next.qualifier, next.text = next.qualifier+next.text, p.take().Text
	}
	// Only some versions quote the type json, and the field of an EXTRACT.
	isField := p.peek(-3).Is("extract") && p.peek(-2).Is("(")
	if isField || token.Kind == sqlscan.Word && token.Text == strings.ToLower(token.Text) {
		next.kind, next.text = sqlscan.QuotedName, `"`+strings.ToLower(strings.Trim(token.Text, `"`))+`"`
	}
	opens := p.peek(0).Is("(") && next.kind != sqlscan.Symbol || p.peek(0).Is("[") && token.Is("array")
	if opens && p.peek(0).Start == p.peek(-1).End {
		next.bracket = p.take().Text
		next.inner = p.terms()
	}
	return next
}

// typeName reads the type of a cast. The server prints the keywords of a type in lower case, and all others in capitals.
func (p *termParser) typeName() string {
	var name strings.Builder
	for {
		switch token := p.peek(0); {
		case token.Kind == sqlscan.Word && token.Text == strings.ToLower(token.Text):
			name.WriteString(" " + token.Text)
		case token.Kind == sqlscan.QuotedName && (name.Len() == 0 || p.peek(-1).Is(".")):
			name.WriteString(" " + PlainName(token.Text))
		case token.Is("(") && token.Start == p.peek(-1).End:
			for end := p.tokens.Closing(p.at); p.at < end; {
				name.WriteString(p.take().Text)
			}
			name.WriteString(")")
		case token.Is("[") && p.peek(1).Is("]"), token.Is("]") && p.peek(-1).Is("["), token.Is("."):
			name.WriteString(token.Text)
		default:
			return strings.TrimSpace(name.String())
		}
		p.at++
	}
}

// withCast adds a cast to a term. The cast of an ARRAY goes to its elements, as it does when a server reads it. That is why
// varchar IN (...) prints otherwise after a restore.
func withCast(operand term, typeName string) term {
	if operand.isGroup() && len(operand.inner) == 1 && len(operand.casts) == 0 {
		operand = operand.inner[0]
	}
	// A server puts a cast beneath a COLLATE.
	if operand.isGroup() && len(operand.inner) == 3 && operand.inner[1].is("COLLATE") && len(operand.casts) == 0 {
		operand.inner = slices.Concat([]term{withCast(operand.inner[0], typeName)}, operand.inner[1:])
		return operand
	}
	element, isArray := strings.CutSuffix(typeName, "[]")
	if !isArray || operand.text != "ARRAY" || len(operand.inner) == 0 || len(operand.casts) > 0 {
		if len(operand.casts) == 0 || operand.casts[len(operand.casts)-1] != typeName {
			operand.casts = append(slices.Clip(operand.casts), typeName)
		}
		return operand
	}
	var elements []term
	for i, item := range splitAtCommas(operand.inner) {
		if i > 0 {
			elements = append(elements, term{kind: sqlscan.Symbol, text: ","})
		}
		if item[0].text == "ARRAY" {
			elements = append(elements, withCast(term{bracket: "(", inner: item}, typeName))
		} else {
			elements = append(elements, withCast(term{bracket: "(", inner: item}, element))
		}
	}
	operand.inner = elements
	return operand
}

func splitAtCommas(terms []term) [][]term {
	var items [][]term
	for len(terms) > 0 {
		end := slices.IndexFunc(terms[1:], func(t term) bool { return t.is(",") }) + 1
		if end == 0 {
			return append(items, terms)
		}
		items, terms = append(items, terms[:end]), terms[end+1:]
	}
	return items
}

// withoutLeftNesting makes (a AND b AND c) of ((a AND b) AND c), as a server does when it reads that. BETWEEN and IN print so.
func withoutLeftNesting(terms []term) []term {
	if len(terms) < 2 || !terms[0].isGroup() || len(terms[0].casts) > 0 || !terms[1].is("AND") && !terms[1].is("OR") {
		return terms
	}
	first := terms[0].inner
	isQuery := len(first) > 0 && (first[0].is("SELECT") || first[0].is("WITH"))
	if isQuery || !slices.ContainsFunc(first, func(t term) bool { return t.is(terms[1].text) }) {
		return terms
	}
	return slices.Concat(first, terms[1:])
}

// internalTypeNames are the catalog's names for the types that SQL spells with keywords.
var internalTypeNames = []string{
	"int2", "int4", "int8", "float4", "float8", "bool", "varchar", "bpchar", "bit", "varbit", "numeric", "interval", "time", "timetz", "timestamp", "timestamptz",
}

// isMadeUpName reports whether the server has chosen the name of an output column. It names a constant after the cast that
// it has printed on it.
func isMadeUpName(column term, alias sqlscan.Token) bool {
	if alias.Text == `"?column?"` {
		return true
	}
	if len(column.casts) == 0 || alias.Kind != sqlscan.QuotedName {
		return false
	}
	name, typeName := PlainName(alias.Text), strings.TrimSuffix(column.casts[len(column.casts)-1], "[]")
	return slices.Contains(internalTypeNames, name) || typeName == name || strings.HasSuffix(typeName, ". "+name)
}

// withSortedColumns sorts the columns in the definition of statistics. A server prints them in the table's order, which a
// restore changes for an inheritance child.
func withSortedColumns(definition string) string {
	tokens := sqlscan.ScanPrinted(definition)
	first := slices.IndexFunc(tokens, func(t sqlscan.Token) bool { return t.Is("on") }) + 1
	var columns []string
	for at := first; tokens.At(at).Kind == sqlscan.QuotedName && (tokens.At(at+1).Is(",") || tokens.At(at+1).Is("from")); at += 2 {
		columns = append(columns, tokens[at].Text)
		if tokens[at+1].Is("from") {
			break
		}
	}
	return strings.Replace(definition, strings.Join(columns, ", "), strings.Join(slices.Sorted(slices.Values(columns)), ", "), 1)
}
