package schema

import (
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlscan"
)

// likeness is how far two values agree. A greater one is further apart.
type likeness int

const (
	same likeness = iota
	// undecided is for two texts that two versions may have printed for the same thing.
	undecided
	different
)

func sameIf(equal bool) likeness {
	if equal {
		return same
	}
	return different
}

// printers stands for the two servers that have printed two definitions.
type printers struct{ acrossVersions bool }

// PrintAlike reports whether two texts, one from each database, may stand for the same definition.
func PrintAlike(one, other *ir.Schema, a, b string) bool {
	return printers{acrossVersions: one.Release != other.Release}.compare(a, b) != different
}

func (p printers) compare(a, b string) likeness {
	if a == b {
		return same
	}
	first, second := parsePrinted(a), parsePrinted(b)
	if len(first) == 0 || len(second) == 0 {
		return different
	}
	return p.compareTerms(first, second)
}

func (p printers) compareTerms(a, b []term) likeness {
	result := same
	for len(a) > 0 || len(b) > 0 {
		switch {
		case p.acrossVersions && differsInAS(a, b):
			a = a[1:]
		case p.acrossVersions && differsInAS(b, a):
			b = b[1:]
		case p.acrossVersions && startsWithAlias(a) && !startsWithAlias(b):
			a, result = a[2:], max(result, undecided)
		case p.acrossVersions && startsWithAlias(b) && !startsWithAlias(a):
			b, result = b[2:], max(result, undecided)
		case len(a) == 0 || len(b) == 0 || result == different:
			return different
		case p.acrossVersions && (namesFewerResults(a, b) || namesFewerResults(b, a)):
			result = max(result, undecided, p.compareTerm(a[0], b[0]))
			a, b = a[2:], b[2:]
		default:
			result = max(result, p.compareTerm(a[0], b[0]))
			a, b = a[1:], b[1:]
		}
	}
	return result
}

// namesFewerResults reports whether both start with a call in FROM, whose alias in a lists only the first columns of that in b.
// A server lists all the results that its own version of the function has.
func namesFewerResults(a, b []term) bool {
	isCall := func(t term) bool { return t.kind == sqlscan.QuotedName && t.bracket == "(" }
	if len(a) < 2 || len(b) < 2 || !isCall(a[0]) || !isCall(a[1]) || a[1].text != b[1].text || len(a[1].inner) >= len(b[1].inner) {
		return false
	}
	return slices.EqualFunc(a[1].inner, b[1].inner[:len(a[1].inner)], func(x, y term) bool { return x.text == y.text })
}

// differsInAS reports whether both start with the same alias, and only a has AS before it. PostgreSQL 19 prints that for the table of a DELETE.
func differsInAS(a, b []term) bool {
	return startsWithAlias(a) && len(b) > 0 && b[0].kind == sqlscan.QuotedName && b[0].text == a[1].text
}

func startsWithAlias(terms []term) bool {
	return len(terms) > 1 && terms[0].is("AS") && terms[1].kind == sqlscan.QuotedName && terms[1].bracket == ""
}

func (p printers) compareTerm(a, b term) likeness {
	if a.kind != b.kind || a.bracket != b.bracket {
		return different
	}
	// From PostgreSQL 16 a query on one table prints its columns without that table. A relation without a schema is a catalog.
	leavesOutTable := p.acrossVersions && a.bracket == "" && (a.qualifier == "" || b.qualifier == "") && !strings.HasPrefix(a.text, `"pg_`)
	result := sameIf(a.qualifier == b.qualifier || leavesOutTable)
	if a.text != b.text {
		if !p.acrossVersions || a.kind != sqlscan.Literal || len(a.casts) == 0 || !slices.Contains(reprintedTypes, a.casts[0]) {
			return different
		}
		result = max(result, compareConstants(a.text, b.text))
	}
	return max(result, p.compareCasts(a, b), p.compareTerms(a.inner, b.inner))
}

// reprintedTypes are the types whose constants hold a language of their own, in which versions place parentheses differently.
var reprintedTypes = []string{"jsonpath", "tsquery", "xml"}

func compareConstants(a, b string) likeness {
	isLayout := func(letter rune) bool { return letter == '(' || letter == ')' || letter == ' ' }
	if slices.Equal(slices.DeleteFunc([]rune(a), isLayout), slices.DeleteFunc([]rune(b), isLayout)) {
		return undecided
	}
	return different
}

// compareCasts allows that one version shows a cast which the other takes for granted: on a constant, or between kinds of text.
func (p printers) compareCasts(a, b term) likeness {
	if slices.Equal(a.casts, b.casts) {
		return same
	}
	if !p.acrossVersions {
		return different
	}
	isConstant := a.kind == sqlscan.Literal || a.is("NULL")
	telling := func(casts []string) []string {
		return slices.DeleteFunc(slices.Clone(casts), func(name string) bool { return name == "text" || name == "character varying" || name == "unknown" })
	}
	if isConstant && (len(a.casts) == 0 || len(b.casts) == 0) || slices.Equal(telling(a.casts), telling(b.casts)) {
		return undecided
	}
	return different
}
