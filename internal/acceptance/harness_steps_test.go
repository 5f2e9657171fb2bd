package acceptance

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

func TestMainPathClosedProviderLeavesNoSession(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	db := pgtest.NewDB(t)
	t.Cleanup(func() {
		db.WaitFor(`SELECT pid FROM pg_stat_activity
			WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()`)
	})
	acctest.RunSteps(t, db, resource.TestStep{
		Config:        `resource "postgresql_publication" "p" { name = "p" }`,
		PostApplyFunc: func() { acctest.Equal(t, db.Value("SELECT pubname FROM pg_publication"), "p") },
	})
	acctest.Equal(t, db.Strings("SELECT pubname FROM pg_publication"), nil)
}
