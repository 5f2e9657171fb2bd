package subscribing

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"terraform-provider-postgresql/internal/ir"
)

// What becomes of a value that does not fit.
const (
	refusedValue      = "a value that it cannot read is refused"
	tooLong           = "a longer value is refused"
	tooLarge          = "a larger value is refused"
	rounded           = "values are silently rounded"
	roundedOrTooLarge = "values are silently rounded, and a larger one is refused"
)

// modifierOffset is what the server adds to a length or a numeric's precision.
const modifierOffset = 4

// textWidths is the longest text of the built-in types that have one.
var textWidths = map[string]int{
	"bool": 1, "int2": 6, "int4": 11, "int8": 20, "oid": 10, "float4": 15, "float8": 24, "uuid": 36, "name": 63,
	"date": 10, "time": 15, "timetz": 21, "timestamp": 26, "timestamptz": 32, "inet": 43, "cidr": 43, "macaddr": 17,
}

// widerTypes holds, for a built-in type, those that read all of its values and that no other rule covers.
var widerTypes = map[string][]string{
	"int2": {"json", "jsonb"}, "int4": {"json", "jsonb"}, "int8": {"json", "jsonb"}, "oid": {"int8"}, "float4": {"float8"},
	"date": {"timestamp", "timestamptz"}, "timestamp": {"timestamptz"}, "time": {"timetz"}, "jsonb": {"json"},
	"cidr": {"inet"}, "macaddr": {"macaddr8"}, "bit": {"varbit"},
	"int4range": {"int8range", "numrange"}, "int8range": {"numrange"}, "daterange": {"tsrange", "tstzrange"}, "tsrange": {"tstzrange"},
}

// silentLosses holds the pairs of built-in types between which a value arrives changed.
var silentLosses = map[[2]string]string{
	{"timestamp", "date"}:        "the time is silently dropped",
	{"timestamptz", "date"}:      "the time is silently dropped",
	{"timestamptz", "timestamp"}: "the time zone is silently dropped",
	{"timetz", "time"}:           "the time zone is silently dropped",
	{"json", "jsonb"}:            `duplicate keys are silently dropped, and \u0000 is refused`,
	{"float8", "float4"}:         roundedOrTooLarge,
}

// loss says what becomes of a value of one type when its text is read as another type. It gives "" if every value fits, or if
// that cannot be told.
func loss(from, to ir.ValueType) string {
	switch {
	case from.Base == to.Base && from.Modifier == to.Modifier && from.Array == to.Array && !to.Enum:
		return ""
	case to.Textual && !to.Array && from.Array:
		return lengthLoss(0, to)
	case from.Array != to.Array:
		return refusedValue
	case to.Textual:
		return lengthLoss(textWidth(from), to)
	case from.Enum && to.Enum:
		if missing := missingLabels(from, to); len(missing) > 0 {
			return "it lacks the label " + strings.Join(missing, ", ")
		}
		return ""
	case from.Textual || from.Enum || to.Enum:
		return refusedValue
	case !from.BuiltIn || !to.BuiltIn:
		return ""
	case from.Base == to.Base && from.Base != "numeric", slices.Contains(widerTypes[from.Base], to.Base):
		return modifierLoss(from, to)
	case silentLosses[[2]string{from.Base, to.Base}] != "":
		return silentLosses[[2]string{from.Base, to.Base}]
	case isNumber(from) && isNumber(to):
		return numberLoss(from, to)
	}
	return refusedValue
}

func missingLabels(from, to ir.ValueType) []string {
	return slices.DeleteFunc(slices.Clone(from.Labels), func(label string) bool { return slices.Contains(to.Labels, label) })
}

// textWidth is the most characters that a value takes, or 0 if there is no limit.
func textWidth(t ir.ValueType) int {
	switch {
	case t.Enum:
		width := 1
		for _, label := range t.Labels {
			width = max(width, utf8.RuneCountInString(label))
		}
		return width
	case t.Modifier >= 0 && (t.Base == "varchar" || t.Base == "bpchar"):
		return t.Modifier - modifierOffset
	case t.Modifier >= 0 && (t.Base == "bit" || t.Base == "varbit"):
		return t.Modifier
	case t.Modifier >= 0 && t.Base == "numeric":
		whole, scale := numericDigits(t)
		if scale > 0 {
			return len("-.") + max(whole, 1) + scale
		}
		return len("-") + whole
	}
	return textWidths[t.Base]
}

func lengthLoss(width int, to ir.ValueType) string {
	switch room := textWidth(to); {
	case room == 0 || width > 0 && width <= room:
		return ""
	case to.Base == "name":
		return "a longer value is silently cut"
	}
	return tooLong
}

func modifierLoss(from, to ir.ValueType) string {
	const finest, precisionBits = 6, 0xffff
	precision := func(t ir.ValueType) int { return min(t.Modifier&precisionBits, finest) }
	if to.Modifier < 0 || to.Modifier == from.Modifier {
		return ""
	}
	switch to.Base {
	case "bit":
		return fmt.Sprintf("a value of another length than %d is refused", to.Modifier)
	case "varbit":
		if from.Modifier < 0 || from.Modifier > to.Modifier {
			return tooLong
		}
	case "interval":
		keeps, sends := finestIntervalField(to), finestIntervalField(from)
		if keeps < sends || sends == intervalSeconds && precision(to) < precision(from) {
			return rounded
		}
	case "time", "timetz", "timestamp", "timestamptz":
		if from.Base != "date" && precision(to) < precision(from) {
			return rounded
		}
	}
	return ""
}

// intervalFieldBits holds the bit of each field in the upper half of an interval's modifier, from YEAR to SECOND.
var intervalFieldBits = [...]int{2, 1, 3, 10, 11, 12}

const intervalSeconds = len(intervalFieldBits) - 1

// finestIntervalField gives an index into intervalFieldBits. The server sets the finer fields of a value to zero.
func finestIntervalField(t ir.ValueType) int {
	for field := intervalSeconds; field > 0; field-- {
		if t.Modifier&(1<<(16+intervalFieldBits[field])) != 0 {
			return field
		}
	}
	return 0
}

// sameOnTheWire reports whether one type can read another's binary form, or that cannot be told.
func sameOnTheWire(from, to ir.ValueType) bool {
	form := func(t ir.ValueType) string {
		switch {
		case t.Textual || t.Enum || t.Base == "json" || t.Base == "char":
			return "text"
		case !t.BuiltIn:
			return "user-defined"
		case t.Base == "timestamptz":
			return "timestamp"
		case t.Base == "cidr":
			return "inet"
		case t.Base == "varbit":
			return "bit"
		}
		return t.Base
	}
	// An array carries the type of its elements, which the server compares if both are built in.
	named := func(t ir.ValueType) bool { return t.Array && t.BuiltIn && !t.DomainElements }
	if named(from) && named(to) {
		return from.Base == to.Base
	}
	return from.Array == to.Array && form(from) == form(to)
}

// TypeFit says how a column of one type takes the values of another.
type TypeFit int

// The degrees of fit.
const (
	TakesAll TypeFit = iota
	RefusesSome
	ChangesSome
)

// FitOfType judges the text of a value of from, as it is read by to.
func FitOfType(from, to ir.ValueType) TypeFit {
	switch outcome := loss(from, to); {
	case outcome == "":
		return TakesAll
	case isSilent(outcome):
		return ChangesSome
	}
	return RefusesSome
}

// isSilent reports whether an outcome of loss changes a value without an error.
func isSilent(outcome string) bool { return strings.Contains(outcome, "silently") }

// losesFraction reports whether an outcome of loss changes the values of any range, which a CHECK therefore does not rule out.
func losesFraction(from ir.ValueType, outcome string) bool {
	return isSilent(outcome) && wholeDigits[from.Base] == 0 && !from.Textual
}
