package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/tfcli"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlscan"
)

func filterOnFeed(filter string) string {
	return feedWith("row_filters = { t = " + tfcli.Quote(filter) + " }")
}

func nestedFilter(depth int) string {
	return strings.Repeat("id > 0 AND NOT (", depth) + "id < 0" + strings.Repeat(")", depth)
}

func filterOfLength(length int) string {
	var filter strings.Builder
	filter.WriteString("id IN (0")
	for i := 1; filter.Len() < length-20; i++ {
		fmt.Fprintf(&filter, ", %d", 1_000_000_000+i)
	}
	return filter.String() + strings.Repeat(" ", length-filter.Len()-1) + ")"
}

func TestLimitsAreRefusedWithoutAServer(t *testing.T) {
	versionIndependent(t)
	t.Parallel()
	f := newFixture(t)
	f.config(filterOnFeed(nestedFilter(sqlscan.MaxExpressionDepth+1))).validate().fails("nested more than", fmt.Sprint(sqlscan.MaxExpressionDepth))
	f.config(filterOnFeed(filterOfLength(sqlscan.MaxExpressionBytes+1))).validate().fails("bytes long", fmt.Sprint(sqlscan.MaxExpressionBytes))
	tables := make([]string, ir.MaxTables+1)
	for i := range tables {
		tables[i] = fmt.Sprint("t", i)
	}
	f.config(strings.Replace(feedConfig, `["t"]`, tfcli.List(tables...), 1)).validate().fails(fmt.Sprint("the limit is ", ir.MaxTables), "split the publication")
}

func TestFiltersAtTheLimitsWork(t *testing.T) {
	versionIndependent(t)
	needsPostgreSQL(t, 15)
	t.Parallel()
	f := newFixture(t, feedTable)
	for _, filter := range []string{nestedFilter(sqlscan.MaxExpressionDepth), filterOfLength(sqlscan.MaxExpressionBytes)} {
		f.converge(filterOnFeed(filter)).quiet()
		f.db.Exec("UPDATE t SET s = 'x'")
		f.run("state", "rm", "postgresql_publication.feed").ok()
		f.run("import", "postgresql_publication.feed", "feed").ok()
		f.plan().empty()
	}
	// A chain of operators is as deep as it is long, with no parentheses to count.
	f.config(filterOnFeed("id" + strings.Repeat(" + 1", 30_000) + " > 0")).apply().fails("54001")
}
