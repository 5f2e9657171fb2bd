package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
)

func TestMainPathIdentitySurvivesEveryReplacement(t *testing.T) {
	t.Parallel()
	f := acctest.NewFixture(t, acctest.LeavesSchema)
	full := func(label string, lines ...string) string { return acctest.IdentityHCL(label, "ev", "full", lines...) }
	isFull := func() { acctest.Equal(t, acctest.IdentityOf(f.DB, "ev", "ev1", "ev2"), "fff") }
	f.Config(full("a")).Apply().Quiet()

	f.Apply("-replace=postgresql_replica_identity.a").Quiet()
	isFull()
	f.Config(full("a", acctest.CreateBeforeDestroy)).Apply("-replace=postgresql_replica_identity.a").Quiet()
	isFull()
	f.Run("taint", "postgresql_replica_identity.a").OK()
	f.Apply().Quiet()
	isFull()
	f.Config(full("b")).Apply().Quiet()
	isFull()
	f.Config(full("c", `for_each = { x = 1 }`)).Apply("-parallelism=1").Quiet()
	isFull()
	f.Config(full("c", `for_each = { y = 1 }`)).Apply("-refresh=false").Quiet()
	isFull()
	f.Plan().Quiet().Empty()
	f.Destroy().Quiet()
	acctest.Equal(t, acctest.IdentityOf(f.DB, "ev", "ev1", "ev2"), "ddd")
}

// Terraform runs the drops and the creates in any order, so many at once meet most orders.
func TestIdentityMovesToNewLabelsAtOnce(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	f := acctest.NewFixture(t, acctest.CreateTables(20, "(id int PRIMARY KEY)"))
	for _, label := range []string{"a", "b", "c"} {
		f.Config(fmt.Sprintf(`resource "postgresql_replica_identity" %q {
			count = 20
			table = "t${count.index}"
			mode  = "full"
		}`, label)).Apply().Quiet()
		acctest.Equal(t, f.DB.Value("SELECT count(*) FROM pg_class WHERE relreplident = 'f'"), "20")
	}
}

func TestIdentityPassesBetweenAParentAndAPartition(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	f := acctest.NewFixture(t, acctest.LeavesSchema)
	parent, leaf := acctest.IdentityHCL("parent", "ev", "full"), acctest.IdentityHCL("leaf", "ev1", "full")
	for _, step := range []struct{ config, want string }{
		{parent, "fff"}, {leaf, "dfd"}, {parent, "fff"}, {parent + leaf, "fff"}, {parent, "fff"}, {parent + leaf, "fff"}, {leaf, "dfd"}, {parent + leaf, "fff"}, {"", "ddd"},
	} {
		f.Config(step.config).Apply().Quiet()
		acctest.Equal(t, acctest.IdentityOf(f.DB, "ev", "ev1", "ev2"), step.want)
	}
	f.Config(parent+acctest.IdentityHCL("leaf", "ev1", "nothing")).Plan().OK().Warns("declared-twice", "include_partitions = false")
}

// A failure between the create and the drop leaves the old object deposed, for a later run to destroy.
func TestIdentityOutlivesItsDeposedPredecessor(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	f := acctest.NewFixture(t, acctest.CreateTables(8, "(id int PRIMARY KEY)"))
	identities := func(round int) string {
		return fmt.Sprintf(`resource "terraform_data" "round" { input = %d }
		resource "postgresql_replica_identity" "t" {
			count = 8
			table = "t${count.index}"
			mode  = "full"
			lifecycle {
				create_before_destroy = true
				replace_triggered_by  = [terraform_data.round]
			}
		}
		`, round)
	}
	f.Config(identities(0)).Apply().Quiet()
	f.Config(identities(1) + acctest.FailingHCL("depends_on = [postgresql_replica_identity.t]")).Apply().Fails("local-exec")
	acctest.Equal(t, strings.Count(f.Read("terraform.tfstate"), `"deposed"`), 8)

	f.Config(identities(1)).Apply().Quiet()
	acctest.Equal(t, f.DB.Value("SELECT count(*) FROM pg_class WHERE relreplident = 'f'"), "8")
	f.Plan().Quiet().Empty()
	f.Destroy().Quiet()
	acctest.Equal(t, f.DB.Value("SELECT count(*) FROM pg_class WHERE relreplident = 'f'"), "0")
}

func TestIdentityDeclaredTwice(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	f := acctest.NewFixture(t, acctest.LeavesSchema)
	first := acctest.IdentityHCL("a", "t", "full")
	f.Config(first+acctest.IdentityHCL("b", "public.t", "nothing")).Apply().Refuses("declared-twice", "public.t")
	acctest.Equal(t, acctest.IdentityOf(f.DB, "t"), "d")

	// Two that agree worked with version 0.1.0. Removing either must leave the table to the other.
	second := acctest.IdentityHCL("b", "public.t", "full")
	for _, kept := range []string{first, second} {
		for _, refresh := range []string{"-refresh=true", "-refresh=false"} {
			f.Config(first + second).Apply().OK().Warns("declared-twice")
			f.Config(kept).Apply(refresh).Quiet()
			acctest.Equal(t, acctest.IdentityOf(f.DB, "t"), "f")
		}
	}
	f.Plan().Quiet().Empty()
}

// The dependent's destroy holds up the reset until the other resource has been applied.
func TestIdentityTakesOverTheTableThatAnotherLeaves(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	f := acctest.NewFixture(t, acctest.LeavesSchema)
	f.Config(acctest.IdentityHCL("moving", "t", "full") + `resource "terraform_data" "slow" {
		depends_on = [postgresql_replica_identity.moving]
		provisioner "local-exec" {
			when    = destroy
			command = "until [ -e applied ]; do sleep 0.1; done"
		}
		triggers_replace = postgresql_replica_identity.moving.table
	}`).Apply().Quiet()
	f.Config(strings.Replace(f.Read("main.tf"), `table = "t"`, `table = "u"`, 1)).
		Write("more.tf", acctest.IdentityHCL("taking", "t", "full", `provisioner "local-exec" { command = "touch applied" }`))
	f.Apply("-refresh=false").Quiet()
	acctest.Equal(t, acctest.IdentityOf(f.DB, "t", "u"), "ff")
}

func TestDestroyLeavesNoPartitionToAResourceThatWasNeverApplied(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	f := acctest.NewFixture(t, acctest.LeavesSchema)
	f.Config(acctest.IdentityHCL("parent", "ev", "full")).Apply().Quiet()
	f.Config(acctest.IdentityHCL("leaf", "ev1", "full") + acctest.IdentityHCL("parent", "ev", "full", "depends_on = [postgresql_replica_identity.leaf]"))
	f.Destroy().Quiet()
	acctest.Equal(t, acctest.IdentityOf(f.DB, "ev", "ev1", "ev2"), "ddd")
}

func TestOwnerWhoMayNotLockStillAlters(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	acctest.NeedsTerraform(t, 14)
	f := acctest.NewFixture(t, acctest.LeavesSchema)
	owner := f.DB.NewRole("")
	for _, table := range []string{"u", "ev", "ev1", "ev2"} {
		f.DB.Exec(fmt.Sprintf("ALTER TABLE %s OWNER TO %s; REVOKE ALL ON %[1]s FROM %[2]s", table, owner.User))
	}
	f.ProviderAt(owner).Config(acctest.IdentityHCL("ev", "ev", "full") + acctest.RetypeOnCreate(`table = "u"`, `column = "v"`, `type = "int4"`, `using = "v + 1"`))
	f.Apply().Quiet().Says("Committed")
	acctest.Equal(t, acctest.IdentityOf(f.DB, "ev", "ev1", "ev2"), "fff")
}
