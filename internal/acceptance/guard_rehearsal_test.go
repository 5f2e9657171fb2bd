package acceptance

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
)

const rehearsalFailed = "The existing publication is still there"

func TestMainPathRehearsalKeepsThePublication(t *testing.T) {
	t.Parallel()
	const address, code = "postgresql_publication.p", "unidentified-published-table"
	f := acctest.NewFixture(t, "CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE k (a int)")
	f.Config(acctest.FeedHCL("p", `tables = ["t"]`)).Apply().Quiet()
	oid := func() string { return f.DB.Value("SELECT oid FROM pg_publication") }
	original := oid()

	f.Config(acctest.FeedHCL("p", "all_tables = true")).Plan("-out=saved").Plans(acctest.Changes{address: "replace"}).
		Warns("publication-replaced", "swap_in_place = true").Warns(code, "public.k")
	f.Apply("saved").Refuses(code, rehearsalFailed, "public.k")
	acctest.Equal(t, oid(), original)
	acctest.RequireWrites(f, "t", "k")

	// The identity is applied after the drop, so the rehearsal has to take it on trust.
	f.Config(acctest.FeedHCL("p", "all_tables = true; depends_on = [postgresql_replica_identity.k]") + acctest.FindingCases{"k": {Body: `table = "k"; mode = "full"`}}.HCL())
	f.Apply().OK().Lacks(code)
	acctest.Equal(t, f.DB.Value("SELECT puballtables FROM pg_publication"), "t")
	acctest.RequireWrites(f, "t", "k")

	// A replacement that failed leaves nothing behind that would stand in the way of a destroy.
	f.Config(acctest.FeedHCL("p", `tables = ["not_yet"]`)).Apply("-target="+address).Refuses("unknown-published-table", rehearsalFailed, "42P01")
	f.Destroy().OK().Warns("publication-dropped", "no replication slot is known")
	acctest.Equal(t, f.DB.Dump(), "")
}

func TestRehearsalOnEveryKindOfReplacement(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	f := acctest.NewFixture(t, "CREATE TABLE t (id int PRIMARY KEY); CREATE PUBLICATION theirs")
	empty := f.DB.Server.NewDB(t)
	config := func(forced, moved, lost, taken string) string {
		return acctest.FindingCases{"forced": {Body: forced}, "tainted": {Body: forced}, "moved": {Body: moved}, "lost": {Body: lost}, "taken": {Body: taken}}.HCL()
	}
	const healthy = `tables = ["t"]`
	f.Config(config(healthy, healthy, healthy, healthy)).Apply().Quiet()
	const oids = "SELECT oid, pubname FROM pg_publication ORDER BY 1"
	before := f.DB.Strings(oids)

	f.Run("taint", "postgresql_publication.tainted").OK()
	refused := f.Config(config(`tables = ["not_yet"]`, healthy+`; database = "`+empty.Name+`"`, healthy+`; database = "nowhere"`, `name = "theirs"; all_tables = true`)).
		Apply("-replace=postgresql_publication.forced")
	for _, name := range []string{"forced", "tainted", "moved"} {
		refused.Refuses("unknown-published-table", `Publication "`+name+`"`, rehearsalFailed, "-target")
	}
	refused.Fails(`publication "lost"`, "nowhere", "3D000", "is still there", "-target").Fails(`publication "taken"`, `"theirs"`, "is still there")
	acctest.Equal(t, f.DB.Strings(oids), before)
	acctest.Equal(t, empty.Dump(), "")
}

func TestRehearsalAllowsCreateBeforeDestroy(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	f := acctest.NewFixture(t, "CREATE TABLE t (id int PRIMARY KEY)")
	const lifecycle = "; lifecycle { create_before_destroy = true }"
	f.Config(acctest.FeedHCL("p", `name = "old"; tables = ["t"]`+lifecycle)).Apply().Quiet()
	f.Config(acctest.FeedHCL("p", `name = "new"; all_tables = true`+lifecycle)).Apply().OK()
	acctest.Equal(t, f.DB.Strings("SELECT pubname FROM pg_publication"), []string{"new"})
}

// Either identity is applied between the drop and the create, and would leave the database with no publication.
func TestRehearsalForeseesWhatBecomesOfAnIdentity(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, `
CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE shared (id int PRIMARY KEY, s text); CREATE PUBLICATION theirs FOR TABLE shared (id)`)
	f.Config(acctest.FeedHCL("harmed", `tables = ["t"]`) + acctest.FeedHCL("uncured", `tables = ["shared"]`)).Apply().Quiet()
	before := f.DB.Dump()

	f.Config(acctest.FindingCases{
		"t":       {Body: `table = "t"; mode = "nothing"`},
		"harmed":  {Body: "tables = [postgresql_replica_identity.t.table]"},
		"shared":  {Body: `table = "shared"; mode = "full"`},
		"uncured": {Body: `tables = [postgresql_replica_identity.shared.table]; row_filters = { shared = "s = 'a'" }`},
	}.HCL()).Apply("-replace=postgresql_publication.harmed", "-replace=postgresql_publication.uncured").
		Refuses("unidentified-published-table", `Publication "harmed"`, rehearsalFailed).
		Refuses("filter-outside-identity", `Publication "uncured"`, rehearsalFailed)
	acctest.Equal(t, f.DB.Dump(), before)
}
