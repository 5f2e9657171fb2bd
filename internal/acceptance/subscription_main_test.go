package acceptance

import (
	"fmt"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestMainPathOneApplyGivesWorkingReplication(t *testing.T) {
	t.Parallel()
	replicateThroughTwoAliases(newLink(t))
}

func replicateThroughTwoAliases(l *link) {
	const keyless = "CREATE TABLE log (id int, s text)"
	l.db.Exec(keyless)
	l.publisher.Exec(keyless + "; INSERT INTO log VALUES (1, 'first'); DROP PUBLICATION p, q")
	source := l.publisher.Endpoint()
	login := fmt.Sprintf("conninfo = %q\npassword_wo = %q\npassword_wo_version = 1", linkConnInfo(source), source.Password)
	if cli.Minor < 11 {
		login = fmt.Sprintf("conninfo = %q\nwaive = [\"subscription-password-in-state\"]", source.ConnInfo())
	}
	l.write("provider.tf", tfcli.ProviderBlock("postgresql", source, `alias = "source"`)+
		tfcli.ProviderBlock("postgresql", l.db.Endpoint(), `alias = "target"`))
	publishing := func(tables string) *fixture {
		return l.config(fmt.Sprintf(`
			resource "postgresql_replica_identity" "log" {
			  provider = postgresql.source
			  table    = "log"
			  mode     = "full"
			}
			resource "postgresql_publication" "p" {
			  provider = postgresql.source
			  name     = "feed"
			  tables   = [postgresql_replica_identity.log.table, %s]
			}
			resource "postgresql_subscription" "s" {
			  provider         = postgresql.target
			  name             = %q
			  publications     = [postgresql_publication.p.name]
			  refresh_triggers = { tables = join(",", postgresql_publication.p.tables) }
			  wait_for_sync    = true
			  %s
			}`, tables, l.name, login))
	}

	publishing(`"t"`).apply().quiet()
	equal(l.t, l.db.Strings("SELECT s FROM t UNION ALL SELECT s FROM log UNION ALL SELECT s FROM u"), []string{"first", "first"})
	l.settled().streams("t", "log")
	subscription := l.catalog("oid")

	publishing(`"t", "u"`).apply().plans(changes{"postgresql_publication.p": tfcli.Update, linkAddress: tfcli.Update})
	equal(l.t, l.db.Strings("SELECT s FROM u"), []string{"first"})
	l.settled().streams("t", "u", "log")
	equal(l.t, l.catalog("oid"), subscription)

	l.destroy().ok().warns("subscription-dropped", l.name)
	l.leavesNothing()
	equal(l.t, l.publisher.Strings("SELECT pubname FROM pg_publication"), nil)
}

func TestSubscriptionWithinOneServer(t *testing.T) {
	t.Parallel()
	server := pgtest.NewServer(t, pgtest.Options{})
	l := linkBetween(t, server, server).start().settled()
	l.destroy().ok()
	l.leavesNothing()

	// This is what a forgotten provider alias does.
	l.providerAt(l.publisher.Endpoint()).apply().fails("its own database", "provider", "pg_drop_replication_slot('"+l.name+"')")
	equal(t, l.publisher.Strings("SELECT subname FROM pg_subscription"), nil)
}

// The server's own delay before it starts a worker again is longer than the gap between an apply and a plan.
func TestSubscriptionIsQuietWhileItsWorkerRestarts(t *testing.T) {
	t.Parallel()
	slow := pgtest.NewServer(t, pgtest.Options{Settings: map[string]string{"wal_retrieve_retry_interval": "5s"}})
	l := linkBetween(t, pgtest.Shared(t), slow)
	l.apply().quiet()
	l.settled().set("binary = true").apply().quiet()
	l.settled().streams("t")
}

func TestSubscriptionWithValuesUnknownAtPlan(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	l := newLink(t)
	later := func(publications string) {
		l.write("later.tf", fmt.Sprintf(`resource "terraform_data" "v" {
		  input = { name = %q, conninfo = %q, publications = %s, on = true }
		}`, l.name, linkConnInfo(l.publisher.Endpoint()), publications))
	}
	later(`["p"]`)
	l.start("name = terraform_data.v.output.name", "conninfo = terraform_data.v.output.conninfo", "binary = terraform_data.v.output.on",
		"publications = terraform_data.v.output.publications", "enabled = terraform_data.v.output.on", "create_slot = terraform_data.v.output.on")
	later(`["p", "q"]`)
	l.apply().quiet().plans(changes{"terraform_data.v": tfcli.Update, linkAddress: tfcli.Update})
	l.streams("t", "u").settled()
}
