package ir_test

import (
	"testing"

	"terraform-provider-postgresql/internal/ir"
)

func TestDurationsHaveOneSpelling(t *testing.T) {
	for text, want := range map[string][2]ir.Setting{
		"0": {"0", "0"}, "0s": {"0", "0"}, "-1": {"-1", ""}, "-2": {}, "60000": {"1min", "60000"}, " 60 s ": {"1min", "60000"}, "1m": {"1min", "60000"},
		"1.5s": {"1500ms", "1500"}, "1h30m": {"90min", "5400000"}, "24h": {"1d", "86400000"}, "0x10": {"16ms", "16"}, "2000us": {"2ms", "2"},
		"24d": {"24d", "2073600000"}, "25d": {}, "": {}, "s": {}, "soon": {}, "NaN": {}, "Inf": {}, "1; DROP TABLE t": {},
	} {
		for i, option := range []ir.Option{ir.ReceiverTimeout, ir.MaxRetention} {
			if got, err := option.Parse(text); got != want[i] || (err != nil) != (want[i] == "") {
				t.Errorf("%s = %q gives %q and %v, want %q", option, text, got, err, want[i])
			}
		}
	}
}
