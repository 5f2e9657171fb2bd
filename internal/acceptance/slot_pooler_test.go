package acceptance

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestSlotIsChangedThroughAPoolerThatCarriesReplication(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 17)
	acctest.VersionIndependent(t)
	f, name := acctest.NewFixture(t), pgtest.UniqueName("slot")
	f.Config(acctest.SlotBlock(name)).Apply().Quiet()
	f.Config(acctest.SlotBlock(name, "failover = true"))

	replicator := f.DB.NewRole("REPLICATION")
	login := f.DB.NewRole("IN ROLE " + replicator.User)
	f.ProviderAt(login, "role = "+tfcli.Quote(replicator.User)).Apply().Warns(lacksPrivilege, login.User+" lacks the REPLICATION attribute").Fails("42501")

	f.ProviderAt(pgtest.StartupGate(t, replicator, "replication")).Apply().Fails("does not carry replication", "PgBouncer 1.23")
	acctest.Equal(t, slotColumns(f.DB, "failover"), "f")
	f.ProviderAt(pgtest.StartupGate(t, replicator)).Apply().Quiet()
	acctest.Equal(t, slotColumns(f.DB, "failover"), "t")
}
