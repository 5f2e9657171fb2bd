package catalog

import (
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// ReadIncomingSubscriptions reads the database's subscriptions, with their tables.
func ReadIncomingSubscriptions(major ir.Major, into *[]ir.IncomingSubscription) pg.Statement {
	*into = nil
	origin := "'any'"
	if major.Has(ir.Origin.Feature()) {
		origin = "s.suborigin"
	}
	type row struct {
		Name, Slot   ir.Name
		Enabled      bool
		Publications []ir.Name
		Origin       ir.Setting
		Position     string
		WorkerPID    int
		Tables       [][2]ir.Name
	}
	return pg.Query(`
SELECT s.subname, COALESCE(s.subslotname, ''), s.subenabled, s.subpublications, `+origin+`,
  COALESCE(w.received_lsn::text, ''), COALESCE(w.pid, 0),
  (SELECT json_agg(ARRAY[n.nspname, c.relname]) FROM pg_subscription_rel r
    JOIN pg_class c ON c.oid = r.srrelid JOIN pg_namespace n ON n.oid = c.relnamespace WHERE r.srsubid = s.oid AND c.relkind <> 'S')
FROM pg_subscription s
  LEFT JOIN pg_stat_subscription w ON w.subid = s.oid AND w.relid IS NULL AND w.received_lsn IS NOT NULL
WHERE `+inThisDatabase+` ORDER BY 1`, func(r row) error {
		inflow := ir.IncomingSubscription{
			Name: r.Name, Slot: r.Slot, Enabled: r.Enabled, Publications: ir.NewNames(r.Publications...), Origin: r.Origin,
			Position: r.Position, WorkerPID: r.WorkerPID,
		}
		for _, table := range r.Tables {
			inflow.Tables = append(inflow.Tables, ir.TableName{Schema: table[0], Name: table[1]})
		}
		*into = append(*into, inflow)
		return nil
	})
}

// ReadPublicationsUnchanged reads whether the publications exist, and have not changed since the oldest change that the slot
// still holds. The slot's catalog_xmin lags, so false proves nothing. Taking a table off an EXCEPT list leaves no trace in
// the catalog, so a publication that may have had such a list counts as changed.
func ReadPublicationsUnchanged(major ir.Major, slot ir.Name, publications ir.Names, into *bool) pg.Statement {
	schemas, traceable := "", ""
	if major.Has(ir.Exceptions) {
		traceable = " AND NOT puballtables"
	}
	if major.Has(ir.SchemaMembers) {
		schemas = "UNION ALL SELECT age(xmin) FROM pg_publication_namespace WHERE pnpubid IN (SELECT oid FROM wanted)"
	}
	return pg.Query(`
WITH wanted AS (SELECT oid, age(xmin) FROM pg_publication WHERE pubname = ANY ($2::name[])`+traceable+`)
SELECT (SELECT count(*) FROM wanted) = cardinality($2::name[]) AND COALESCE(
  (SELECT age(catalog_xmin) FROM pg_replication_slots WHERE slot_name = $1) < (SELECT min(age) FROM (
    SELECT age FROM wanted UNION ALL SELECT age(xmin) FROM pg_publication_rel WHERE prpubid IN (SELECT oid FROM wanted) `+schemas+`) ages), false)`,
		func(row struct{ Unchanged bool }) error {
			*into = row.Unchanged
			return nil
		}, pg.Text(slot), pg.Array(publications))
}
