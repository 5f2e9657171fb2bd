package acceptance

import (
	"runtime"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// faultyChanges lead each from the one before. The text is that of the statement that makes the change.
var faultyChanges = []struct{ statement, config string }{
	{"CREATE PUBLICATION", feedConfig},
	{"RENAME TO", strings.NewReplacer(`= "feed"`, `= "renamed"`, `["t"]`, `["t", "u"]`).Replace(feedConfig)},
	{"DROP PUBLICATION", ""},
	{"REPLICA IDENTITY FULL", feedIdentity},
	{"REPLICA IDENTITY DEFAULT", ""},
}

const secondFeedTable = "CREATE TABLE u (id int PRIMARY KEY)"

// holdDDL makes every ALTER and CREATE wait, once it has done its work, for the session that it returns to close.
func holdDDL(db *pgtest.DB) *pgtest.Conn {
	db.Exec(`CREATE OR REPLACE FUNCTION hold() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); END';
		DROP EVENT TRIGGER IF EXISTS hold; CREATE EVENT TRIGGER hold ON ddl_command_end EXECUTE FUNCTION hold()`)
	holder := db.Conn()
	holder.Exec("SELECT pg_advisory_lock(1)")
	return holder
}

func TestFaultAroundTheCommit(t *testing.T) {
	versionIndependent(t)
	t.Parallel()
	f := newFixture(t, feedTable, secondFeedTable)
	relay := pgtest.NewRelay(t, f.db.Endpoint(), 0)
	f.providerAt(relay.Endpoint, `lock_timeout = "1h"`)
	// Reads commit too, so the cut is armed only once the change itself is under way.
	applyAndCut := func(cut func(string) func() bool) result {
		holder, apply := holdDDL(f.db), f.startApply()
		f.db.WaitFor(providerWaits, "1")
		fired := cut(pgtest.Commit)
		holder.Close()
		r := f.outcome(apply.Wait())
		return r.require(fired(), "a cut")
	}
	for _, change := range faultyChanges {
		before := f.config(change.config).db.Dump()
		relay.CutAfter(change.statement)
		f.apply().fails("connection was lost", "rolls back")
		applyAndCut(relay.CutBefore).fails("lost before the commit")
		equal(t, f.db.Dump(), before)

		applyAndCut(relay.CutAfter).ok().require(f.db.Dump() != before, "%s to be committed", change.statement)
		f.plan("-refresh=false").empty()
	}
	equal(t, f.db.Dump(), "")
}

func TestFaultKillsSomethingMidApply(t *testing.T) {
	versionIndependent(t)
	t.Parallel()
	for name, kill := range map[string]func(*fixture, *tfcli.Process){
		"backend": func(f *fixture, apply *tfcli.Process) {
			f.db.Exec("SELECT pg_terminate_backend(pid) " + providerBackends)
			f.outcome(apply.Wait()).fails("connection was lost", "57P01")
		},
		"server": func(f *fixture, apply *tfcli.Process) {
			must(f.t, f.db.Server.Restart())
			f.outcome(apply.Wait()).fails("connection was lost")
		},
		"terraform": func(f *fixture, apply *tfcli.Process) {
			apply.Kill()
			if runtime.GOOS == "linux" {
				// The backend leaves the lock queue, although the lock is still held.
				f.db.WaitFor(providerWaits, "0")
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := pgtest.Shared(t)
			if name == "server" {
				server = pgtest.NewServer(t, pgtest.Options{})
			}
			f := fixtureOn(t, server.NewDB(t, feedTable, secondFeedTable)).provider(`lock_timeout = "1h"`)
			f.config(feedConfig).apply().quiet()
			before, holder := f.db.Dump(), f.db.Conn()
			// The rename is done by the time the provider waits for this.
			holder.Exec("BEGIN; LOCK u IN SHARE MODE")
			apply := f.config(faultyChanges[1].config).startApply()
			f.db.WaitFor(providerWaits, "1")
			kill(f, apply)
			holder.Close()
			f.db.WaitFor("SELECT count(*) "+providerBackends, "0")
			equal(t, f.db.Dump(), before)

			f.apply().plans(changes{feedAddress: tfcli.Update})
			equal(t, f.db.Strings("SELECT pubname, tablename FROM pg_publication_tables ORDER BY 2"), []string{"renamed|t", "renamed|u"})
		})
	}
}

// A commit that waits for a synchronous standby is made, but not yet answered.
func TestFaultAfterTheCommitSaysWhatToImport(t *testing.T) {
	versionIndependent(t)
	t.Parallel()
	server := pgtest.NewServer(t, pgtest.Options{Settings: map[string]string{"synchronous_standby_names": "absent", "synchronous_commit": "local"}})
	f := fixtureOn(t, server.NewDB(t, feedTable, secondFeedTable))
	role := f.db.NewRole("SUPERUSER")
	f.db.Exec("ALTER ROLE " + role.User + " SET synchronous_commit = on")
	committing := func(config string) *tfcli.Process {
		apply := f.providerAt(role).config(config).startApply()
		f.db.WaitFor("SELECT count(*) "+providerBackends+" AND wait_event = 'SyncRep'", "1")
		return apply
	}

	apply := committing(feedConfig)
	must(t, server.Restart())
	f.outcome(apply.Wait()).quiet()
	f.plan().empty()

	committing(faultyChanges[1].config).Kill()
	f.db.Exec("SELECT pg_terminate_backend(pid, 60000) " + providerBackends)
	id := f.db.Name + ".renamed"
	f.provider().apply().fails("already exists", "terraform import postgresql_publication.NAME '"+id+"'")
	f.run("import", feedAddress, id).ok()
	f.plan().empty()
}

func TestFaultOnAStandbySaysToUseThePrimary(t *testing.T) {
	versionIndependent(t)
	t.Parallel()
	standby := pgtest.NewServer(t, pgtest.Options{}).NewDB(t, feedTable).Standby()
	fixtureOn(t, standby).config(feedConfig).apply().fails("25006", "needs the primary")
}
