package diff

import (
	"testing"

	"terraform-provider-postgresql/internal/ir"
)

func TestIdentitySteps(t *testing.T) {
	full, standard := ir.Identity{Mode: ir.IdentityFull}, ir.Identity{Mode: ir.IdentityDefault}
	tables := ir.NewTables([]*ir.Table{
		{Name: tableC, Kind: ir.KindPartitioned, Identity: standard},
		{Name: tableA, Kind: ir.KindTable, Parent: tableC, Identity: standard},
		{Name: tableB, Kind: ir.KindTable, Parent: tableC, Identity: full},
	})

	// The root is locked first although it sorts last, and the partition that is right is left alone.
	wantSteps(t, Identity(tables, ir.ReplicaIdentity{Table: tableC, Identity: full, Partitions: true}.PerTable(tables)),
		LockTables{Tables: []ir.TableName{tableC, tableA}}, SetIdentity{Table: tableA, Identity: full}, SetIdentity{Table: tableC, Identity: full})
	wantSteps(t, Identity(tables, ir.ReplicaIdentity{Table: tableC, Identity: standard, Partitions: true}.PerTable(tables)), SetIdentity{Table: tableB, Identity: standard})
	wantSteps(t, Identity(tables, ir.ReplicaIdentity{Table: tableC, Identity: standard}.PerTable(tables)))
}

func TestRetypeTakesOutOnlyTheListingsThatUseTheColumn(t *testing.T) {
	retype := RetypeColumn{Table: tableA, Column: "id", Type: "bigint"}
	reads := ir.Member{Filter: "id > 1", FilterColumns: ir.Names{"id"}}
	wantSteps(t, Retype(retype, []ir.TableName{tableA, tableB}, []*ir.Publication{
		{Name: "p", Tables: listed{tableA: reads, tableB: narrowed, tableC: narrowed}},
		{Name: "q", Tables: listed{tableA: {Columns: ir.Names{"s"}}}},
	}),
		DropTables{Publication: "p", Tables: []ir.TableName{tableA, tableB}},
		retype,
		AddTables{Publication: "p", Tables: []Listing{{tableA, reads}, {tableB, narrowed}}})
}
