package catalog

import (
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// A worker fires row triggers, which have the bit 1, and those of TRUNCATE, which have 32. It applies no rule. The server's
// own trigger functions write nothing twice, and a partition's copy of a trigger goes by its parent's.
const replicaTriggersQuery = `
SELECT ` + nameOfRelation + `, t.tgname, t.tgenabled = 'A', t.tgtype & 3 = 3, (SELECT proname FROM pg_proc WHERE oid = t.tgfoid)
FROM pg_trigger t JOIN pg_class c ON c.oid = t.tgrelid
WHERE t.tgenabled IN ('A', 'R') AND t.tgtype & 33 <> 0 AND t.tgfoid >= ` + pg.FirstUserOID + ` AND NOT ` + ofAFence + `
  AND NOT EXISTS (SELECT FROM pg_trigger parent WHERE parent.oid = t.tgparentid AND parent.tgenabled = t.tgenabled)
ORDER BY 1, 2, 3`

// ReadReplicaTriggers reads the users' triggers that a subscription's worker would fire in this database.
func ReadReplicaTriggers(into *[]ir.ReplicaTrigger) pg.Statement {
	*into = nil
	type row struct {
		ir.TableName
		Trigger           ir.Name
		Always, BeforeRow bool
		Function          ir.Name
	}
	return pg.Query(replicaTriggersQuery, func(r row) error {
		*into = append(*into, ir.ReplicaTrigger{Table: r.TableName, Name: r.Trigger, Always: r.Always, BeforeRow: r.BeforeRow, Function: r.Function})
		return nil
	})
}
