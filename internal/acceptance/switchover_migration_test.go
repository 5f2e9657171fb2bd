package acceptance

import (
	"fmt"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestSwitchoverGoesBackAfterMigrations(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 15)
	t.Parallel()
	p := acctest.NewPair(t, partitionedEvents, "CREATE TABLE loose (id int PRIMARY KEY); CREATE TABLE named (id int PRIMARY KEY)",
		"CREATE TABLE parent (id int); CREATE TABLE child (PRIMARY KEY (id)) INHERITS (parent)")
	p.Publisher.Exec("DROP PUBLICATION p; CREATE PUBLICATION p FOR TABLE t, u (id, s), events, loose, named, child WITH (publish_via_partition_root)")
	p.Want(onSubscriber).Apply().OK().Warns(leavesBehind, "public.parent is a table that is not subscribed")
	p.Switchover(`waive = ["switchover-leaves-behind"]`)

	p.OnBoth("ALTER TABLE u ADD note text; ALTER TABLE events ATTACH PARTITION loose FOR VALUES FROM (100) TO (200); CREATE TABLE keyless (id int)")
	p.DB.Exec("UPDATE u SET note = 'paid'; INSERT INTO events VALUES (100); ALTER TABLE keyless REPLICA IDENTITY FULL")
	p.Publisher.Exec("ALTER TABLE named RENAME TO renamed; ALTER PUBLICATION p ADD TABLE keyless")
	p.Want(onPublisher).Apply().Refuses(notReady, "public.named is on the subscriber, and the publisher lacks it").Lacks("changes-missed")
	p.DB.Exec("ALTER TABLE named RENAME TO renamed; INSERT INTO renamed VALUES (7)")
	p.Apply().Refuses("unidentified-published-table", "would go back to a publisher that blocks writes", "public.keyless")

	// Taking out the commit that switched removes reverse_conninfo too.
	p.Publisher.Exec("ALTER TABLE keyless REPLICA IDENTITY FULL")
	p.Switchover("reverse_conninfo").Apply().OK().Lacks("changes-missed")
	acctest.Equal(t, p.Publisher.Value("SELECT note, e.id, r.id FROM u, events e, renamed r"), "paid|100|7")
	p.HasPrimary(onPublisher).Publisher.Exec("DELETE FROM keyless")
}

func TestFormerPrimaryNeverWritesToTheNewOne(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	t.Parallel()
	p := acctest.NewPair(t)
	p.SwitchTo(onSubscriber)
	// A slot's own resource would make it again like this.
	p.Publisher.Exec("SELECT pg_create_logical_replication_slot($1, 'pgoutput')", p.Name)
	p.Remove("switchover.tf").Apply().OK()
	acctest.Equal(t, p.Publisher.Strings(acctest.LinkSlots), nil)
	p.Apply().Refuses(held, "cannot run again")

	// The same module for a new server must not open the retired one.
	again := acctest.FixtureOn(t, databaseNamed(t, p.DB.Name)).Write("switchover.tf", p.Switchover().Want(onPublisher).Read("switchover.tf")).Config(p.Read("main.tf"))
	again.Provider(acctest.PasswordsWaived, "publishers = { source = "+acctest.PublisherHCL(p.Publisher.Endpoint())+" }")
	again.Apply().Refuses(incomplete, "would open a former primary")
	acctest.Fenced(t, p.Publisher, "DELETE FROM t")

	again.Write("switchover.tf", p.Want(onSubscriber).Switchover("reverse_conninfo", `waive = ["switchover-incomplete"]`).Read("switchover.tf")).Apply().OK()
	again.DB.Exec(fmt.Sprintf("ALTER SUBSCRIPTION %[1]s SET (slot_name = NONE); DROP SUBSCRIPTION %[1]s", p.Name))
	again.Apply().Refuses(held, "would write the former primary's rows").Lacks("subscription-copy-into-filled-table")
	acctest.Equal(t, again.DB.Strings(acctest.LinkCatalog("subname")), nil)
}

func databaseNamed(t *testing.T, name string) *pgtest.DB {
	t.Helper()
	database, err := pgtest.NewServer(t, pgtest.Options{}).CreateDatabase(name, acctest.LinkTables)
	acctest.Must(t, err)
	return database.For(t)
}

func TestSwitchoverWithAnUnknownConninfo(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	t.Parallel()
	p := acctest.NewPair(t)
	source := func(trigger int) {
		p.Write("source.tf", fmt.Sprintf("resource \"terraform_data\" \"c\" {\ninput = %s\ntriggers_replace = %d\n}", tfcli.Quote(p.DB.Endpoint().ConnInfo()), trigger))
	}
	p.Publisher.Exec("DROP PUBLICATION p; CREATE PUBLICATION p FOR TABLE t; CREATE PUBLICATION q FOR TABLE u")
	source(1)
	p.Switchover("reverse_conninfo = terraform_data.c.output").Apply().OK()
	source(2)
	p.Set(`publications = ["p", "q"]`).Apply().OK()
	acctest.Fenced(t, p.DB, "DELETE FROM u")
	p.Settled()
}
