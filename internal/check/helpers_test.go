package check

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"terraform-provider-postgresql/internal/ir"
)

type members = map[ir.TableName]ir.Member

type settings = map[ir.Option]ir.Setting

var (
	orders, items      = inPublic("orders"), inPublic("items")
	events, eventsLeaf = inPublic("events"), inPublic("events_leaf")

	defaultIdentity = ir.Identity{Mode: ir.IdentityDefault}
	fullIdentity    = ir.Identity{Mode: ir.IdentityFull}
	noIdentity      = ir.Identity{Mode: ir.IdentityNothing}
)

func inPublic(name ir.Name) ir.TableName { return ir.TableName{Schema: "public", Name: name} }

func indexIdentity(index ir.Name) ir.Identity {
	return ir.Identity{Mode: ir.IdentityIndex, Index: index}
}

// keyedTable has the primary key (id) and the unique index by_region (id, region).
func keyedTable(name ir.TableName, identity ir.Identity) *ir.Table {
	return &ir.Table{
		Name: name, Kind: ir.KindTable, Persistence: ir.Permanent, Identity: identity, Owner: "app", Owned: true,
		Columns: []ir.Column{{Name: "id"}, {Name: "region"}, {Name: "note"}},
		Indexes: []ir.Index{
			{Name: "pkey", Primary: true, Unique: true, Immediate: true, Valid: true, Key: ir.Names{"id"}},
			{Name: "by_region", Unique: true, Immediate: true, Valid: true, Key: ir.Names{"id", "region"}},
		},
	}
}

func tablesOf(tables ...*ir.Table) *ir.Tables { return ir.NewTables(tables) }

func publishing(name ir.Name, tables members) *ir.Publication {
	return &ir.Publication{Name: name, Publish: ir.AllActions, Tables: tables}
}

func wantEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	difference := cmp.Diff(want, got, cmpopts.EquateEmpty())
	if difference != "" {
		t.Errorf("-want +got:\n%s", difference)
	}
}

// wantFindings compares each finding as "attribute: problem".
func wantFindings(t *testing.T, findings []Finding, code Code, want ...string) {
	t.Helper()
	var got []string
	for _, finding := range findings {
		wantEqual(t, finding.Code, code)
		got = append(got, string(finding.Attribute)+": "+finding.Problem)
	}
	wantEqual(t, got, want)
}
