package acceptance

import (
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// A team that begins with a local install later serves the same provider from its private registry.
func TestAdoptOwnStateFromAnotherAddress(t *testing.T) {
	versionIndependent(t)
	t.Parallel()
	republished, err := tfcli.Provider()
	must(t, err)
	republished.Source = "terraform.local/team/postgresql"
	f := fixtureOn(t, pgtest.NewDB(t, feedTable), republished)
	f.config(feedConfig + feedIdentity).apply().quiet()
	before := f.db.Dump()

	f.write("versions.tf", tfcli.RequiredProviders(map[string]string{"postgresql": republished.Source}))
	f.config(strings.NewReplacer(`"feed" {`, `"new" {`, `"t" {`, `"new" {`).Replace(feedConfig+feedIdentity) + `
		moved {
			from = postgresql_publication.feed
			to   = postgresql_publication.new
		}
		moved {
			from = postgresql_replica_identity.t
			to   = postgresql_replica_identity.new
		}`)
	f.apply().quiet().plans(changes{"postgresql_publication.new": tfcli.Move, "postgresql_replica_identity.new": tfcli.Move})
	equal(t, f.db.Dump(), before)
	f.destroy().ok()
	equal(t, f.db.Dump(), "")
}
