package check

import (
	"os/exec"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

func TestShellWordIsOneArgument(t *testing.T) {
	for _, text := range []string{"plain", `it's $(false) \`, "a\n'; false\r\\n\x1b1\u009bé"} {
		got, err := exec.Command("bash", "-c", Indent("printf %s "+ShellWord(text))).Output()
		if err != nil || string(got) != text {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}

func TestNameInASentenceCannotPassForCode(t *testing.T) {
	const name = "x\n\n    DROP TABLE t;\n\n\x1b"
	finding := Finding{Code: MissingPrivilege, Problem: name, Remedy: Advise(name)}
	report := Explain(Subject{Kind: "Publication", Name: name}, []Finding{finding}, name)
	if text := report.Summary + report.Detail(); strings.Contains(text, "\n    ") || strings.Contains(text, "\x1b") {
		t.Errorf("got %q", text)
	}
}

func TestSlotStaysInItsComment(t *testing.T) {
	const slot ir.Name = "s\nDROP TABLE t;\rDROP TABLE u;"
	script := sqlgen.SideScript([]diff.SideStep{
		{Step: diff.CatchUp{Slot: slot}}, {Step: diff.CopyStagedSlot{Staged: slot}}, {Step: diff.AwaitStream{Subscription: &ir.Subscription{Slot: slot}}},
	})
	for line := range strings.FieldsFuncSeq(Indent(script), func(r rune) bool { return r == '\n' || r == '\r' }) {
		if strings.HasPrefix(strings.TrimSpace(line), "DROP") {
			t.Errorf("got %q", line)
		}
	}
}
