package acceptance

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlscan"
)

func TestFindingsGuideGivesEveryCodeAndItsUsualVerdict(t *testing.T) {
	t.Parallel()
	verdicts, err := acctest.DocumentedVerdicts()
	acctest.Must(t, err)
	documented, defined := map[check.Code]string{}, map[check.Code]string{}
	for code, listed := range verdicts {
		documented[check.Code(code)] = listed[0]
	}
	for _, code := range check.Codes() {
		defined[code] = code.UsualVerdict().String()
	}
	acctest.Equal(t, documented, defined)
}

func TestLimitsGuideGivesTheLimits(t *testing.T) {
	t.Parallel()
	page := acctest.CheckoutFile(t, "templates/guides/busy-databases.md.tmpl")
	for _, limit := range []string{
		fmt.Sprintf("%d,%03d", ir.MaxTables/1000, ir.MaxTables%1000), fmt.Sprintf("%d KiB", sqlscan.MaxExpressionBytes>>10),
		fmt.Sprintf("%d levels", sqlscan.MaxExpressionDepth), fmt.Sprintf("%d bytes", ir.MaxNameBytes),
	} {
		if !strings.Contains(page, "| "+limit+" |") {
			t.Errorf("the table of limits lacks %s", limit)
		}
	}
}

func TestReadmeLinksToEveryPage(t *testing.T) {
	t.Parallel()
	readme := acctest.CheckoutFile(t, "README.md")
	acctest.Must(t, fs.WalkDir(os.DirFS(acctest.Checkout), "docs", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.Contains(readme, "]("+path+")") {
			t.Errorf("README.md does not link to %s", path)
		}
		return err
	}))
}

func TestRetypePageWarnsOfAnInterruptedAction(t *testing.T) {
	t.Parallel()
	page := acctest.CheckoutFile(t, "docs/actions/retype_column.md")
	acctest.Equal(t, acctest.Holds(page, "reports an interrupted action as a success", "invoke the action again"), true)
}
