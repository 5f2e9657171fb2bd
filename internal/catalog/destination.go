package catalog

import (
	"context"
	"slices"

	"terraform-provider-postgresql/internal/conninfo"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/sqlgen"
)

// The recursions read pg_inherits, which waits for no lock. A file's size does, so only a table that cannot be read is measured.
func destinationsQuery(major ir.Major) string {
	bySchema := ""
	if major.Has(ir.SchemaMembers) {
		bySchema = " OR EXISTS (SELECT FROM pg_publication_namespace p JOIN pg_class m ON m.relnamespace = p.pnnspid WHERE m.oid = ANY (family || lineage))"
	}
	return `
SELECT n.nspname, c.relname, c.relkind = 'p', family,
  (SELECT json_agg(ARRAY[an.nspname, a.relname] ORDER BY l.place) FROM unnest(lineage) WITH ORDINALITY l(oid, place)
    JOIN pg_class a ON a.oid = l.oid JOIN pg_namespace an ON an.oid = a.relnamespace),
  ARRAY(SELECT conrelid FROM pg_constraint WHERE contype = 'f' AND oid IN (
    SELECT objid FROM pg_depend WHERE classid = 'pg_constraint'::regclass AND refclassid = 'pg_class'::regclass AND refobjid = ANY (family))
    AND confrelid = ANY (family)),
  (SELECT json_agg(ARRAY[s.subname, fn.nspname, f.relname] ORDER BY s.subname, fn.nspname, f.relname) FROM pg_subscription_rel r
    JOIN pg_subscription s ON s.oid = r.srsubid JOIN pg_class f ON f.oid = r.srrelid JOIN pg_namespace fn ON fn.oid = f.relnamespace
    WHERE r.srrelid = ANY (family || lineage)),
  EXISTS (SELECT FROM pg_publication WHERE puballtables) OR EXISTS (SELECT FROM pg_publication_rel WHERE prrelid = ANY (family || lineage))` + bySchema + `,
  EXISTS (SELECT FROM pg_trigger WHERE tgrelid = ANY (family) AND ` + ofAFence + `),
  CASE WHEN has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT') AND NOT row_security_active(c.oid) THEN false
    ELSE EXISTS (SELECT FROM unnest(family) member WHERE pg_relation_size(member) > 0) END
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace,
  LATERAL (WITH RECURSIVE below(oid) AS (SELECT c.oid UNION ALL SELECT inhrelid FROM below JOIN pg_inherits ON inhparent = below.oid WHERE c.relkind = 'p')
    SELECT array_agg(oid) AS family FROM below) down,
  LATERAL (WITH RECURSIVE above(oid) AS (SELECT c.oid UNION ALL SELECT inhparent FROM above JOIN pg_inherits ON inhrelid = above.oid WHERE c.relispartition)
    SELECT array_agg(oid) AS lineage FROM above) up
WHERE c.relkind IN ('r', 'p') AND c.oid = ANY (ARRAY(` + namedTables + `)) ORDER BY 1, 2`
}

// ReadDestinations reads those of the tables that exist, and asks the ones in copied whether they hold rows. It asks first,
// so that a subscription that has brought those rows is seen too.
func ReadDestinations(ctx context.Context, tx *pg.Tx, tables, copied []ir.TableName, waitForLocks bool) ([]*ir.Destination, error) {
	type row struct {
		ir.TableName
		Partitioned                        bool
		Family                             []uint32
		Lineage                            [][2]ir.Name
		Referrers                          []uint32
		Feeds                              [][3]ir.Name
		Published, Fenced, UnreadablePages bool
	}
	var filled []ir.TableName
	var read []*ir.Destination
	schemas, names := splitNames(tables)
	statements := append(ReadFilled(copied, waitForLocks, &filled), pg.Query(destinationsQuery(ir.Major(tx.Major())), func(r row) error {
		table := &ir.Destination{Name: r.TableName, Partitioned: r.Partitioned, Family: r.Family, Referrers: r.Referrers, Published: r.Published, Fenced: r.Fenced}
		table.Unreadable = r.UnreadablePages && slices.Contains(copied, table.Name)
		for _, name := range r.Lineage {
			table.Lineage = append(table.Lineage, ir.TableName{Schema: name[0], Name: name[1]})
		}
		for _, feed := range r.Feeds {
			table.Feeds = append(table.Feeds, ir.Feed{Subscription: feed[0], Table: ir.TableName{Schema: feed[1], Name: feed[2]}})
		}
		read = append(read, table)
		return nil
	}, schemas, names))
	err := tx.Run(ctx, statements...)
	// A table that is asked with its owner's rights answers only after the other statements.
	for _, table := range read {
		hasRows := slices.Contains(filled, table.Name)
		table.Filled, table.Unreadable = hasRows || table.Unreadable, !hasRows && table.Unreadable
	}
	return read, err
}

// ReadSubscriptionAddresses reads where the database's subscriptions connect to, as far as the role may see that.
func ReadSubscriptionAddresses(major ir.Major, into map[ir.Name]ir.SubscriptionAddress) []pg.Statement {
	type row struct {
		Name ir.Name
		Text string
	}
	connections := pg.Query("SELECT s.subname, s.subconninfo FROM pg_subscription s WHERE s.subconninfo <> '' AND "+inThisDatabase, func(r row) error {
		if connection, err := conninfo.Parse(r.Text); err == nil {
			into[r.Name] = ir.SubscriptionAddress{Connection: connection.Public()}
		}
		return nil
	})
	connections.Refused = leaveUnknown
	if !major.Has(ir.ForeignServers) {
		return []pg.Statement{connections}
	}
	return []pg.Statement{connections, pg.Query("SELECT s.subname, f.srvname FROM pg_subscription s JOIN pg_foreign_server f ON f.oid = s.subserver WHERE "+inThisDatabase,
		func(r row) error {
			into[r.Name] = ir.SubscriptionAddress{Server: ir.Name(r.Text)}
			return nil
		})}
}

// ReadEmpty reads whether a table is seen to be empty. It leaves out one that is locked or may not be read.
func ReadEmpty(table *ir.Table, into map[ir.TableName]bool) pg.Statement {
	return tryReading(table.Name, pg.Query(sqlgen.IsEmpty(table), func(row struct{ Empty bool }) error {
		into[table.Name] = row.Empty
		return nil
	}))
}

// ReadSample reads the columns of a few rows. It reads none of a table that is locked or may not be read.
func ReadSample(table *ir.Table, columns ir.Names, count int, into map[ir.TableName][]ir.Row) pg.Statement {
	return tryReading(table.Name, pg.Query(sqlgen.SampleRows(table, columns, count), func(r struct{ Values []*string }) error {
		row := ir.Row{}
		for i, value := range r.Values {
			if value != nil {
				row[columns[i]] = *value
			}
		}
		into[table.Name] = append(into[table.Name], row)
		return nil
	}))
}

// ReadFiltersOverlap calls found if a row of the table is seen to pass one of each list of row filters.
func ReadFiltersOverlap(table *ir.Table, first, second []ir.Expression, found func()) pg.Statement {
	return tryReading(table.Name, pg.Query(sqlgen.PassesBoth(table, first, second), func(row struct{ Passes bool }) error {
		if row.Passes {
			found()
		}
		return nil
	}))
}

// ReadHasGivenValues reads whether a sequence is seen to have handed out a value since it was last set or copied.
func ReadHasGivenValues(sequence ir.TableName, into map[ir.TableName]bool) pg.Statement {
	return tryReading(sequence, pg.Query(sqlgen.HasGivenValues(sequence), func(row struct{ Given bool }) error {
		into[sequence] = row.Given
		return nil
	}))
}

func tryReading(relation ir.TableName, query pg.Statement) pg.Statement {
	query = query.Reading(relation)
	query.Refused, query.SkipIfLocked = leaveUnknown, true
	return query
}
