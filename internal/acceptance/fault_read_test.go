package acceptance

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestOnlyADroppedDatabaseIsGone(t *testing.T) {
	versionIndependent(t)
	t.Parallel()
	f := newFixture(t, feedTable).config(feedConfig + feedIdentity)
	f.apply().quiet()
	state := f.read("terraform.tfstate")
	unreadable := func(texts ...string) {
		t.Helper()
		f.apply("-refresh-only").fails(append(texts, "Cannot read publication")...).fails(append(texts, "Cannot read replica identity")...)
		equal(t, f.read("terraform.tfstate"), state)
	}

	// The socket directory is the test's own, and no server listens in it.
	f.provider("host = " + tfcli.Quote(f.tf.Dir))
	unreadable("Cannot connect", "host, port")
	f.provider(`password = "wrong"`)
	unreadable("28P01")

	role := f.db.NewRole("")
	f.providerAt(role).db.Exec("REVOKE SELECT ON pg_publication, pg_index FROM PUBLIC")
	unreadable("42501")
	f.db.Exec("REVOKE CONNECT ON DATABASE " + f.db.Name + " FROM PUBLIC")
	unreadable("42501")

	relay := pgtest.NewRelay(t, f.db.Endpoint(), 0)
	relay.CutAfter("FROM pg_publication p")
	f.providerAt(relay.Endpoint).plan().fails("Cannot read publication", "connection was lost")

	must(t, f.db.Drop())
	f.plan().plans(changes{feedAddress: tfcli.Create, "postgresql_replica_identity.t": tfcli.Create})
	f.destroy("-refresh=false").ok()
	equal(t, f.state(feedAddress), nil)
}
