package sqlgen

import (
	"fmt"

	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
)

const repeatedUntilEmpty = "-- The apply repeats this until it gives no row.\n"

func repairStatement(step diff.Step) Statement {
	switch s := step.(type) {
	case diff.AwaitWorkers:
		return Statement{SQL: repeatedUntilEmpty + Workers(s)}
	case diff.ActAsReplica:
		return Statement{SQL: "SET LOCAL session_replication_role = replica"}
	case diff.PassFence:
		return Statement{SQL: PassFence}
	case diff.RefuseRowSecurity:
		return Statement{SQL: "SET LOCAL row_security = off"}
	case diff.TruncateTables:
		tables := join(s.Tables, withPartitions)
		return Statement{
			SQL: "TRUNCATE " + tables, Tables: s.Tables.Names(), Exclusive: true,
			OwnerCode: ir.TruncateCode, Uses: s.Tables.Names(), OwnerLock: "LOCK TABLE " + tables + " IN ACCESS EXCLUSIVE MODE",
		}
	case diff.DeleteRows:
		table, names := withPartitions(s.Table), []ir.TableName{s.Table.Name}
		return Statement{
			SQL: "DELETE FROM " + table, Tables: names,
			OwnerCode: ir.DeleteCode, Uses: names, OwnerLock: "LOCK TABLE " + table + " IN SHARE UPDATE EXCLUSIVE MODE",
		}
	case diff.ReshapeTable:
		names := []ir.TableName{s.Table}
		return Statement{SQL: s.Statement, Redacted: s.Redacted, RunAs: s.RunAs, Tables: names, Exclusive: true, OwnerCode: s.OwnerCode, Uses: names}
	case diff.DropCopyOrigin:
		return Statement{SQL: fmt.Sprintf("SELECT pg_catalog.pg_replication_origin_drop(roname) FROM pg_catalog.pg_replication_origin WHERE roname = %s || '_%d'",
			originName(s.Subscription), s.Table.OID)}
	case diff.MarkUncopied:
		// In state d, unlike i, a worker first drops the slot that an earlier copy may have left.
		return Statement{SQL: fmt.Sprintf("UPDATE pg_catalog.pg_subscription_rel SET srsubstate = 'd', srsublsn = NULL WHERE srrelid = %s::pg_catalog.regclass AND srsubid = %s",
			Literal(Table(s.Table.Name)), subscriptionOID(s.Subscription))}
	case diff.RenameTable:
		return Statement{SQL: "ALTER TABLE " + Table(s.From) + " RENAME TO " + Ident(s.To.Name), Tables: []ir.TableName{s.From}, Exclusive: true}
	case diff.CreatePlaceholder:
		// The placeholder is unlogged so that none of the subscriber's own publications includes it.
		sql := fmt.Sprintf("CREATE UNLOGGED TABLE %s (LIKE %s INCLUDING ALL)", Table(s.Name), Table(s.Temporary))
		return Statement{SQL: sql, OwnerCode: ir.DefinitionCode, Uses: []ir.TableName{s.Temporary}}
	case diff.LabelPlaceholder:
		return Statement{SQL: "COMMENT ON TABLE " + Table(s.Name) + " IS " + Literal(string(s.Temporary.Name)+ir.PlaceholderNote(s.Subscription))}
	case diff.DropPlaceholder:
		return Statement{SQL: "DROP TABLE /* the placeholder */ " + Table(s.Name), Tables: []ir.TableName{s.Name}, Exclusive: true}
	case diff.SetSkip:
		position := "NONE"
		if s.LSN != 0 {
			position = Literal(s.LSN.String())
		}
		return Statement{SQL: "ALTER SUBSCRIPTION " + Ident(s.Subscription) + " SKIP (lsn = " + position + ")"}
	case diff.AwaitSkip:
		return Statement{SQL: repeatedUntilEmpty + PendingSkip(s.Subscription)}
	case diff.AdvanceOrigin:
		origin, position := originName(s.Subscription), Literal(s.Position.String())
		sql := fmt.Sprintf("SELECT pg_catalog.pg_replication_origin_advance(origin, %s) FROM (SELECT %s) o(origin)", position, origin)
		if s.OnlyForward {
			sql += " WHERE COALESCE(pg_catalog.pg_replication_origin_progress(origin, false), '0/0') < " + position
		}
		return Statement{SQL: sql}
	}
	panic(fmt.Sprintf("sqlgen: no SQL for %T", step))
}

// withPartitions leaves inheritance children out, which are subscribed on their own.
func withPartitions(table *ir.LocalTable) string {
	if table.Partitioned {
		return Table(table.Name)
	}
	return only(table.Name)
}

func subscriptionOID(name ir.Name) string {
	return "(SELECT s.oid FROM pg_catalog.pg_subscription s JOIN pg_catalog.pg_database d ON d.oid = s.subdbid " +
		"WHERE d.datname = pg_catalog.current_database() AND s.subname = " + Literal(string(name)) + ")"
}

func originName(subscription ir.Name) string { return "'pg_' || " + subscriptionOID(subscription) }

// Workers writes a query for the pids of the workers that the step waits for.
func Workers(step diff.AwaitWorkers) string {
	which := "relid = ANY ('{" + join(step.Tables, func(oid uint32) string { return fmt.Sprint(oid) }) + "}')"
	if step.Apply {
		which = "(relid IS NULL OR " + which + ")"
	}
	return "SELECT pid FROM pg_catalog.pg_stat_subscription WHERE pid IS NOT NULL AND " + which + " AND subid = " + subscriptionOID(step.Subscription)
}

// PendingSkip writes a query for the position of a transaction that the subscription has yet to skip.
func PendingSkip(subscription ir.Name) string {
	return "SELECT subskiplsn::text FROM pg_catalog.pg_subscription WHERE subskiplsn <> '0/0' AND oid = " + subscriptionOID(subscription)
}

// GrantCreateInSchema lets a role create tables in a schema.
func GrantCreateInSchema(schema, role ir.Name) string {
	return fmt.Sprintf("GRANT CREATE ON SCHEMA %s TO %s;", Ident(schema), Ident(role))
}

// GrantOriginAdvance lets a role advance a replication origin, and so set where a subscription starts.
func GrantOriginAdvance(role ir.Name) string {
	return "GRANT EXECUTE ON FUNCTION pg_catalog.pg_replication_origin_advance(text, pg_lsn) TO " + Ident(role) + ";"
}

// GrantOriginStatus lets a role see how far each subscription has got.
func GrantOriginStatus(role ir.Name) string {
	return fmt.Sprintf("GRANT SELECT ON pg_catalog.pg_replication_origin_status TO %[1]s;\n"+
		"GRANT EXECUTE ON FUNCTION pg_catalog.pg_show_replication_origin_status() TO %[1]s;", Ident(role))
}
