package sqlgen

import (
	"fmt"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// Buckets writes a query for the digest of each of the table's buckets. Like the queries below, it is meant for a cursor,
// which sees the rows as they were when it was declared, and reads none until it is fetched.
func Buckets(scan ir.Scan) string {
	return digests(bucketOf(scan, groupColumn(scan)), hashedRows(scan, "NULL", "true"))
}

// BucketVersions is Buckets for a caller that needs only Digest.Versions. If the table has a key, it hashes no other column.
func BucketVersions(scan ir.Scan) string {
	if len(scan.Key) > 0 {
		scan.Others = nil
	}
	return Buckets(scan)
}

// TableVersions writes a query for one digest of the whole table. It hashes no values, and so is quick.
func TableVersions(scan ir.Scan) string {
	return fmt.Sprintf("SELECT 0 AS id, count(*), ''::text AS sum, COALESCE(bit_xor(%s), 0) AS bit_xor, NULL::text[] AS min FROM %s WHERE %s",
		rowVersion, scanned(scan), sentRows(scan))
}

// Keys asks for the digest of each key, in order of hash. It covers the buckets that ChooseBuckets names before the first
// fetch.
func Keys(scan ir.Scan) string {
	identity := scan.Key
	if len(identity) == 0 {
		identity = scan.Others
	}
	chosen := fmt.Sprintf("get_bit((SELECT current_setting('%s')::varbit), %s::int) = 1", bucketsSetting, bucketOf(scan, hash(scan, identity)))
	shownKey := "NULL"
	if scan.ShowsKeys && len(scan.Key) > 0 {
		shownKey = "ARRAY[" + join(scan.Key, rendered) + "]"
	}
	// Rows that are sorted first can be grouped as they come, with no table of all the keys.
	sorted := "SELECT * FROM (" + hashedRows(scan, shownKey, chosen) + ") unsorted ORDER BY " + groupColumn(scan)
	return digests(groupColumn(scan), sorted) + " ORDER BY 1"
}

const bucketsSetting = "pgrepl.buckets"

// ChooseBuckets writes the SET that tells the cursors over Keys which buckets to cover.
func ChooseBuckets(chosen []bool) string {
	bits := make([]byte, len(chosen))
	for bucket, isChosen := range chosen {
		bits[bucket] = '0'
		if isChosen {
			bits[bucket] = '1'
		}
	}
	return "SET LOCAL " + bucketsSetting + " = " + Literal(string(bits))
}

// PauseWrites waits for the table's open writers, and holds up new ones until the transaction ends.
func PauseWrites(scan ir.Scan) string { return "LOCK TABLE " + scanned(scan) + " IN SHARE MODE" }

// A sum needs no sort, so it does not depend on any collation, and it counts each duplicate.
func digests(group, rows string) string {
	return "SELECT " + group + ", count(*), sum(row_hash)::text, bit_xor(version), min(shown_key) FROM (" + rows + ") hashed GROUP BY 1"
}

// rowVersion hashes a row's physical location, which no other row can take while a snapshot that sees the row is open.
const rowVersion = "hashtidextended(ctid, tableoid::int8)"

// OFFSET 0 keeps the server from hashing a row again for each use of the hash.
func hashedRows(scan ir.Scan, shownKey, condition string) string {
	return fmt.Sprintf(`SELECT %s AS key_hash, %s AS row_hash, %s AS version, %s::text[] COLLATE "C" AS shown_key FROM %s WHERE %s AND %s OFFSET 0`,
		hash(scan, scan.Key), hash(scan, slices.Concat(scan.Key, scan.Others)), rowVersion, shownKey, scanned(scan), sentRows(scan), condition)
}

func sentRows(scan ir.Scan) string {
	if len(scan.SampleTypes) > 0 {
		return passesFilters(scan) + " AND " + isSampled(scan)
	}
	return passesFilters(scan)
}

func passesFilters(scan ir.Scan) string {
	if len(scan.Filters) == 0 {
		return "true"
	}
	filters := make([]string, len(scan.Filters))
	for i, filter := range scan.Filters {
		filters[i] = "(" + string(filter) + ")"
	}
	return "(" + strings.Join(filters, " OR ") + ")"
}

func scanned(scan ir.Scan) string {
	if scan.Partitioned {
		return Table(scan.Table)
	}
	return only(scan.Table)
}

func groupColumn(scan ir.Scan) string {
	if len(scan.Key) == 0 {
		return "row_hash"
	}
	return "key_hash"
}

func bucketOf(scan ir.Scan, hash string) string {
	return fmt.Sprintf("abs(%s %% %d)", hash, scan.Buckets)
}

// longestChain bounds the nesting of a hash, which the server's stack limits.
const longestChain = 100

// hash seeds each column's hash with that of the columns before it, which costs far less than printing the whole row.
// A null changes the seed, and so differs from an empty text.
func hash(scan ir.Scan, columns []ir.Rendering) string {
	if scan.Portable {
		return portableHash(columns)
	}
	if len(columns) > longestChain {
		var parts []string
		for part := range slices.Chunk(columns, longestChain) {
			parts = append(parts, hash(scan, part))
		}
		return "hashtextextended(ARRAY[" + strings.Join(parts, ", ") + `]::text COLLATE "C", 0)`
	}
	chain := "0::int8"
	for _, column := range columns {
		chain = fmt.Sprintf("hashtextextended(%s, %s # num_nulls(%s))", rendered(column), chain, Ident(column.Column))
	}
	return chain
}

// portableHash quotes each value, since an array's own quoting may depend on the server's locale.
func portableHash(columns []ir.Rendering) string {
	if len(columns) == 0 {
		return "0::int8"
	}
	values := join(columns, func(r ir.Rendering) string {
		return "num_nulls(" + Ident(r.Column) + ")::text || quote_literal(" + rendered(r) + ")"
	})
	return "('x' || encode(sha256(convert_to(array_to_string(ARRAY[" + values + "], ''), 'UTF8')), 'hex'))::bit(64)::int8"
}

// sortedJSON prints a jsonb as its nodes, ordered by path, so that the text does not depend on the server's encoding. A
// document that is all ASCII prints the same everywhere, and is printed as it is.
const sortedJSON = `CASE WHEN %[1]s::text COLLATE "C" !~ '[^ -~]' THEN %[1]s::text ELSE (
WITH RECURSIVE nodes(path, node) AS (
  SELECT ''::bytea, %[1]s
  UNION ALL SELECT path || convert_to('/' || step, 'UTF8'), child FROM nodes, LATERAL (
    SELECT to_jsonb(key)::text, value FROM jsonb_each(CASE jsonb_typeof(node) WHEN 'object' THEN node END)
    UNION ALL SELECT ordinality::text, value FROM jsonb_array_elements(CASE jsonb_typeof(node) WHEN 'array' THEN node END) WITH ORDINALITY) children(step, child))
SELECT string_agg(encode(path, 'hex') || ':' || CASE WHEN jsonb_typeof(node) IN ('object', 'array') THEN jsonb_typeof(node) ELSE node::text END, ',' ORDER BY path)
FROM nodes) END`

// rendered writes the expression for a column's text, which is empty for a null. concat prints a value as replication
// does, which a cast to text may not.
func rendered(r ir.Rendering) string {
	column := Ident(r.Column)
	printed := "concat(" + column + ")"
	brackets := ""
	if r.Array {
		brackets = "[]"
	}
	var value string
	switch {
	case r.SortsKeys:
		value = fmt.Sprintf(sortedJSON, printed+"::jsonb")
	case r.Casts:
		return "COALESCE(" + column + `::text COLLATE "C", '')`
	case r.AsNumber && r.Array:
		value = fmt.Sprintf("concat(array_dims(%s), ARRAY(SELECT trim_scale(unnest(%s::numeric[]))))", column, printed)
	case r.AsNumber:
		value = "trim_scale(" + printed + "::numeric)"
	case r.Unpadded:
		value = printed + "::bpchar" + brackets + "::text" + brackets
	case r.Zone != "":
		value = "timezone(" + Literal(r.Zone) + ", " + printed + "::" + Ident(ir.Name(r.ReadAs)) + ")"
	case r.ReadAs != "":
		value = printed + "::" + Ident(ir.Name(r.ReadAs)) + brackets
	default:
		return printed + ` COLLATE "C"`
	}
	return "concat(CASE WHEN num_nulls(" + column + ") = 0 THEN " + value + ` END) COLLATE "C"`
}
