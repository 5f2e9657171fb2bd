package acceptance

import (
	"cmp"
	"fmt"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
)

const (
	consumerSchema = "CREATE TABLE t (id int PRIMARY KEY, s text); CREATE TABLE u (id int PRIMARY KEY, s text)"
	consumerInUse  = "publication-in-use"
	consumerOIDs   = "SELECT oid, pubname FROM pg_publication ORDER BY 1"
)

// consumerCuts holds, by resource name, each change that takes a name away from consumers.
var consumerCuts = []string{"renamed", "swapped", "forced", "moved"}

// consumedFeeds writes one publication for each of consumerCuts, as it is before the cut.
func consumedFeeds() string {
	cases := findingCases{}
	for _, name := range consumerCuts {
		cases[name] = findingCase{body: `tables = ["t"]`}
	}
	return cases.hcl()
}

// planCuts plans every cut. A reader, if there is one, must be named in an error for each.
func planCuts(f *fixture, elsewhere *pgtest.DB, reader ...string) {
	f.t.Helper()
	cases := findingCases{
		"renamed": {body: `name = "another"; tables = ["t"]`, warns: "publication-renamed", at: "name", says: []string{"renamed becomes another"}},
		"swapped": {body: "all_tables = true", warns: "publication-replaced", at: "all_tables", says: []string{"swap_in_place = true"}},
		"moved":   {body: `tables = ["t"]; database = "` + elsewhere.Name + `"`, warns: "publication-replaced", at: "database"},
		// Unless it fails, Terraform shows no warning from the only call that tells the provider of -replace.
		"forced": {body: `tables = ["t"]`},
	}
	for name, c := range cases {
		if len(reader) > 0 {
			c.refuses, c.says = consumerInUse, append(append(c.says, reader...), consumerInUse+":"+name)
			c.warns = cmp.Or(c.warns, "publication-replaced")
			cases[name] = c
		}
	}
	cases.judge(f.config(cases.hcl()).plan("-replace=postgresql_publication.forced"))
}

func TestConsumersOfEveryKindAgainstEveryCut(t *testing.T) {
	t.Parallel()
	f := newFixture(t, consumerSchema, "CREATE PUBLICATION theirs FOR TABLE u")
	elsewhere := f.db.Server.NewDB(t, consumerSchema)
	f.config(consumedFeeds()).apply().quiet()

	// None of these can read the publications.
	f.db.Exec("SELECT pg_create_logical_replication_slot($1, 'test_decoding')", pgtest.UniqueName("slot"))
	f.db.Server.NewDB(t).Exec("SELECT pg_create_logical_replication_slot($1, 'pgoutput')", pgtest.UniqueName("slot"))
	stranger := f.db.Subscribe("theirs")
	onlySlots(f.db, 1)
	planCuts(f, elsewhere)

	blind := f.db.NewRole("")
	f.providerAt(blind).config(consumedFeeds()).plan("-replace=postgresql_publication.forced").
		refuses(consumerInUse, "slot "+stranger.Subscription, "pg_read_all_stats")
	f.db.Exec("GRANT pg_read_all_stats TO " + blind.User)
	f.plan("-replace=postgresql_publication.forced").ok()
	f.provider()

	reader := f.db.Subscribe(consumerCuts...)
	onlySlots(f.db, 2)
	planCuts(f, elsewhere, "slot "+reader.Subscription, "from 127.0.0.1", "is streaming forced, moved, renamed, swapped")
	reader.Disable()
	planCuts(f, elsewhere, "slot "+reader.Subscription+" is idle")
}

// onlySlots waits for the slots of the first copy to go, which would count as consumers.
func onlySlots(db *pgtest.DB, count int) {
	db.WaitFor("SELECT count(*) FROM pg_replication_slots WHERE database = current_database() AND plugin = 'pgoutput'", fmt.Sprint(count))
}

func TestConsumerWithALostSlotDoesNotCount(t *testing.T) {
	t.Parallel()
	server := pgtest.NewServer(t, pgtest.Options{Settings: map[string]string{"max_slot_wal_keep_size": "0"}})
	f := fixtureOn(t, server.NewDB(t, consumerSchema))
	f.config(consumedFeeds()).apply().quiet()
	f.db.Exec("SELECT pg_create_logical_replication_slot('behind', 'pgoutput')")
	pgtest.Eventually(t, "the slot to be lost", func() bool {
		f.db.Exec("SELECT pg_switch_wal(); CHECKPOINT")
		return f.db.Value("SELECT wal_status FROM pg_replication_slots") == "lost"
	})
	planCuts(f, server.NewDB(t, consumerSchema))
	f.config("").apply().ok().warns("publication-dropped", "no replication slot is known")
	equal(t, f.db.Dump(), "")
}

// Every cut is planned while nothing reads, so only the apply can see the consumer.
func TestConsumerIsJudgedAtApply(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	f := newFixture(t, consumerSchema)
	const listed = `tables = ["t"]`
	f.config(findingCases{"renamed": {body: listed}, "swapped": {body: listed}, "tainted": {body: listed}, "dropped": {body: listed}}.hcl()).apply().quiet()
	before := f.db.Strings(consumerOIDs)
	f.run("taint", "postgresql_publication.tainted").ok()
	cuts := findingCases{"renamed": {body: `name = "another"; ` + listed}, "swapped": {body: "all_tables = true"}, "tainted": {body: listed}}
	f.config(cuts.hcl()).plan("-out=saved").ok().lacks(consumerInUse)

	subscriber := f.db.Subscribe("renamed", "swapped", "tainted", "dropped")
	refused := f.apply("saved").refuses(consumerInUse, `Publication "dropped"`, "add to the provider block", consumerInUse+":dropped")
	for name := range cuts {
		refused.refuses(consumerInUse, `Publication "`+name+`"`, "slot "+subscriber.Subscription)
	}
	equal(t, f.db.Strings(consumerOIDs), before)
	f.db.Exec("INSERT INTO t VALUES (1)")
	subscriber.WaitFor("SELECT id FROM t", "1")

	f.plan().warns("publication-replaced", `Publication "tainted"`, "slot "+subscriber.Subscription, "terraform untaint").
		warns("publication-dropped", "may be read by slot", subscriber.Subscription)

	// A replacement goes by the new configuration's waiver, which is not in the state yet.
	for name, c := range cuts {
		cuts[name] = findingCase{body: c.body + `; waive = ["` + consumerInUse + ":" + name + `"]`}
	}
	f.provider(`waive = ["` + consumerInUse + `:dropped"]`).config(cuts.hcl()).apply().ok()
	equal(t, f.db.Strings("SELECT pubname, puballtables FROM pg_publication ORDER BY 1"), []string{"another|f", "swapped|t", "tainted|f"})
}

func TestConsumerMayLeaveDuringTheDestroy(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	f := newFixture(t, consumerSchema)
	f.config(feedHCL("p", `tables = ["t"]`)).apply().quiet()
	slot := pgtest.UniqueName("slot")
	f.db.Exec("SELECT pg_create_logical_replication_slot($1, 'pgoutput')", slot)

	destroy := f.startApply("-destroy")
	// The provider rolls back each time that it finds the slot.
	f.db.WaitFor("SELECT count(*) > 0 FROM pg_stat_activity WHERE datname = current_database() AND query = 'ROLLBACK'", "t")
	f.db.Exec("SELECT pg_drop_replication_slot($1)", slot)
	f.outcome(destroy.Wait()).ok().warns("publication-dropped", slot)
	equal(t, f.db.Dump(), "")
}

func TestConsumersNeedARefreshAndOneColumnList(t *testing.T) {
	t.Parallel()
	needsPostgreSQL(t, 15)
	f := newFixture(t, consumerSchema, "CREATE TABLE k (id int PRIMARY KEY); CREATE PUBLICATION theirs FOR TABLE t; CREATE PUBLICATION hiding FOR TABLE u (id)")
	const conflict, refresh, listed = "column-list-conflict", "subscriber-refresh-needed", `tables = ["t"]`
	cases := findingCases{
		"narrowed":     {body: listed + `; column_lists = { t = ["id"] }`, refuses: conflict, at: "column_lists", says: []string{"public.t would send (id) here", `"theirs"`}},
		"every_column": {body: listed + `; column_lists = { t = ["id", "s"] }`},
		"widened":      {body: `tables = ["t", "u"]`, refuses: conflict, warns: refresh, says: []string{`(id) in publication "hiding"`}},
		"agreeing":     {body: `tables = ["t", "u"]; column_lists = { u = ["id"] }`, warns: refresh, at: "tables", says: []string{"public.u is added", "REFRESH PUBLICATION"}},
		"filtered":     {body: listed + `; row_filters = { t = "id > 0" }`},
		"emptied":      {},
		"unread":       {body: `tables = ["t", "k"]; column_lists = { t = ["id"] }`},
	}
	before, read := findingCases{}, []string{"theirs", "hiding"}
	for name := range cases {
		if before[name] = (findingCase{body: listed}); name != "unread" {
			read = append(read, name)
		}
	}
	f.config(before.hcl()).apply().quiet()
	subscriber := f.db.Subscribe(read...)
	onlySlots(f.db, 1)
	cases.judge(f.config(cases.hcl()).plan())

	// What the plan let through must not stop the subscriber.
	cases["narrowed"], cases["widened"] = before["narrowed"], before["widened"]
	f.config(cases.hcl()).apply().ok()
	f.db.Exec("INSERT INTO t VALUES (1, 'a'); INSERT INTO u VALUES (1, 'a')")
	subscriber.WaitFor("SELECT * FROM t UNION ALL SELECT * FROM u", "1|a", "1|NULL")
}

func TestSendingAPartitionUnderAnotherNameNeedsTheWaiver(t *testing.T) {
	t.Parallel()
	f := newFixture(t, consumerSchema,
		"CREATE TABLE ev (id int PRIMARY KEY) PARTITION BY RANGE (id); CREATE TABLE ev1 PARTITION OF ev FOR VALUES FROM (0) TO (100)")
	feed := func(name, tables, more string) string {
		return fmt.Sprintf("resource \"postgresql_publication\" %[1]q {\nname = %[1]q\ntables = %s\n%s\n}\n", name, tables, more)
	}
	const viaRoot = "publish_via_partition_root = true\n"
	f.config(feed("events", `["ev", "t"]`, "") + feed("plain", `["u"]`, "")).apply().quiet()
	subscriber := f.db.Subscribe("events", "plain")

	plain := feed("plain", `["u"]`, viaRoot)
	f.config(feed("events", `["ev", "t"]`, "") + plain).apply().quiet()
	before := f.db.Dump()
	f.config(feed("events", `["ev", "t"]`, viaRoot)+plain).apply().
		refuses(consumerInUse, "changes to public.ev1 would go out as public.ev instead of public.ev1", "slot "+subscriber.Subscription)
	equal(t, f.db.Dump(), before)

	// The loss that the error foretells is real: a later row arrives, and the partition's never does.
	f.config(feed("events", `["ev", "t"]`, viaRoot+`waive = ["publication-in-use:events"]`) + plain).apply().ok()
	f.db.Exec("INSERT INTO ev VALUES (1)")
	f.db.Exec("INSERT INTO t VALUES (1)")
	subscriber.WaitSame("SELECT id FROM t")
	equal(t, subscriber.Value("SELECT count(*) FROM ev"), "0")
}
