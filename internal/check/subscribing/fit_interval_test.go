package subscribing

import (
	"testing"

	"terraform-provider-postgresql/internal/ir"
)

func TestIntervalWithACoarserLastFieldLosesValues(t *testing.T) {
	// Each is the atttypmod that PostgreSQL gives a column of the type.
	modifiers := map[string]int{
		"interval": -1, "year": 327679, "month": 196607, "year to month": 458751, "day": 589823, "hour": 67174399,
		"day to hour": 67698687, "minute": 134283263, "second": 268500991, "second(2)": 268435458,
	}
	for _, test := range []struct {
		from, to string
		loses    bool
	}{
		{"hour", "day", true},
		{"minute", "day to hour", true},
		{"month", "year", true},
		{"day", "year to month", true},
		{"interval", "minute", true},
		{"second", "second(2)", true},
		{"day", "hour", false},
		{"day to hour", "hour", false},
		{"year", "year to month", false},
		{"minute", "second(2)", false},
		{"interval", "second", false},
		{"hour", "interval", false},
	} {
		from := ir.ValueType{Base: "interval", BuiltIn: true, Modifier: modifiers[test.from]}
		to := ir.ValueType{Base: "interval", BuiltIn: true, Modifier: modifiers[test.to]}
		if got := loss(from, to); (got == rounded) != test.loses {
			t.Errorf("from %s to %s: got %q", test.from, test.to, got)
		}
	}
}
