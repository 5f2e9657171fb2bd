package sqlscan

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// Limits on SQL text from a configuration. They keep the server's parser far from its stack limit.
const (
	MaxExpressionBytes = 256 << 10
	MaxExpressionDepth = 200
)

// ParseExpression checks that text is one expression. What it means is for the server to say.
func ParseExpression(text string) (ir.Expression, error) {
	tokens, err := scanExpression(text, MaxExpressionBytes, MaxExpressionDepth)
	if err != nil {
		return "", fmt.Errorf("the expression %w", err)
	}
	return span(text, tokens), nil
}

// ParseFilter is ParseExpression for a row filter, which may start with WHERE.
func ParseFilter(text string) (ir.Expression, error) {
	return parseFilter(text, MaxExpressionBytes, MaxExpressionDepth)
}

// ParseStoredFilter is ParseFilter without the limits, since the server's spelling of a filter is longer and deeper.
func ParseStoredFilter(text string) (ir.Expression, error) {
	return parseFilter(text, math.MaxInt, math.MaxInt)
}

func parseFilter(text string, maxBytes, maxDepth int) (ir.Expression, error) {
	tokens, err := scanExpression(text, maxBytes, maxDepth)
	if err == nil && tokens[0].Is("where") {
		tokens = tokens[1:]
		err = checkShape(tokens, maxDepth)
	}
	if err != nil {
		return "", fmt.Errorf("the filter %w", err)
	}
	return span(text, tokens), nil
}

// ParseTypeName checks that text holds nothing that could end the ALTER COLUMN clause and start another.
func ParseTypeName(text string) (ir.TypeName, error) {
	tokens, err := scanExpression(text, MaxExpressionBytes, MaxExpressionDepth)
	if err != nil {
		return "", fmt.Errorf("the type %w", err)
	}
	if slices.ContainsFunc(tokens, func(t Token) bool { return t.Is("using") }) {
		return "", errors.New("the type holds a USING clause; put that expression in the using argument")
	}
	return ir.TypeName(span(text, tokens)), nil
}

func span(text string, tokens Tokens) ir.Expression {
	return ir.Expression(text[tokens[0].Start:tokens[len(tokens)-1].End])
}

func scanExpression(text string, maxBytes, maxDepth int) (Tokens, error) {
	if len(text) > maxBytes {
		return nil, fmt.Errorf("is %d bytes long and the limit is %d; shorten it", len(text), maxBytes)
	}
	if err := ir.CheckText(text); err != nil {
		return nil, fmt.Errorf("is not plain text: %w", err)
	}
	tokens, err := scan(text)
	if err != nil {
		return nil, err
	}
	return tokens, checkShape(tokens, maxDepth)
}

func checkShape(tokens Tokens, maxDepth int) error {
	if len(tokens) == 0 {
		return errors.New("is empty; write one, or remove it")
	}
	var closers []string
	for _, token := range tokens {
		switch {
		case token.Is("("):
			closers = append(closers, ")")
		case token.Is("["):
			closers = append(closers, "]")
		case token.Is(")"), token.Is("]"):
			if len(closers) == 0 || closers[len(closers)-1] != token.Text {
				return fmt.Errorf("has unbalanced parentheses: a %q closes nothing; write one SQL expression", token.Text)
			}
			closers = closers[:len(closers)-1]
		case token.Is(";"):
			return errors.New("has a semicolon outside quotes; write one SQL expression, not a statement")
		case token.Is(",") && len(closers) == 0:
			return errors.New("has a comma outside parentheses; write one SQL expression")
		}
		if len(closers) > maxDepth {
			return fmt.Errorf("is nested more than %d deep; flatten it", maxDepth)
		}
	}
	if len(closers) > 0 {
		return fmt.Errorf("has unbalanced parentheses: a %q is missing; add it", closers[len(closers)-1])
	}
	return nil
}

// Scan splits an expression into tokens.
func Scan(e ir.Expression) Tokens {
	tokens, _ := scan(string(e)) // Both sources of an ir.Expression, the parsers above and the server, give text that scans.
	return tokens
}

// Alike reports whether two expressions differ only in white space, comments, the case of keywords and outer
// parentheses. Only the server can tell whether others mean the same.
func Alike(e, other ir.Expression) bool {
	return e == other || slices.Equal(outline(e), outline(other))
}

func outline(e ir.Expression) []string {
	tokens := Scan(e)
	for tokens.At(0).Is("(") && tokens.Closing(0) == len(tokens)-1 {
		tokens = tokens[1 : len(tokens)-1]
	}
	var outline []string
	for i, token := range tokens {
		switch before := tokens.At(i - 1); {
		case token.Kind == Word:
			outline = append(outline, string(token.Name()))
		case i > 0 && before.End == token.Start && mayBeOneToken(before, token):
			outline[len(outline)-1] += token.Text
		default:
			outline = append(outline, token.Text)
		}
	}
	return outline
}

// mayBeOneToken reports whether a space between two tokens could change their meaning, as in <=, x'1F' and U&'0031'.
func mayBeOneToken(first, second Token) bool {
	isOperator := func(t Token) bool { return t.Kind == Symbol && strings.ContainsAny(t.Text, "+-*/<>=~!@#%^&|`?") }
	return isOperator(first) && isOperator(second) || first.Kind == Word && second.Kind == Literal ||
		first.Is("u") && second.Is("&") || first.Is("&") && (second.Kind == Literal || second.Kind == QuotedName)
}

// HasSubquery reports whether the expression holds a query, which no row filter may.
func HasSubquery(e ir.Expression) bool {
	tokens := Scan(e)
	for i, token := range tokens {
		// The expression itself always stands in parentheses.
		if (i == 0 || tokens[i-1].Is("(")) && (token.Is("select") || token.Is("table") || token.Is("with") || token.Is("values") && tokens.At(i+1).Is("(")) {
			return true
		}
	}
	return false
}
