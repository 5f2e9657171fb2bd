package ir

import (
	"math/big"
	"regexp"
	"slices"
	"strings"
)

// Strategy is pg_partitioned_table.partstrat.
type Strategy string

// The ways to partition a table.
const (
	ByList  Strategy = "l"
	ByRange Strategy = "r"
	ByHash  Strategy = "h"
)

// PartitionKey is how a table is partitioned.
type PartitionKey struct {
	Strategy Strategy
	// Columns holds the key's columns in order, and then those that its expressions read.
	Columns     []Name
	Expressions bool
	// Ordered is set if the key has only numbers, dates and timestamps, whose bounds can be compared from their text.
	Ordered bool
}

// SameAs reports whether two tables have the same strategy and key, so that the bounds of their partitions can be compared.
func (s PartitionKey) SameAs(other PartitionKey) bool {
	return s.Strategy == other.Strategy && slices.Equal(s.Columns, other.Columns) && s.Expressions == other.Expressions
}

// The keywords that a bound can have in place of a value.
const (
	MinValue  = "MINVALUE"
	MaxValue  = "MAXVALUE"
	NullValue = "NULL"
)

// Bound is the values that a partition takes, each as its text.
type Bound struct {
	// Text is the bound as the server prints it, such as FOR VALUES IN (1).
	Text               string
	Default            bool
	In, From, To       []string
	Modulus, Remainder int
}

func (b Bound) excludesNull() bool {
	return len(b.From) > 0 || len(b.In) > 0 && !slices.Contains(b.In, NullValue)
}

// Uncovered returns the wanted bounds that certainly include a value which no available bound accepts. A wanted DEFAULT
// bound includes every value.
func (s PartitionKey) Uncovered(wanted, available []Bound) []Bound {
	if slices.ContainsFunc(available, func(partition Bound) bool { return partition.Default }) {
		return nil
	}
	var covered func(Bound) bool
	switch s.Strategy {
	case ByList:
		covered = listsCover(available)
	case ByHash:
		covered = hashesCover(available)
	default:
		covered = s.rangesCover(available)
	}
	return slices.DeleteFunc(slices.Clone(wanted), covered)
}

func listsCover(available []Bound) func(Bound) bool {
	taken := map[string]bool{}
	for _, partition := range available {
		for _, value := range partition.In {
			taken[value] = true
		}
	}
	return func(wanted Bound) bool {
		return !wanted.Default && !slices.ContainsFunc(wanted.In, func(value string) bool { return !taken[value] })
	}
}

// hashesCover relies on two rules of the server: each modulus divides the next larger one, and no two partitions overlap.
func hashesCover(available []Bound) func(Bound) bool {
	return func(wanted Bound) bool {
		modulus, share := max(wanted.Modulus, 1), new(big.Rat)
		for _, partition := range available {
			switch {
			case modulus%partition.Modulus == 0 && wanted.Remainder%partition.Modulus == partition.Remainder:
				return true
			case partition.Modulus%modulus == 0 && partition.Remainder%modulus == wanted.Remainder:
				share.Add(share, big.NewRat(int64(modulus), int64(partition.Modulus)))
			case partition.Modulus%modulus != 0 && modulus%partition.Modulus != 0:
				share.Add(share, big.NewRat(1, int64(partition.Modulus)))
			}
		}
		return share.Cmp(big.NewRat(1, 1)) >= 0
	}
}

func (s PartitionKey) rangesCover(available []Bound) func(Bound) bool {
	spans := joinRanges(available)
	return func(wanted Bound) bool {
		if wanted.Default {
			wanted.From, wanted.To = []string{MinValue}, []string{MaxValue}
		}
		return slices.ContainsFunc(spans, func(span Bound) bool { return !s.before(wanted.From, span.From) && !s.before(span.To, wanted.To) })
	}
}

// joinRanges merges ranges that are adjacent.
func joinRanges(ranges []Bound) []Bound {
	key := func(values []string) string { return strings.Join(values, "\x00") }
	starting, ends := map[string]Bound{}, map[string]bool{}
	for _, r := range ranges {
		starting[key(r.From)], ends[key(r.To)] = r, true
	}
	var spans []Bound
	for _, span := range ranges {
		if ends[key(span.From)] {
			continue
		}
		for range ranges {
			next, meets := starting[key(span.To)]
			if !meets {
				break
			}
			span.To = next.To
		}
		spans = append(spans, span)
	}
	return spans
}

var isoTime = regexp.MustCompile(`^\d{4}-\d\d-\d\d[ \d:.+]*$`)

// before reports whether one end of a range certainly lies before another. It returns false if their text cannot tell.
func (s PartitionKey) before(left, right []string) bool {
	for i := range min(len(left), len(right)) {
		a, b := left[i], right[i]
		switch {
		case a == b:
			continue
		case a == MinValue || b == MaxValue:
			return true
		case !s.Ordered:
			return false
		case isoTime.MatchString(a) && isoTime.MatchString(b):
			// A date's text is a prefix of that of a timestamp on the same day, and the two may be equal.
			return a < b && !strings.HasPrefix(b, a)
		}
		x, isNumber := new(big.Rat).SetString(a)
		y, isNumberToo := new(big.Rat).SetString(b)
		return isNumber && isNumberToo && x.Cmp(y) < 0
	}
	return false
}
