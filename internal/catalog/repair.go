package catalog

import (
	"slices"

	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// 8 and 32 are the bits of tgtype for DELETE and TRUNCATE. The recursion reads pg_inherits, which waits for no lock.
const localTablesQuery = `
WITH RECURSIVE named(oid) AS (` + namedTables + `),
below(oid) AS (SELECT oid FROM named UNION SELECT inhrelid FROM below JOIN pg_inherits ON inhparent = below.oid JOIN pg_class p ON p.oid = inhrelid AND p.relispartition),
above(oid) AS (SELECT oid FROM named UNION SELECT inhparent FROM above JOIN pg_inherits ON inhrelid = above.oid JOIN pg_class p ON p.oid = inhrelid AND p.relispartition),
published AS MATERIALIZED (SELECT pubname, schemaname, tablename FROM pg_publication_tables)
SELECT n.nspname, c.relname, c.oid, COALESCE((SELECT inhparent FROM pg_inherits WHERE inhrelid = c.oid AND c.relispartition), 0), c.relkind = 'p',
  pg_get_userbyid(c.relowner), pg_has_role(c.relowner, 'USAGE'), has_schema_privilege(n.oid, 'USAGE'), has_schema_privilege(n.oid, 'CREATE'),
  ARRAY(SELECT s.subname FROM pg_subscription_rel r JOIN pg_subscription s ON s.oid = r.srsubid WHERE r.srrelid = c.oid),
  ARRAY(SELECT pubname FROM published WHERE schemaname = n.nspname AND tablename = c.relname),
  ARRAY(SELECT conrelid FROM pg_constraint WHERE contype = 'f' AND confrelid = c.oid),
  EXISTS (SELECT FROM pg_trigger t JOIN pg_constraint k ON k.oid = t.tgconstraint
    WHERE t.tgrelid = c.oid AND k.contype = 'f' AND t.tgtype & 8 <> 0 AND t.tgenabled IN ('A', 'R')),
  EXISTS (SELECT FROM pg_trigger t WHERE t.tgrelid = c.oid AND t.tgtype & 32 <> 0 AND t.tgenabled = 'O' AND NOT ` + ofAFence + `)
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p') AND c.oid IN (SELECT oid FROM below UNION SELECT oid FROM above)`

// ReadLocalTables reads those of the tables that exist, with their partitions and ancestors.
func ReadLocalTables(tables []ir.TableName, into *ir.LocalTables) pg.Statement {
	*into = nil
	type row struct {
		ir.TableName
		OID, Parent                     uint32
		Partitioned                     bool
		Owner                           ir.Name
		Owned, SchemaUsable, CanCreate  bool
		Subscriptions, Publications     []ir.Name
		Referrers                       []uint32
		AlwaysCascades, TruncateTrigger bool
	}
	schemas, names := splitNames(tables)
	return pg.Query(localTablesQuery, func(r row) error {
		*into = append(*into, &ir.LocalTable{
			Name: r.TableName, OID: r.OID, Parent: r.Parent, Partitioned: r.Partitioned,
			Owner: r.Owner, Owned: r.Owned, SchemaUsable: r.SchemaUsable, CanCreate: r.CanCreate,
			Subscriptions: ir.NewNames(r.Subscriptions...), Publications: ir.NewNames(r.Publications...),
			Referrers: r.Referrers, AlwaysCascades: r.AlwaysCascades, TruncateTrigger: r.TruncateTrigger,
		})
		return nil
	}, schemas, names).Then(func() {
		slices.SortFunc(*into, func(one, other *ir.LocalTable) int { return one.Name.Compare(other.Name) })
	})
}

// ReadDisplacedTables finds the tables that a recopy has left under a temporary name. A placeholder counts only if its owner could
// have renamed the table, so that a stranger's comment can have nothing dropped or emptied.
func ReadDisplacedTables(subscription ir.Name, into *[]ir.DisplacedTable) pg.Statement {
	*into = nil
	type row struct{ Schema, Name, Temporary ir.Name }
	return pg.Query(`
SELECT (SELECT nspname FROM pg_namespace WHERE oid = displaced.relnamespace), placeholder.relname, displaced.relname
FROM pg_class displaced, LATERAL (
  SELECT p.relname FROM pg_description d JOIN pg_class p ON p.oid = d.objoid
  WHERE d.classoid = 'pg_class'::regclass AND d.objsubid = 0 AND d.description = displaced.relname || $1::text
    AND p.relnamespace = displaced.relnamespace AND p.relpersistence = 'u' AND pg_has_role(p.relowner, displaced.relowner, 'USAGE') LIMIT 1) placeholder
WHERE displaced.relname BETWEEN '`+ir.TemporaryNamePrefix+`0' AND '`+ir.TemporaryNamePrefix+`:' AND displaced.relkind IN ('r', 'p') ORDER BY 1, 2`, func(r row) error {
		*into = append(*into, ir.DisplacedTable{Name: ir.TableName{Schema: r.Schema, Name: r.Name}, Temporary: ir.TableName{Schema: r.Schema, Name: r.Temporary}})
		return nil
	}, pg.Text(ir.PlaceholderNote(subscription)))
}

// TryRepairRights tries whether the current role may set session_replication_role, and advance an origin. A service may
// allow either although the catalog says no, or the reverse. Neither probe has an effect: the first is rolled back, and the
// second names an origin that nobody can create.
func TryRepairRights(into *ir.RepairRights) []pg.Statement {
	*into = ir.RepairRights{SetsReplicationRole: true, AdvancesOrigin: true}
	try := func(sql string, allowed *bool) pg.Statement {
		return pg.Statement{SQL: sql, Refused: func(refusal *pg.Error) { *allowed = refusal.State != pgerrcode.InsufficientPrivilege }}
	}
	return []pg.Statement{
		try("SET LOCAL session_replication_role = replica", &into.SetsReplicationRole),
		try("SELECT pg_replication_origin_advance('pg_trial', '0/0')", &into.AdvancesOrigin),
	}
}
