package acceptance

import (
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// A team that begins with a local install later serves the same provider from its private registry.
func TestAdoptOwnStateFromAnotherAddress(t *testing.T) {
	acctest.VersionIndependent(t)
	t.Parallel()
	pgtest.SkipInUnitSuite(t)
	republished, err := tfcli.Provider()
	acctest.Must(t, err)
	republished.Source = "terraform.local/team/postgresql"
	f := acctest.FixtureOn(t, pgtest.NewDB(t, acctest.FeedTable), republished)
	f.Config(acctest.FeedConfig + acctest.FeedIdentity).Apply().Quiet()
	before := f.DB.Dump()

	f.Write("versions.tf", tfcli.RequiredProviders(map[string]string{"postgresql": republished.Source}))
	f.Config(strings.NewReplacer(`"feed" {`, `"new" {`, `"t" {`, `"new" {`).Replace(acctest.FeedConfig+acctest.FeedIdentity) + `
		moved {
			from = postgresql_publication.feed
			to   = postgresql_publication.new
		}
		moved {
			from = postgresql_replica_identity.t
			to   = postgresql_replica_identity.new
		}`)
	f.Apply().Quiet().Plans(acctest.Changes{"postgresql_publication.new": tfcli.Move, "postgresql_replica_identity.new": tfcli.Move})
	acctest.Equal(t, f.DB.Dump(), before)
	f.Destroy().OK()
	acctest.Equal(t, f.DB.Dump(), "")
}
