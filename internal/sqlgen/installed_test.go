package sqlgen

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlscan"
)

// These hold a digest of the meaning of each version of the installed SQL. Users' databases have these versions, so never
// change a digest: raise the version, and add a line.
var (
	triggerDigests = map[int]string{
		1: "0de5e33855964061",
		2: "fed5f46e4978ae1c",
	}
	fenceDigests = map[int]string{
		1: "edb766345dc14de6",
		2: "9c899850bd7e198d",
	}
)

// digestOfMeaning covers all that the provider compares with a database, which leaves out comments and layout.
func digestOfMeaning(t *testing.T, functions []Function, statements ...string) string {
	t.Helper()
	for _, function := range functions {
		code, err := sqlscan.Code(function.Source)
		if err != nil {
			t.Fatalf("%s %v", function.Name, err)
		}
		if strings.HasPrefix(function.StoredJSON(), "{") {
			statements = append(statements, function.StoredJSON())
		}
		function.Source = code
		statements = append(statements, createFunction(function))
	}
	digest := sha256.Sum256([]byte(strings.Join(statements, "\n")))
	return fmt.Sprintf("%x", digest[:8])
}

func TestTriggerVersionRisesWhenItsMeaningChanges(t *testing.T) {
	var functions []Function
	for _, rule := range []string{`{"include":["*.*"],"applies_to":"keyless"}`, `{"include":["a.*","b.t_*"],"exclude":["a.old"],"applies_to":"all"}`} {
		policy, err := ir.ParseRule("rule", rule)
		if err != nil {
			t.Fatal(err)
		}
		functions = append(functions, PolicyFunctions(policy)...)
	}
	statements := []string{createMarksTable("rule")}
	for _, trigger := range PolicyEventTriggers("rule") {
		statements = append(statements, createEventTrigger(trigger)...)
	}
	if digest := digestOfMeaning(t, functions, statements...); digest != triggerDigests[TriggerVersion] {
		t.Errorf("the trigger's SQL is not that of version %d: raise TriggerVersion, and add its digest %q to triggerDigests", TriggerVersion, digest)
	}
}

func TestFenceVersionRisesWhenItsMeaningChanges(t *testing.T) {
	const stem = "switchover_s"
	functions := []Function{
		FenceEventFunction(stem, ir.FenceRule{AllTables: true}, ""),
		FenceEventFunction(stem, ir.FenceRule{Schemas: ir.Names{"a", "b"}}, "s"),
	}
	for _, side := range []ir.Side{ir.PublisherSide, ir.SubscriberSide} {
		for _, gate := range []ir.Gate{ir.GateOpen, ir.GatePaused, ir.GateClosed} {
			functions = append(functions, GateFunction(stem, ir.FenceRecord{
				Side: side, Gate: gate, Preparing: true, WasPrimary: true,
				Subscription: "s", Slot: "slot", Publisher: "source", PublisherDatabase: "shop", Revision: "r",
			}))
		}
	}
	if digest := digestOfMeaning(t, functions, createEventTrigger(FenceEventTrigger(stem))...); digest != fenceDigests[FenceVersion] {
		t.Errorf("the fence's SQL is not that of version %d: raise FenceVersion, and add its digest %q to fenceDigests", FenceVersion, digest)
	}
}

func TestOnlyAChangeOfMeaningChangesAFunction(t *testing.T) {
	installed := GateFunction("switchover_s", ir.FenceRecord{Side: ir.PublisherSide, Gate: ir.GateOpen})
	for replacement, same := range map[string]bool{
		"RETURN NULL; -- A comment.":   true,
		"/* Why. */ return\n\t NULL ;": true,
		"RETURN NEW;":                  false,
		"-- RETURN NULL;":              false,
		"RETURN NULL; /*":              false,
	} {
		edited := installed
		edited.Source = strings.Replace(installed.Source, "RETURN NULL;", replacement, 1)
		if installed.SameDefinition(edited) != same {
			t.Errorf("%q: want SameDefinition to be %t", replacement, same)
		}
		if same && digestOfMeaning(t, []Function{edited}) != digestOfMeaning(t, []Function{installed}) {
			t.Errorf("%q changes the digest", replacement)
		}
	}
}

func TestFunctionVersion(t *testing.T) {
	for source, want := range map[string]int{
		"BEGIN END\n":                                              1,
		"BEGIN END\n-- pgrepl version 12\n":                        12,
		"BEGIN END\r\n-- pgrepl version 3\r\n-- A note.":           3,
		"BEGIN END\n-- pgrepl version one\n":                       1,
		"BEGIN RETURN '-- pgrepl version 7'; END\n":                1,
		functionSource("fence/open.sql", 5, strings.NewReplacer()): 5,
	} {
		if got := (Function{Source: source}).Version(); got != want {
			t.Errorf("%q has version %d, want %d", source, got, want)
		}
	}
}
