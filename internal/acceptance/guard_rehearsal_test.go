package acceptance

import "testing"

const rehearsalFailed = "The existing publication is still there"

func TestMainPathRehearsalKeepsThePublication(t *testing.T) {
	t.Parallel()
	const address, code = "postgresql_publication.p", "unidentified-published-table"
	f := newFixture(t, "CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE k (a int)")
	f.config(feedHCL("p", `tables = ["t"]`)).apply().quiet()
	oid := func() string { return f.db.Value("SELECT oid FROM pg_publication") }
	original := oid()

	f.config(feedHCL("p", "all_tables = true")).plan("-out=saved").plans(changes{address: "replace"}).
		warns("publication-replaced", "swap_in_place = true").warns(code, "public.k")
	f.apply("saved").refuses(code, rehearsalFailed, "public.k")
	equal(t, oid(), original)
	requireWrites(f, "t", "k")

	// The identity is applied after the drop, so the rehearsal has to take it on trust.
	f.config(feedHCL("p", "all_tables = true; depends_on = [postgresql_replica_identity.k]") + findingCases{"k": {body: `table = "k"; mode = "full"`}}.hcl())
	f.apply().ok().lacks(code)
	equal(t, f.db.Value("SELECT puballtables FROM pg_publication"), "t")
	requireWrites(f, "t", "k")

	// A replacement that failed leaves nothing behind that would stand in the way of a destroy.
	f.config(feedHCL("p", `tables = ["not_yet"]`)).apply("-target="+address).refuses("unknown-published-table", rehearsalFailed, "42P01")
	f.destroy().ok().warns("publication-dropped", "no replication slot is known")
	equal(t, f.db.Dump(), "")
}

func TestRehearsalOnEveryKindOfReplacement(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	f := newFixture(t, "CREATE TABLE t (id int PRIMARY KEY); CREATE PUBLICATION theirs")
	empty := f.db.Server.NewDB(t)
	config := func(forced, moved, lost, taken string) string {
		return findingCases{"forced": {body: forced}, "tainted": {body: forced}, "moved": {body: moved}, "lost": {body: lost}, "taken": {body: taken}}.hcl()
	}
	const healthy = `tables = ["t"]`
	f.config(config(healthy, healthy, healthy, healthy)).apply().quiet()
	const oids = "SELECT oid, pubname FROM pg_publication ORDER BY 1"
	before := f.db.Strings(oids)

	f.run("taint", "postgresql_publication.tainted").ok()
	refused := f.config(config(`tables = ["not_yet"]`, healthy+`; database = "`+empty.Name+`"`, healthy+`; database = "nowhere"`, `name = "theirs"; all_tables = true`)).
		apply("-replace=postgresql_publication.forced")
	for _, name := range []string{"forced", "tainted", "moved"} {
		refused.refuses("unknown-published-table", `Publication "`+name+`"`, rehearsalFailed, "-target")
	}
	refused.fails(`publication "lost"`, "nowhere", "3D000", "is still there", "-target").fails(`publication "taken"`, `"theirs"`, "is still there")
	equal(t, f.db.Strings(oids), before)
	equal(t, empty.Dump(), "")
}

func TestRehearsalAllowsCreateBeforeDestroy(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	f := newFixture(t, "CREATE TABLE t (id int PRIMARY KEY)")
	const lifecycle = "; lifecycle { create_before_destroy = true }"
	f.config(feedHCL("p", `name = "old"; tables = ["t"]`+lifecycle)).apply().quiet()
	f.config(feedHCL("p", `name = "new"; all_tables = true`+lifecycle)).apply().ok()
	equal(t, f.db.Strings("SELECT pubname FROM pg_publication"), []string{"new"})
}

// Either identity is applied between the drop and the create, and would leave the database with no publication.
func TestRehearsalForeseesWhatBecomesOfAnIdentity(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	needsPostgreSQL(t, 15)
	f := newFixture(t, `
CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE shared (id int PRIMARY KEY, s text); CREATE PUBLICATION theirs FOR TABLE shared (id)`)
	f.config(feedHCL("harmed", `tables = ["t"]`) + feedHCL("uncured", `tables = ["shared"]`)).apply().quiet()
	before := f.db.Dump()

	f.config(findingCases{
		"t":       {body: `table = "t"; mode = "nothing"`},
		"harmed":  {body: "tables = [postgresql_replica_identity.t.table]"},
		"shared":  {body: `table = "shared"; mode = "full"`},
		"uncured": {body: `tables = [postgresql_replica_identity.shared.table]; row_filters = { shared = "s = 'a'" }`},
	}.hcl()).apply("-replace=postgresql_publication.harmed", "-replace=postgresql_publication.uncured").
		refuses("unidentified-published-table", `Publication "harmed"`, rehearsalFailed).
		refuses("filter-outside-identity", `Publication "uncured"`, rehearsalFailed)
	equal(t, f.db.Dump(), before)
}
