package acceptance

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
)

func TestFailOnFailsAPlanForTheFindingsItNames(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	const guard, warning, unmanaged = "unidentified-published-table", "unknown-published-table", "unmanaged-publication"
	f := acctest.NewFixture(t, "CREATE TABLE keyless (id int); CREATE PUBLICATION stray")
	f.Config(acctest.PublicationHCL("blocks", `tables = ["keyless"]`) + acctest.PublicationHCL("early", `tables = ["later"]`) +
		acctest.PublicationHCL("accepted", `tables = ["keyless"]`, `waive = ["`+guard+`"]`) + `data "postgresql_publications" "all" { managed = [] }`)

	f.Provider(`fail_on = ["guard"]`).Plan().Refuses(guard, "fail_on", "will be refused").Warns(warning).Warns(unmanaged).QuietAbout("accepted")
	f.Provider(`fail_on = [" Unknown-Published-Table"]`).Plan().Refuses(warning).Warns(guard)
	f.Provider(`fail_on = ["all"]`).Plan().Refuses(guard).Refuses(warning).Refuses(unmanaged)
	f.Provider(`fail_on = ["all"]`, `waive = ["`+guard+`", "`+warning+`", "`+unmanaged+`"]`).Plan().Quiet()
	f.Provider(`fail_on = ["guards"]`).Validate().Fails("Invalid fail_on", "did you mean `guard`")
}
