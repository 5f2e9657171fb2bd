package pgtest

import (
	"slices"
	"strings"
)

// These stand in for pg_dump beside a server of PostgreSQL 19 that comes without it. They share nothing with the provider's reader.

const catalogDump = `
WITH listed AS (
  SELECT r.*, format('%I.%I', n.nspname, c.relname) AS name FROM pg_publication_rel r JOIN pg_class c ON c.oid = r.prrelid JOIN pg_namespace n ON n.oid = c.relnamespace)
SELECT format(E'CREATE PUBLICATION %I%s WITH (publish = %L%s%s);\nALTER PUBLICATION %1$I OWNER TO %6$I;', pubname,
    ' FOR ' || NULLIF(concat_ws(', ', CASE WHEN puballtables THEN concat('ALL TABLES',
      ' EXCEPT (' || (SELECT string_agg('TABLE ONLY ' || name, ', ' ORDER BY name) FROM listed WHERE prpubid = p.oid AND prexcept) || ')') END,
      CASE WHEN puballsequences THEN 'ALL SEQUENCES' END), ''),
    concat_ws(', ', CASE WHEN pubinsert THEN 'insert' END, CASE WHEN pubupdate THEN 'update' END,
      CASE WHEN pubdelete THEN 'delete' END, CASE WHEN pubtruncate THEN 'truncate' END),
    CASE WHEN pubviaroot THEN ', publish_via_partition_root = true' END, CASE pubgencols WHEN 's' THEN ', publish_generated_columns = stored' END,
    pg_get_userbyid(pubowner))
  FROM pg_publication p
UNION ALL SELECT format('COMMENT ON PUBLICATION %I IS ''%s'';', pubname, replace(description, '''', ''''''))
  FROM pg_publication p JOIN pg_description ON objoid = p.oid AND classoid = p.tableoid
UNION ALL SELECT format('ALTER PUBLICATION %I ADD TABLE ONLY %s%s%s;', pubname, name,
    ' (' || (SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum) FROM pg_attribute WHERE attrelid = prrelid AND attnum = ANY (prattrs)) || ')',
    ' WHERE (' || pg_get_expr(prqual, prrelid) || ')')
  FROM listed JOIN pg_publication p ON p.oid = prpubid WHERE NOT prexcept
UNION ALL SELECT format('ALTER PUBLICATION %I ADD TABLES IN SCHEMA %s;', pubname, pnnspid::regnamespace)
  FROM pg_publication_namespace JOIN pg_publication p ON p.oid = pnpubid
UNION ALL ` + catalogIdentities

const catalogIdentities = `
SELECT format('ALTER TABLE ONLY %s.%I REPLICA IDENTITY %s;', c.relnamespace::regnamespace, c.relname,
    CASE c.relreplident WHEN 'f' THEN 'FULL' WHEN 'n' THEN 'NOTHING' ELSE 'USING INDEX ' || quote_ident(x.relname) END)
  FROM pg_class c LEFT JOIN pg_index i ON i.indrelid = c.oid AND i.indisreplident LEFT JOIN pg_class x ON x.oid = i.indexrelid
  WHERE c.oid >= 16384 AND c.relkind IN ('r', 'p') AND (c.relreplident IN ('f', 'n') OR c.relreplident = 'i' AND x.oid IS NOT NULL)`

// catalogSchema covers schemas, enums, tables with their partitions and children, and unique indexes. It leaves out defaults.
const catalogSchema = `
WITH tables AS (SELECT * FROM pg_class WHERE oid >= 16384 AND relkind IN ('r', 'p') AND relpersistence <> 't')
SELECT sql FROM (
  SELECT 1, format('CREATE SCHEMA IF NOT EXISTS %I', nspname) FROM pg_namespace WHERE oid >= 16384 AND nspname !~ '^pg_'
  UNION ALL SELECT 2, format('CREATE TYPE %s AS ENUM (%s)', enumtypid::regtype, string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder))
    FROM pg_enum GROUP BY enumtypid
  UNION ALL SELECT 3, format('CREATE TABLE %s (%s)%s', t.oid::regclass, (
      SELECT string_agg(concat(quote_ident(attname), ' ', format_type(atttypid, atttypmod), CASE WHEN attnotnull THEN ' NOT NULL' END,
        ' GENERATED ALWAYS AS (' || pg_get_expr(adbin, adrelid) || CASE attgenerated WHEN 's' THEN ') STORED' WHEN 'v' THEN ') VIRTUAL' END), ', ' ORDER BY attnum)
      FROM pg_attribute LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum WHERE attrelid = t.oid AND attnum > 0 AND NOT attisdropped),
    ' PARTITION BY ' || pg_get_partkeydef(t.oid)) FROM tables t
  UNION ALL SELECT 4, CASE WHEN k.oid IS NULL THEN pg_get_indexdef(i.indexrelid)
      ELSE format('ALTER TABLE %s ADD CONSTRAINT %I %s', t.oid::regclass, k.conname, pg_get_constraintdef(k.oid)) END
    FROM tables t JOIN pg_index i ON i.indrelid = t.oid AND i.indisunique LEFT JOIN pg_constraint k ON k.conindid = i.indexrelid AND k.contype IN ('p', 'u')
  UNION ALL SELECT 5, format(CASE WHEN relispartition THEN 'ALTER TABLE %s ATTACH PARTITION %s %s' ELSE 'ALTER TABLE %2$s INHERIT %1$s' END,
      inhparent::regclass, t.oid::regclass, pg_get_expr(relpartbound, t.oid))
    FROM tables t JOIN pg_inherits ON inhrelid = t.oid
  UNION ALL SELECT 6, * FROM (` + catalogIdentities + `) identities
) statements(turn, sql) ORDER BY turn`

func (d *Database) dumpFromCatalog() (string, error) {
	statements, err := d.TryStrings(catalogDump)
	slices.Sort(statements)
	return strings.Join(statements, "\n"), err
}

func (d *Database) copySchemaFromCatalog(target *Database) error {
	statements, err := d.TryStrings(catalogSchema)
	if err != nil {
		return err
	}
	return target.TryExec(strings.Join(statements, ";\n"))
}
