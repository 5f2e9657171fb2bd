package acceptance

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestOnlyADroppedDatabaseIsGone(t *testing.T) {
	acctest.VersionIndependent(t)
	t.Parallel()
	f := acctest.NewFixture(t, acctest.FeedTable).Config(acctest.FeedConfig + acctest.FeedIdentity)
	f.Apply().Quiet()
	state := f.Read("terraform.tfstate")
	unreadable := func(texts ...string) {
		t.Helper()
		f.Apply("-refresh-only").Fails(append(texts, "Cannot read publication")...).Fails(append(texts, "Cannot read replica identity")...)
		acctest.Equal(t, f.Read("terraform.tfstate"), state)
	}

	// The socket directory is the test's own, and no server listens in it.
	f.Provider("host = " + tfcli.Quote(f.TF.Dir))
	unreadable("Cannot connect", "host, port")
	f.Provider(`password = "wrong"`)
	unreadable("28P01")

	role := f.DB.NewRole("")
	f.ProviderAt(role).DB.Exec("REVOKE SELECT ON pg_publication, pg_index FROM PUBLIC")
	unreadable("42501")
	f.DB.Exec("REVOKE CONNECT ON DATABASE " + f.DB.Name + " FROM PUBLIC")
	unreadable("42501")

	relay := pgtest.NewRelay(t, f.DB.Endpoint(), 0)
	relay.CutAfter("FROM pg_publication p")
	f.ProviderAt(relay.Endpoint).Plan("-target="+acctest.FeedAddress).Fails("Cannot read publication", "connection was lost")

	acctest.Must(t, f.DB.Drop())
	f.Plan().Plans(acctest.Changes{acctest.FeedAddress: tfcli.Create, "postgresql_replica_identity.t": tfcli.Create})
	f.Destroy("-refresh=false").OK()
	acctest.Equal(t, f.State(acctest.FeedAddress), nil)
}
