package sqlgen

import (
	"fmt"
	"strconv"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// SampleSetting names the setting that holds a scan's sampled keys, as a JSON array of arrays of text.
func SampleSetting(scan ir.Scan) string { return "pgrepl.sample_" + strconv.Itoa(scan.Sample) }

func isSampled(scan ir.Scan) string {
	values := make([]string, len(scan.Key))
	for i, typeName := range scan.SampleTypes {
		values[i] = fmt.Sprintf("(sampled.key ->> %d)::%s", i, Ident(ir.Name(typeName)))
	}
	columns := join(scan.Key, func(r ir.Rendering) string { return Ident(r.Column) })
	return fmt.Sprintf("(%s) IN (SELECT %s FROM jsonb_array_elements(current_setting('%s')::jsonb) sampled(key))",
		columns, strings.Join(values, ", "), SampleSetting(scan))
}

// sampledPages writes a table of which each page is read with the chance share.
func sampledPages(scan ir.Scan, share float64) string {
	return scanned(scan) + " TABLESAMPLE SYSTEM (" + strconv.FormatFloat(100*share, 'f', -1, 64) + ")"
}

// DrawKeys writes a query for some of the table's keys, each as a group of its own. It takes up to count from the share of
// the pages. It adds the highest keys, which a side that is out of date lacks, and one key of each partition, however small.
func DrawKeys(scan ir.Scan, share float64, count int) string {
	key := "ARRAY[" + join(scan.Key, func(r ir.Rendering) string { return "concat(" + Ident(r.Column) + `) COLLATE "C"` }) + "]"
	queries := []string{fmt.Sprintf("SELECT %s FROM %s WHERE %s ORDER BY random() LIMIT %d", key, sampledPages(scan, share), passesFilters(scan), count)}
	// The order of the columns in the index of a longer key is not known.
	if len(scan.Key) == 1 {
		queries = append(queries, fmt.Sprintf("SELECT %s FROM %s highest ORDER BY highest.%s DESC LIMIT %d", key, scanned(scan), Ident(scan.Key[0].Column), 1+count/10))
	}
	if scan.Partitioned {
		queries = append(queries, fmt.Sprintf("SELECT DISTINCT ON (tableoid) %s FROM %s WHERE ctid < '(2,0)'", key, scanned(scan)))
	}
	return "SELECT 0 AS id, 1 AS count, ''::text AS sum, 0 AS bit_xor, key FROM ((" + strings.Join(queries, ") UNION (") + ")) drawn(key)"
}

// PageCounts writes a query that counts the rows on the share of the table's pages. A group's ID is a number of rows, and
// its Rows is how many pages have that number.
func PageCounts(scan ir.Scan, share float64) string {
	return fmt.Sprintf(`SELECT held AS id, count(*), ''::text AS sum, bit_xor(versions), NULL::text[] AS min
FROM (SELECT count(*), bit_xor(%s) FROM %s WHERE %s GROUP BY tableoid, (ctid::text::point)[0]) pages(held, versions) GROUP BY 1`,
		rowVersion, sampledPages(scan, share), passesFilters(scan))
}
