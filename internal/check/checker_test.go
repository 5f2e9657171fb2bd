package check

import (
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/ir"
)

func TestReadingAFactThatWasNeverLoadedPanics(t *testing.T) {
	unloaded := NewChecker(Policy{}, &ir.Facts{})
	withoutParents := ir.NewTables(nil)
	withoutParents.Omitted = ir.InheritanceParents
	for name, read := range map[string]func(){
		"server": func() { unloaded.Server() }, "tables": func() { unloaded.Tables() }, "sequences": func() { unloaded.Sequences() },
		"schemas": func() { unloaded.Schemas() }, "roles": func() { unloaded.Roles() }, "consumers": func() { unloaded.Consumers() },
		"filters": func() { unloaded.Filters() }, "others": func() { unloaded.Others() }, "planned": func() { unloaded.Planned() },
		"table names": func() { unloaded.TableNames() }, "schema names": func() { unloaded.SchemaNames() },
		"table details": func() {
			NewChecker(Policy{}, &ir.Facts{Tables: withoutParents}).NeedTableDetails(ir.AllColumns | ir.InheritanceParents)
		},
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if message, _ := recover().(string); !strings.Contains(message, "has not read from the server") {
					t.Errorf("got the panic %q", message)
				}
			}()
			read()
		})
	}
}

func TestALoadedFactMayBeEmpty(t *testing.T) {
	var facts ir.Facts
	checker := NewChecker(Policy{}, &facts)
	facts.Consumers.Into()
	wantEqual(t, checker.Consumers(), nil)
}
