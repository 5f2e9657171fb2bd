package schematest

import (
	"regexp"
	"slices"

	"terraform-provider-postgresql/internal/dev/pgtest"
)

// catalogEntries covers tables and what they can need. It shares nothing with the provider's reader. Like a restore, it passes over
// a replica identity whose index is gone, and over a TOAST table that only a dropped column needed.
const catalogEntries = `
WITH tables AS (SELECT * FROM pg_class WHERE oid >= 16384 AND relkind IN ('r', 'p') AND relpersistence <> 't'),
own AS (SELECT objid FROM pg_depend WHERE deptype = 'e')
SELECT 'TABLE: ' || concat_ws(' ', t.oid::regclass, relowner::regrole, relpersistence, NULLIF(NULLIF(relreplident, 'i'), 'd'), NULLIF(reloftype, 0)::regtype, (SELECT amname FROM pg_am WHERE oid = relam),
    ARRAY(SELECT unnest(reloptions) ORDER BY 1), pg_get_partkeydef(t.oid), pg_get_expr(relpartbound, t.oid),
    (SELECT reloptions FROM pg_class WHERE oid = t.reltoastrelid AND EXISTS (SELECT FROM pg_attribute WHERE attrelid = t.oid AND NOT attisdropped AND attlen = -1 AND atttypmod = -1)),
    ARRAY(SELECT inhparent::regclass FROM pg_inherits WHERE inhrelid = t.oid ORDER BY inhseqno))
  FROM tables t
UNION ALL SELECT 'TABLE: ' || concat_ws(' ', t.oid::regclass, CASE WHEN relispartition OR NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = t.oid)
      THEN rank() OVER (PARTITION BY t.oid ORDER BY attnum) END,
    attname, format_type(atttypid, atttypmod), attcollation::regcollation, attnotnull, attislocal, attidentity, attgenerated, attstorage, attcompression, attstattarget,
    ARRAY(SELECT option FROM unnest(attoptions) option WHERE option !~ '^pg_attver='), (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = t.oid AND adnum = attnum))
  FROM tables t JOIN pg_attribute ON attrelid = t.oid AND attnum > 0 AND NOT attisdropped
UNION ALL SELECT 'CONSTRAINT: ' || concat_ws(' ', conrelid::regclass, CASE WHEN conislocal AND NOT (relispartition AND contype = 'n') THEN conname END, pg_get_constraintdef(k.oid))
  FROM pg_constraint k JOIN tables t ON t.oid = conrelid WHERE contype <> 't'
UNION ALL SELECT 'INDEX: ' || concat_ws(' ', pg_get_indexdef(indexrelid), indisvalid, indisclustered, indisreplident, (SELECT inhparent::regclass FROM pg_inherits WHERE inhrelid = indexrelid),
    ARRAY(SELECT attstattarget FROM pg_attribute WHERE attrelid = indexrelid ORDER BY attnum))
  FROM pg_index JOIN tables t ON t.oid = indrelid
UNION ALL SELECT 'SEQUENCE: ' || concat_ws(' ', seqrelid::regclass, relowner::regrole, relpersistence, seqtypid::regtype, seqstart, seqincrement, seqmin, seqmax, seqcache, seqcycle,
    (SELECT pg_describe_object(refclassid, refobjid, refobjsubid) FROM pg_depend WHERE classid = c.tableoid AND objid = c.oid AND deptype IN ('a', 'i')))
  FROM pg_sequence JOIN pg_class c ON c.oid = seqrelid
UNION ALL SELECT 'TYPE: ' || concat_ws(' ', t.oid::regtype, typowner::regrole, typtype, format_type(typbasetype, typtypmod), typnotnull, pg_get_expr(typdefaultbin, 0),
    ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder), (SELECT rngsubtype::regtype FROM pg_range WHERE rngtypid = t.oid),
    ARRAY(SELECT attname || ' ' || format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = typrelid AND NOT attisdropped ORDER BY attnum),
    ARRAY(SELECT conname || ' ' || pg_get_constraintdef(oid) FROM pg_constraint WHERE contypid = t.oid ORDER BY 1))
  FROM pg_type t WHERE t.oid >= 16384 AND typarray <> 0 AND typtype <> 'm' AND typrelid NOT IN (SELECT oid FROM tables) AND t.oid NOT IN (TABLE own)
UNION ALL SELECT 'FUNCTION: ' || concat_ws(' ', pg_get_functiondef(oid), proowner::regrole)
  FROM pg_proc WHERE oid >= 16384 AND prokind = 'f' AND prolang <> 12 AND oid NOT IN (TABLE own)
UNION ALL SELECT 'SCHEMA: ' || concat_ws(' ', nspname, nspowner::regrole) FROM pg_namespace WHERE oid >= 16384 AND nspname !~ '^pg_'
UNION ALL SELECT 'COLLATION: ' || concat_ws(' ', oid::regcollation, collowner::regrole, collprovider, collcollate, collisdeterministic) FROM pg_collation WHERE oid >= 16384
UNION ALL SELECT 'EXTENSION: ' || concat_ws(' ', extname, extnamespace::regnamespace) FROM pg_extension`

// A server moves parentheses, and casts to text, when it parses an expression that it has printed.
var movedByParsing = regexp.MustCompile(`[()]|::(text|bpchar)(\[\])?`)

// CatalogEntries stands in for Entries beside a server that comes without pg_dump.
func CatalogEntries(db *pgtest.DB) []string {
	entries := db.Strings(catalogEntries)
	for i, entry := range entries {
		entries[i] = movedByParsing.ReplaceAllString(entry, "")
	}
	slices.Sort(entries)
	return entries
}
