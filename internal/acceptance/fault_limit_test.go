package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlscan"
)

func filterOnFeed(filter string) string {
	return acctest.FeedWith("row_filters = { t = " + tfcli.Quote(filter) + " }")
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
	acctest.VersionIndependent(t)
	t.Parallel()
	f := acctest.NewFixture(t)
	f.Config(filterOnFeed(nestedFilter(sqlscan.MaxExpressionDepth+1))).Validate().Fails("nested more than", fmt.Sprint(sqlscan.MaxExpressionDepth))
	f.Config(filterOnFeed(filterOfLength(sqlscan.MaxExpressionBytes+1))).Validate().Fails("bytes long", fmt.Sprint(sqlscan.MaxExpressionBytes))
	tables := make([]string, ir.MaxTables+1)
	for i := range tables {
		tables[i] = fmt.Sprint("t", i)
	}
	f.Config(strings.Replace(acctest.FeedConfig, `["t"]`, tfcli.List(tables...), 1)).Validate().Fails(fmt.Sprint("the limit is ", ir.MaxTables), "split the publication")
}

func TestFiltersAtTheLimitsWork(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 15)
	t.Parallel()
	f := acctest.NewFixture(t, acctest.FeedTable).Provider(`waive = ["` + sendsMore + `"]`)
	for _, filter := range []string{nestedFilter(sqlscan.MaxExpressionDepth), filterOfLength(sqlscan.MaxExpressionBytes)} {
		f.Converge(filterOnFeed(filter)).Quiet()
		f.DB.Exec("UPDATE t SET s = 'x'")
		f.Run("state", "rm", "postgresql_publication.feed").OK()
		f.Run("import", "postgresql_publication.feed", "feed").OK()
		f.Plan().Empty()
	}
	// A chain of operators is as deep as it is long, with no parentheses to count.
	f.Config(filterOnFeed("id" + strings.Repeat(" + 1", 30_000) + " > 0")).Apply().Fails("54001")
}
