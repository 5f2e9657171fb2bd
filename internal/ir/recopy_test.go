package ir_test

import (
	"fmt"
	"testing"

	"terraform-provider-postgresql/internal/ir"
)

func TestTablesAreTruncatedByOwnerUnlessAForeignKeyTiesThem(t *testing.T) {
	tables := ir.LocalTables{{OID: 1, Owner: "a"}, {OID: 2, Owner: "b"}, {OID: 3, Owner: "a", Referrers: []uint32{1}}}
	groups := func() string {
		var oids [][]uint32
		for _, group := range (ir.Recopy{Tables: tables, Known: tables}).ByOwner(tables) {
			oids = append(oids, group.OIDs())
		}
		return fmt.Sprint(oids)
	}
	if got := groups(); got != "[[1 3] [2]]" {
		t.Errorf("got %s", got)
	}
	tables[1].Referrers = []uint32{1}
	if got := groups(); got != "[[1 2 3]]" {
		t.Errorf("with a foreign key between two owners, got %s", got)
	}
}
