package acceptance

import (
	"fmt"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestMainPathOneApplyGivesWorkingReplication(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14, 15, 19)
	acctest.ReplicateThroughTwoAliases(acctest.NewLink(t))
}

func TestSubscriptionWithinOneServer(t *testing.T) {
	t.Parallel()
	server := pgtest.NewServer(t, pgtest.Options{})
	l := acctest.LinkBetween(t, server, server).Start().Settled()
	l.Destroy().OK()
	l.LeavesNothing()

	// This is what a forgotten provider alias does.
	l.ProviderAt(l.Publisher.Endpoint()).Apply().Fails("its own database", "provider")
	acctest.Equal(t, l.Publisher.Strings(acctest.LinkSlots), nil)
	acctest.Equal(t, l.Publisher.Strings("SELECT subname FROM pg_subscription"), nil)
}

// The server's own delay before it starts a worker again is longer than the gap between an apply and a plan.
func TestSubscriptionIsQuietWhileItsWorkerRestarts(t *testing.T) {
	t.Parallel()
	slow := pgtest.NewServer(t, pgtest.Options{Settings: map[string]string{"wal_retrieve_retry_interval": "5s"}})
	l := acctest.LinkBetween(t, pgtest.SharedPublisher(t), slow)
	l.Apply().Quiet()
	l.Settled().Set("binary = true").Apply().Quiet()
	l.Settled().Streams("t")
}

func TestSubscriptionWithValuesUnknownAtPlan(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	l := acctest.NewLink(t)
	later := func(publications string) {
		l.Write("later.tf", fmt.Sprintf(`resource "terraform_data" "v" {
		  input = { name = %q, conninfo = %q, publications = %s, on = true }
		}`, l.Name, acctest.LinkConnInfo(l.Publisher.Endpoint()), publications))
	}
	later(`["p"]`)
	l.Start("name = terraform_data.v.output.name", "conninfo = terraform_data.v.output.conninfo", "binary = terraform_data.v.output.on",
		"publications = terraform_data.v.output.publications", "enabled = terraform_data.v.output.on", "create_slot = terraform_data.v.output.on")
	later(`["p", "q"]`)
	l.Apply().Quiet().Plans(acctest.Changes{"terraform_data.v": tfcli.Update, acctest.LinkAddress: tfcli.Update})
	l.Streams("t", "u").Settled()
}
