package acceptance

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
)

const (
	commentOfT = "SELECT obj_description('t'::regtype, 'pg_type')"
	noteStart  = "pgrepl: Terraform manages the replica identity: "
)

func TestIdentityNotesItselfBesideTheUsersComment(t *testing.T) {
	t.Parallel()
	f := acctest.NewFixture(t, "CREATE TABLE t (id int); COMMENT ON TYPE t IS 'mine'")
	f.Provider("show_sql = true").Config(acctest.IdentityHCL("t", "t", "default")).Apply().OK().Says(`COMMENT ON TYPE "public"."t"`)
	acctest.Equal(t, f.DB.Value(commentOfT), "mine\n"+noteStart+"mode=default include_partitions=true")
	f.Provider().Config(acctest.IdentityHCL("t", "t", "full")).Apply().Quiet()
	acctest.Equal(t, f.DB.Value(commentOfT), "mine")

	f.Config(acctest.IdentityHCL("t", "t", "nothing")).Apply().Quiet()
	f.Config(acctest.IdentityHCL("relabelled", "t", "nothing")).Apply().Quiet()
	acctest.Equal(t, f.DB.Value(commentOfT), "mine\n"+noteStart+"mode=nothing include_partitions=true")
	f.Destroy().Quiet()
	acctest.Equal(t, f.DB.Value(commentOfT), "mine")

	// A role that does not own the table can still declare the identity that it has.
	f.ProviderAt(f.DB.NewRole("")).Converge(acctest.IdentityHCL("t", "t", "default")).Quiet()
	acctest.Equal(t, f.DB.Value(commentOfT), "mine")
}

func TestPolicyHeedsTheNoteOfAnotherState(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	f := acctest.NewFixture(t, "CREATE TABLE t (id int) PARTITION BY LIST (id); CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1)")
	team := acctest.FixtureOn(t, f.DB)
	team.Config(acctest.IdentityHCL("t", "t", "default")).Apply().Quiet()
	f.Config(acctest.PolicyHCL()).Apply().Quiet()
	f.DB.Exec("CREATE TABLE t2 PARTITION OF t DEFAULT")
	f.Plan().Quiet().Empty()
	acctest.Equal(t, acctest.IdentityOf(f.DB, "t", "t1", "t2"), "ddd")

	team.Destroy().Quiet()
	f.Apply().Quiet().Plans(policyUpdate)
	acctest.Equal(t, acctest.IdentityOf(f.DB, "t", "t1", "t2"), "fff")
}

// A restore leaves the notes out.
func TestIdentityWhoseNoteIsLost(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	f, identity := acctest.NewFixture(t, "CREATE TABLE t (id int)"), acctest.IdentityHCL("t", "t", "default")
	f.Config(identity).Apply().Quiet()
	f.DB.Exec("COMMENT ON TYPE t IS NULL")
	f.Plan().Quiet().Empty()

	f.Config(identity+acctest.PolicyHCL()).Plan().OK().Warns(declaredTwice, "-replace")
	f.Apply("-replace=postgresql_replica_identity.t", "-target=postgresql_replica_identity.t").OK()
	f.Converge(identity + acctest.PolicyHCL()).Quiet()
	acctest.Equal(t, acctest.IdentityOf(f.DB, "t"), "d")
}

// The policy cannot tell from the catalog that a resource has come to declare the FULL that it gave.
func TestPolicyLeavesFullToTheResourceThatTookItOver(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	f := acctest.NewFixture(t, "CREATE TABLE t (id int)")
	for _, parallelism := range []string{"-parallelism=1", "-parallelism=10"} {
		f.Config(acctest.PolicyHCL() + acctest.IdentityHCL("t", "t", "full", afterPolicy)).Apply().Quiet()
		f.Config(acctest.IdentityHCL("t", "t", "full")).Apply(parallelism).Quiet()
		acctest.Equal(t, acctest.IdentityOf(f.DB, "t"), "f")
		f.Destroy().Quiet()
	}
}
