package catalog

import (
	"strconv"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

const clock = "extract(epoch FROM clock_timestamp()) * 1000"

// ReadClock reads the server's time.
func ReadClock(into *ir.Instant) pg.Statement {
	return pg.Query("SELECT ("+clock+")::int8", func(row struct{ Now ir.Instant }) error {
		*into = row.Now
		return nil
	})
}

// RequireBefore fails its transaction with late once the server's time has reached the deadline.
func RequireBefore(deadline ir.Instant, late error) pg.Statement {
	return pg.Require(clock+" < $1::int8", late, pg.Text(strconv.FormatInt(int64(deadline), 10)))
}

// RequireRevision fails its transaction with changed unless the fence's record has the revision.
func RequireRevision(stem ir.Name, revision string, changed error) pg.Statement {
	return pg.Require("EXISTS ("+functionSourceQuery+" AND proname = $1 AND strpos(split_part(prosrc, chr(10), 1), $2) > 0)", changed, pg.Text(stem), pg.Text(revision))
}

// Stamp changes with anything in a database's catalog that decides which tables and sequences a switch moves.
type Stamp string

// ReadStamp scans each catalog once and joins none, so its time does not depend on statistics. It leaves out what an
// application changes in its ordinary work, such as temporary tables and the files of truncated ones.
func ReadStamp(major ir.Major, into *Stamp) pg.Statement {
	sum := func(columns, from string) string {
		return "(SELECT COALESCE(sum(hashtextextended(ROW(" + columns + ")::text, 0)), 0) FROM " + from + ")"
	}
	schemas := "0"
	if major.Has(ir.SchemaMembers) {
		schemas = sum("oid", "pg_publication_namespace")
	}
	return pg.Query(`SELECT concat_ws(' ',
  `+sum("oid, relname, relnamespace, relpersistence, relispartition", "pg_class WHERE relkind IN ('r', 'p', 'S') AND relpersistence <> 't'")+`,
  `+sum("oid, nspname", "pg_namespace WHERE nspname !~ '^pg_'")+`,
  `+sum("inhrelid, inhparent", "pg_inherits")+`,
  `+sum("oid, tgfoid, tgenabled", "pg_trigger WHERE NOT tgisinternal")+`,
  `+sum("oid, xmin", "pg_publication")+`,
  `+sum("oid, xmin", "pg_publication_rel")+`,
  `+schemas+`,
  `+sum("oid, subenabled, subslotname, subpublications", "pg_subscription s WHERE "+inThisDatabase)+`,
  `+sum("srsubid, srrelid, srsubstate IN ('r', 's')", "pg_subscription_rel")+`)`, func(row struct{ Stamp Stamp }) error {
		*into = row.Stamp
		return nil
	})
}
