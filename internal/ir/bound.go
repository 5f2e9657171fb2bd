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

// Split is how a table is partitioned.
type Split struct {
	Strategy Strategy
	// Columns holds the key's columns in order, and then those that its expressions read.
	Columns     []Name
	Expressions bool
	// Ordered marks a key of numbers, dates and times alone, whose bounds can be put in order from their text.
	Ordered bool
}

// Like reports whether bounds mean the same under both.
func (s Split) Like(other Split) bool {
	return s.Strategy == other.Strategy && slices.Equal(s.Columns, other.Columns) && s.Expressions == other.Expressions
}

// The words that a bound has in place of a value.
const (
	MinValue  = "MINVALUE"
	MaxValue  = "MAXVALUE"
	NullValue = "NULL"
)

// Bound is the values that a partition takes, each as its text.
type Bound struct {
	// Text is the server's own, such as FOR VALUES IN (1).
	Text               string
	Default            bool
	In, From, To       []string
	Modulus, Remainder int
}

func (b Bound) excludesNull() bool {
	return len(b.From) > 0 || len(b.In) > 0 && !slices.Contains(b.In, NullValue)
}

// Unplaced returns those of the wanted bounds that are sure to hold a value which none of the places takes. A wanted
// default stands for any value.
func (s Split) Unplaced(wanted, places []Bound) []Bound {
	if slices.ContainsFunc(places, func(place Bound) bool { return place.Default }) {
		return nil
	}
	var placed func(Bound) bool
	switch s.Strategy {
	case ByList:
		placed = listsTake(places)
	case ByHash:
		placed = hashesTake(places)
	default:
		placed = s.rangesTake(places)
	}
	return slices.DeleteFunc(slices.Clone(wanted), placed)
}

func listsTake(places []Bound) func(Bound) bool {
	taken := map[string]bool{}
	for _, place := range places {
		for _, value := range place.In {
			taken[value] = true
		}
	}
	return func(wanted Bound) bool {
		return !wanted.Default && !slices.ContainsFunc(wanted.In, func(value string) bool { return !taken[value] })
	}
}

// The server has each modulus divide the next larger one, and lets no two partitions overlap.
func hashesTake(places []Bound) func(Bound) bool {
	return func(wanted Bound) bool {
		modulus, share := max(wanted.Modulus, 1), new(big.Rat)
		for _, place := range places {
			switch {
			case modulus%place.Modulus == 0 && wanted.Remainder%place.Modulus == place.Remainder:
				return true
			case place.Modulus%modulus == 0 && place.Remainder%modulus == wanted.Remainder:
				share.Add(share, big.NewRat(int64(modulus), int64(place.Modulus)))
			case place.Modulus%modulus != 0 && modulus%place.Modulus != 0:
				share.Add(share, big.NewRat(1, int64(place.Modulus)))
			}
		}
		return share.Cmp(big.NewRat(1, 1)) >= 0
	}
}

func (s Split) rangesTake(places []Bound) func(Bound) bool {
	spans := joinRanges(places)
	return func(wanted Bound) bool {
		if wanted.Default {
			wanted.From, wanted.To = []string{MinValue}, []string{MaxValue}
		}
		return slices.ContainsFunc(spans, func(span Bound) bool { return !s.before(wanted.From, span.From) && !s.before(span.To, wanted.To) })
	}
}

// joinRanges makes one range of each run of ranges that meet.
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

// before reports whether one end of a range is sure to lie before another.
func (s Split) before(left, right []string) bool {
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
			// A date is the beginning of its timestamp's text.
			return a < b && !strings.HasPrefix(b, a)
		}
		x, isNumber := new(big.Rat).SetString(a)
		y, isNumberToo := new(big.Rat).SetString(b)
		return isNumber && isNumberToo && x.Cmp(y) < 0
	}
	return false
}
