package catalog

import (
	"slices"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

const inheritsFromColumn = `CASE WHEN NOT c.relispartition AND (SELECT true FROM pg_inherits WHERE inhrelid = c.oid LIMIT 1) THEN (
    WITH RECURSIVE parent(oid) AS (
      SELECT inhparent FROM pg_inherits WHERE inhrelid = c.oid
      UNION SELECT unnest(ARRAY(SELECT inhparent FROM pg_inherits WHERE inhrelid = parent.oid)) FROM parent)
    SELECT json_agg((pg_identify_object_as_address('pg_class'::regclass, parent.oid, 0)).object_names) FROM parent) END`

const ofExtensionColumn = `(SELECT true FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e' LIMIT 1) IS NOT NULL`

var notPlainASCII = ir.LazyRegexp(`[^a-zA-Z0-9]+`)

// columnsLike matches at least what the patterns' columns do, in any letter case. It holds only letters that every
// encoding has, since the same patterns serve all databases.
func columnsLike(patterns ir.Patterns) pg.Arg {
	var likes []string
	for _, pattern := range patterns.All() {
		likes = append(likes, notPlainASCII().ReplaceAllString(string(pattern.Column.Text), "%"))
	}
	slices.Sort(likes)
	return pg.Array(slices.Compact(likes))
}
