package catalog

import (
	"slices"
	"strings"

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

// plainColumnName reduces a column's name to its ASCII letters, in lower case, and its digits.
const plainColumnName = `regexp_replace(lower(a.attname), '[^a-z0-9]+', '', 'g')`

// columnsLike returns LIKE patterns for plainColumnName that match at least the columns which the patterns match or nearly
// match. They hold only ASCII, since they are sent to databases of any encoding.
func columnsLike(patterns ir.Patterns) pg.Arg {
	var likes []string
	for _, pattern := range patterns.All() {
		likes = append(likes, strings.ToLower(notPlainASCII().ReplaceAllString(string(pattern.Column.Text), "%")))
	}
	slices.Sort(likes)
	return pg.Array(slices.Compact(likes))
}
