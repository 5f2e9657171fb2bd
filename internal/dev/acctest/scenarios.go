package acctest

import (
	"fmt"

	"terraform-provider-postgresql/internal/dev/tfcli"
)

// RunMainJob publishes a table without a key, and sees an UPDATE reach a subscriber.
func (f *Fixture) RunMainJob() {
	f.T.Helper()
	f.DB.Exec("CREATE TABLE orders AS SELECT 1 AS id, 'new' AS status")
	f.init().OK().Says(tfcli.Source + " v" + tfcli.Version)
	f.Converge(`
		resource "postgresql_replica_identity" "orders" {
			table = "public.orders"
			mode  = "full"
		}
		resource "postgresql_publication" "orders" {
			name   = "orders_feed"
			tables = [postgresql_replica_identity.orders.table]
		}`)
	subscriber := f.DB.Subscribe("orders_feed")
	f.DB.Exec("UPDATE orders SET status = 'paid'")
	subscriber.WaitFor("TABLE orders", "1|paid")
}

// ReplicateThroughTwoAliases manages both sides of the link in one module: it creates, adds a table and destroys.
func ReplicateThroughTwoAliases(l *Link) {
	const keyless = "CREATE TABLE log (id int, s text)"
	l.DB.Exec(keyless)
	l.Publisher.Exec(keyless + "; INSERT INTO log VALUES (1, 'first'); DROP PUBLICATION p, q")
	source := l.Publisher.Endpoint()
	login := fmt.Sprintf("conninfo = %q\npassword_wo = %q\npassword_wo_version = 1", LinkConnInfo(source), source.Password)
	if CLI.Minor < 11 {
		login = fmt.Sprintf("conninfo = %q\nwaive = [\"subscription-password-in-state\"]", source.ConnInfo())
	}
	l.Write("provider.tf", tfcli.ProviderBlock("postgresql", source, `alias = "source"`)+
		tfcli.ProviderBlock("postgresql", l.DB.Endpoint(), `alias = "target"`))
	publishing := func(tables string) *Fixture {
		return l.Config(fmt.Sprintf(`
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
			}`, tables, l.Name, login))
	}

	publishing(`"t"`).Apply().Quiet()
	Equal(l.T, l.DB.Strings("SELECT s FROM t UNION ALL SELECT s FROM log UNION ALL SELECT s FROM u"), []string{"first", "first"})
	l.Settled().Streams("t", "log")
	subscription := l.Catalog("oid")

	publishing(`"t", "u"`).Apply().Plans(Changes{"postgresql_publication.p": tfcli.Update, LinkAddress: tfcli.Update})
	Equal(l.T, l.DB.Strings("SELECT s FROM u"), []string{"first"})
	l.Settled().Streams("t", "u", "log")
	Equal(l.T, l.Catalog("oid"), subscription)

	l.Destroy().OK().Warns("subscription-dropped", l.Name)
	l.LeavesNothing()
	Equal(l.T, l.Publisher.Strings("SELECT pubname FROM pg_publication"), nil)
}
