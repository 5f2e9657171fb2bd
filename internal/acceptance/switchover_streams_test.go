package acceptance

import (
	"fmt"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestSwitchoverRefusesATriggerThatWouldDoubleRows(t *testing.T) {
	pgtest.Long(t)
	pgtest.AlsoOn(t, 14)
	t.Parallel()
	// A worker applies no rule and fires no statement trigger for a row, so those two are no hazard. Nor is a trigger that writes nothing.
	p := acctest.NewPair(t, twoMonths, `CREATE TABLE audit (what text); ALTER TABLE audit REPLICA IDENTITY FULL;
CREATE FUNCTION record(text) RETURNS void LANGUAGE sql AS 'INSERT INTO public.audit VALUES ($1)';
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM public.record(TG_NAME::text); RETURN NULL; END';
CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_notify(TG_NAME, TG_OP); RETURN NULL; END';
CREATE TRIGGER telling AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION tell(); ALTER TABLE t ENABLE ALWAYS TRIGGER telling;
CREATE TRIGGER always AFTER INSERT ON days FOR EACH ROW EXECUTE FUNCTION note(); ALTER TABLE days ENABLE ALWAYS TRIGGER always;
CREATE TRIGGER replica AFTER TRUNCATE ON u EXECUTE FUNCTION note(); ALTER TABLE u ENABLE REPLICA TRIGGER replica;
CREATE TRIGGER statement AFTER UPDATE ON u EXECUTE FUNCTION note(); ALTER TABLE u ENABLE ALWAYS TRIGGER statement;
CREATE RULE rule AS ON UPDATE TO u DO ALSO INSERT INTO audit VALUES ('rule'); ALTER TABLE u ENABLE ALWAYS RULE rule`)
	p.Apply().OK()
	refusal := p.Want(onSubscriber).Apply().
		Refuses(notReady, "public.days has the ENABLE ALWAYS trigger always on the publisher", "public.u has the ENABLE REPLICA trigger replica").Omits("days_old", "trigger statement", "telling")
	p.OnBoth(acctest.OfferedCode(refusal.Findings(notReady)[0])[0])
	p.SwitchTo(onSubscriber)

	p.DB.Exec("INSERT INTO days VALUES (1); UPDATE u SET s = 'again'; TRUNCATE u")
	p.HasPrimary(onSubscriber)
	for _, side := range []*pgtest.DB{p.DB, p.Publisher} {
		acctest.Equal(t, side.Strings("SELECT what FROM audit ORDER BY 1"), []string{"always", "rule", "statement"})
	}
}

func TestSwitchoverRefusesToSplitThePrimary(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	t.Parallel()
	p := acctest.NewPair(t)
	p.Publisher.Exec("DROP PUBLICATION p; CREATE PUBLICATION p FOR TABLE t; CREATE PUBLICATION q FOR TABLE u")
	const waiveSlots = `waive = ["switchover-leaves-behind"]`
	second := func(switchover string) {
		p.Write("second.tf", fmt.Sprintf(`resource "postgresql_subscription" "second" {
			name          = "second"
			publications  = ["q"]
			conninfo      = %s
			wait_for_sync = true
		}
		%s`, tfcli.Quote(p.Publisher.Endpoint().ConnInfo()), switchover))
	}
	secondSwitchover := func(waive string) string {
		return fmt.Sprintf("resource \"postgresql_switchover\" \"second\" {\nsubscription = postgresql_subscription.second.name\npublisher = \"source\"\nprimary = \"subscriber\"\n%s\n}", waive)
	}
	second("")
	p.Switchover(waiveSlots).Apply().OK()
	p.Want(onSubscriber).Apply().Refuses(notReady, "subscription second also runs from the publisher to the subscriber, so the writes to public.u would stay on the publisher")
	second(secondSwitchover(waiveSlots))
	p.Apply().Refuses(notReady, "subscription second also runs").Refuses(notReady, "subscription "+p.Name+" also runs")
	p.HasPrimary(onPublisher).Streams("u")

	// Once both have moved under a waiver, neither goes back alone.
	const waiveAll = `waive = ["switchover-leaves-behind", "switchover-not-ready"]`
	second(secondSwitchover(waiveAll))
	p.Switchover(waiveAll).Apply("-parallelism=1").OK()
	p.Switchover(waiveSlots).Want(onPublisher).Apply().Refuses(notReady, "keeps the writes to public.u on the subscriber")
	p.HasPrimary(onSubscriber).DB.Exec("DELETE FROM u")
}

func TestSwitchoverSaysThatTheWayBackGoes(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	t.Parallel()
	p := acctest.NewPair(t).SwitchTo(onSubscriber)
	p.Switchover("reverse_conninfo").Plan().Plans(switchoverUpdate).Warns(removed, "will lose its way back", "the reverse stream will be dropped")
	p.Apply().OK()
	acctest.Equal(t, p.DB.Strings(acctest.LinkSlots), nil)
	p.Settled()
}

func TestSwitchoverIsQuietWhileATableIsTakenOn(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	t.Parallel()
	p := acctest.NewPair(t)
	newTable := func(name string) {
		p.OnBoth("CREATE TABLE " + name + " (id int PRIMARY KEY, s text)")
		p.Publisher.Exec("INSERT INTO " + name + " VALUES (1)")
	}
	publish := func(tables string) {
		p.Write("publication.tf", tfcli.ProviderBlock("postgresql", p.Publisher.Endpoint(), `alias = "old"`)+`
		resource "postgresql_publication" "listed" {
			provider = postgresql.old
			name     = "listed"
			tables   = [`+tables+`]
			waive    = ["subscriber-refresh-needed"]
		}`)
	}
	p.Apply().Quiet()
	newTable("v")
	p.Apply().Quiet()
	newTable("w")
	p.Set("wait_for_sync").Apply().Quiet()
	p.Streams("v", "w")

	publish(`"t", "u", "v", "w"`)
	p.Set("publications = [postgresql_publication.listed.name]", `refresh_triggers = { tables = join(",", postgresql_publication.listed.tables) }`).Apply().OK().Lacks(notReady)
	newTable("x")
	publish(`"t", "u", "v", "w", "x"`)
	p.Apply().Quiet()
	p.Streams("x")

	newTable("y")
	publish(`"t", "u", "v", "w", "x", "y"`)
	p.Set("wait_for_sync = true")
	p.SwitchTo(onSubscriber).Matches("y")

	// The reverse stream takes a table on as quietly.
	p.OnBoth("CREATE TABLE z (id int PRIMARY KEY, s text)")
	p.DB.Exec("INSERT INTO z VALUES (1)")
	publish(`"t", "u", "v", "w", "x", "y", "z"`)
	p.Apply().Lacks(notReady)
	p.Apply().Quiet()
	p.Publisher.WaitFor("SELECT id FROM z", "1")
}
