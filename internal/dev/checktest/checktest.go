// Package checktest holds the values and assertions that the tests of the checks share. It needs no server.
package checktest

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// Members is what a publication lists.
type Members = map[ir.TableName]ir.Member

// Settings holds the options of a subscription or a slot.
type Settings = map[ir.Option]ir.Setting

// The tables and the identities that most tests use.
var (
	Orders     = InPublic("orders")
	Items      = InPublic("items")
	Events     = InPublic("events")
	EventsLeaf = InPublic("events_leaf")

	DefaultIdentity = ir.Identity{Mode: ir.IdentityDefault}
	FullIdentity    = ir.Identity{Mode: ir.IdentityFull}
	NoIdentity      = ir.Identity{Mode: ir.IdentityNothing}
)

// InPublic names a table of the schema public.
func InPublic(name ir.Name) ir.TableName { return ir.TableName{Schema: "public", Name: name} }

// IndexIdentity is the identity USING INDEX.
func IndexIdentity(index ir.Name) ir.Identity {
	return ir.Identity{Mode: ir.IdentityIndex, Index: index}
}

// KeyedTable has the primary key (id) and the unique index by_region (id, region).
func KeyedTable(name ir.TableName, identity ir.Identity) *ir.Table {
	return &ir.Table{
		Name: name, Kind: ir.KindTable, Persistence: ir.Permanent, Identity: identity, Owner: "app", Owned: true,
		Columns: []ir.Column{{Name: "id"}, {Name: "region"}, {Name: "note"}},
		Indexes: []ir.Index{
			{Name: "pkey", Primary: true, Unique: true, Immediate: true, Valid: true, Key: ir.Names{"id"}},
			{Name: "by_region", Unique: true, Immediate: true, Valid: true, Key: ir.Names{"id", "region"}},
		},
	}
}

// TablesOf indexes tables.
func TablesOf(tables ...*ir.Table) *ir.Tables { return ir.NewTables(tables) }

// Publication publishes every operation on the tables.
func Publication(name ir.Name, tables Members) *ir.Publication {
	return &ir.Publication{Name: name, Publish: ir.AllActions, Tables: tables}
}

// WantEqual takes nil and empty slices and maps for equal.
func WantEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	difference := cmp.Diff(want, got, cmpopts.EquateEmpty())
	if difference != "" {
		t.Errorf("-want +got:\n%s", difference)
	}
}

// WantFindings compares each finding as "attribute: problem".
func WantFindings(t *testing.T, findings []check.Finding, code check.Code, want ...string) {
	t.Helper()
	var got []string
	for _, finding := range findings {
		WantEqual(t, finding.Code, code)
		got = append(got, string(finding.Attribute)+": "+finding.Problem)
	}
	WantEqual(t, got, want)
}
