package acceptance

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

const contestedTables = `CREATE TABLE none (id int); CREATE TABLE plain (id int PRIMARY KEY); CREATE TABLE whole (id int); CREATE TABLE other (id int);
	CREATE TABLE indexed (id int NOT NULL UNIQUE)`

var contestedIdentities = acctest.IdentityHCL("none", "none", "nothing") + acctest.IdentityHCL("plain", "plain", "default") +
	acctest.IdentityHCL("whole", "whole", "full") + acctest.IdentityHCL("indexed", "indexed", "index", `index = "indexed_id_key"`)

func TestPolicyNeverFightsAResource(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	for _, mode := range []string{"on_ddl = false", onDDL} {
		policy := acctest.PolicyHCL(mode, `applies_to = "all"`)
		for order, first := range map[string]string{"together": "", "policy first": policy, "resources first": contestedIdentities} {
			t.Run(mode+", "+order, func(t *testing.T) {
				t.Parallel()
				f := acctest.NewFixture(t, contestedTables)
				identities := func() string { return acctest.IdentityOf(f.DB, "none", "plain", "whole", "indexed", "other") }
				if first != "" {
					f.Config(first).Apply().Quiet()
				}
				f.Converge(policy + contestedIdentities).Quiet()
				acctest.Equal(t, identities(), "ndfif")

				f.DB.Exec("ALTER TABLE none ADD s text; ALTER TABLE plain ADD s text; ALTER TABLE indexed ADD s text; CREATE TABLE later (id int)")
				f.Apply().OK()
				acctest.Equal(t, identities()+acctest.IdentityOf(f.DB, "later"), "ndfiff")

				// The policy takes the tables that resources let go of.
				f.Config(policy).Apply().OK()
				f.Apply().OK()
				acctest.Equal(t, identities(), "fffff")
			})
		}
	}
}

func TestTriggerHonoursAResourceOfAnotherState(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	f := acctest.NewFixture(t, contestedTables)
	f.Converge(acctest.PolicyHCL(onDDL)).Quiet()
	team, role := acctest.FixtureOn(t, f.DB), f.DB.NewRole("")
	f.DB.Exec("ALTER TABLE none OWNER TO " + role.User + "; ALTER TABLE whole OWNER TO " + role.User)
	team.ProviderAt(role).Config(acctest.IdentityHCL("none", "none", "nothing") + acctest.IdentityHCL("whole", "whole", "full")).Apply().Quiet()

	f.DB.Exec("ALTER TABLE none ADD s text; ALTER TABLE whole ADD PRIMARY KEY (id)")
	acctest.Equal(t, acctest.IdentityOf(f.DB, "none", "whole"), "nf")
	f.Plan().Quiet().Empty()
	team.Destroy().Quiet()
	acctest.Equal(t, acctest.IdentityOf(f.DB, "none", "whole"), "fd")
}
