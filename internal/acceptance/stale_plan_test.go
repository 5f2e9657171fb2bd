package acceptance

import (
	"slices"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

const stalePlan = "stale-plan"

func TestMainPathSavedPlanUndoesNothing(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, acctest.LeavesSchema).Config(acctest.FeedConfig)
	f.Apply().Quiet()
	f.Config(acctest.FeedWith(`comment = "c"`)).Plan("-out=saved").Quiet()
	f.DB.Exec("ALTER PUBLICATION feed SET TABLE t (id) WHERE (id > 0), u")
	byHand := f.DB.Dump()

	f.Apply("saved").Refuses(stalePlan, "public.u has been added", "row filter (id > 0)", "now sends (id)", "nothing was changed")
	acctest.Equal(t, f.DB.Dump(), byHand)

	// A new plan shows the drift, and so may undo it.
	f.Apply().OK().Lacks(stalePlan).Warns(sendsMore, "starts sending the column v")
	acctest.Equal(t, f.DB.Strings("SELECT prrelid::regclass, prqual, prattrs FROM pg_publication_rel"), []string{"t|NULL|NULL"})
}

func TestStalePlanOfEveryPartOfAPublication(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	const listed, filtered, comment = `tables = ["t"]`, `tables = ["t"]; row_filters = { t = "id > 1" }`, `; comment = "planned"`
	f := acctest.NewFixture(t, acctest.LeavesSchema, "CREATE SCHEMA s")
	role := f.DB.NewRole("").User
	// stale is "" where the apply must go through. NAME stands for the publication.
	cases := map[string]struct{ before, after, byHand, stale string }{
		"table_out":  {listed, listed + comment, "ALTER PUBLICATION NAME DROP TABLE t", "public.t has been taken out"},
		"filter":     {filtered, filtered + comment, "ALTER PUBLICATION NAME SET TABLE t WHERE (id > 2)", "row filter (id > 2)"},
		"unfiltered": {filtered, filtered + comment, "ALTER PUBLICATION NAME SET TABLE t", "no row filter"},
		"schema":     {listed, listed + comment, "ALTER PUBLICATION NAME ADD TABLES IN SCHEMA s", "s has been added to schemas"},
		"option":     {listed, listed + comment, "ALTER PUBLICATION NAME SET (publish = 'insert')", `to "insert"`},
		"comment":    {listed, listed + comment, "COMMENT ON PUBLICATION NAME IS 'theirs'", `to "theirs"`},
		"owner":      {listed + `; owner = "postgres"`, listed + `; owner = "postgres"` + comment, "ALTER PUBLICATION NAME OWNER TO " + role, role},
		"dropped":    {listed, listed + comment, "DROP PUBLICATION NAME", "dropped or renamed"},
		"swapped":    {listed, listed + comment, "DROP PUBLICATION NAME; CREATE PUBLICATION NAME FOR ALL TABLES", "now for all tables"},
		"replaced":   {listed, "all_tables = true", "ALTER PUBLICATION NAME SET (publish = 'insert')", `to "insert"`},
		"relabelled": {listed, "", "ALTER PUBLICATION NAME SET TABLE t WHERE (id > 2)", "row filter (id > 2)"},
		"destroyed":  {listed, "", "ALTER PUBLICATION NAME ADD TABLE u", "public.u has been added"},

		"same_change":     {listed, `tables = ["t", "u"]` + comment, "ALTER PUBLICATION NAME ADD TABLE u", ""},
		"respelled":       {filtered, `tables = ["t"]; row_filters = { t = "id > 5" }; waive = ["publication-sends-more"]` + comment, "ALTER PUBLICATION NAME SET TABLE t WHERE (id > 0 + 1)", ""},
		"unmanaged_owner": {listed, listed + comment, "ALTER PUBLICATION NAME OWNER TO " + role, ""},
		"leaving_anyway":  {`tables = ["t", "u"]`, listed + comment, "ALTER PUBLICATION NAME SET TABLE t, u WHERE (id > 0)", ""},
		"waived":          {listed, listed + comment + `; waive = ["stale-plan"]`, "ALTER PUBLICATION NAME ADD TABLE u", ""},
	}
	var before, after strings.Builder
	for name, c := range cases {
		before.WriteString(acctest.FeedHCL("p_"+name, c.before))
		if name == "relabelled" {
			after.WriteString(acctest.FeedHCL("new_label", `name = "p_relabelled"; `+listed))
		}
		if c.after != "" {
			after.WriteString(acctest.FeedHCL("p_"+name, c.after))
		}
	}
	f.Config(before.String()).Apply().Quiet()
	f.Config(after.String()).Plan("-out=saved").OK().Lacks(stalePlan)
	for name, c := range cases {
		f.DB.Exec(strings.ReplaceAll(c.byHand, "NAME", "p_"+name))
	}
	dumpOf := func(name string) []string {
		return slices.DeleteFunc(strings.Split(f.DB.Dump(), "\n"), func(line string) bool { return !slices.Contains(strings.Fields(line), "p_"+name) })
	}
	byHand := map[string][]string{}
	for name := range cases {
		byHand[name] = dumpOf(name)
	}

	// The old label's publication is not dropped, so the new label finds its name in use.
	applied := f.Apply("saved").Refuses(nameTaken, "p_relabelled")
	for name, c := range cases {
		if c.stale != "" {
			applied.Refuses(stalePlan, `"p_`+name+`"`, c.stale)
			acctest.Equal(t, dumpOf(name), byHand[name])
		}
	}
	for name, c := range cases {
		if c.stale == "" {
			applied.QuietAbout("p_" + name)
			acctest.Equal(t, f.DB.Value("SELECT obj_description(oid) FROM pg_publication WHERE pubname = $1", "p_"+name), "planned")
		}
	}
}

func TestStalePlanWithoutARefreshIsSaidInThePlan(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	f := acctest.NewFixture(t, acctest.LeavesSchema).Config(acctest.FeedConfig)
	f.Apply().Quiet()
	f.DB.Exec("ALTER PUBLICATION feed ADD TABLE u")
	f.Plan("-refresh=false").Empty().Warns(stalePlan, "public.u")
	f.Config(acctest.FeedWith(`comment = "c"`)).Apply("-refresh=false").Refuses(stalePlan, "public.u", "-refresh=false")
	acctest.Equal(t, f.DB.Value("SELECT count(*) FROM pg_publication_rel"), "2")
}

func TestStalePlanUnderSettingsThatAreNeverKnown(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	f := acctest.NewFixture(t, acctest.LeavesSchema).Provider("host = local.later.host")
	host := "host = " + tfcli.Quote(f.DB.Endpoint().Host)
	f.Config(acctest.LaterHCL(0, host) + acctest.FeedConfig).Apply().Quiet()
	f.DB.Exec("ALTER PUBLICATION feed ADD TABLE u")
	f.Config(acctest.LaterHCL(1, host)+acctest.FeedWith(`comment = "c"`)).Apply().Refuses(stalePlan, "public.u", "terraform apply -refresh-only")
	f.Config(acctest.LaterHCL(2, host) + acctest.FeedWith(`comment = "c"`)).Apply("-refresh-only").OK()
	f.Apply().Quiet()
	acctest.Equal(t, f.DB.Strings("SELECT prrelid::regclass FROM pg_publication_rel"), []string{"t"})
}

func TestStalePlanOfAnIdentity(t *testing.T) {
	t.Parallel()
	f := acctest.NewFixture(t, acctest.LeavesSchema, "CREATE TABLE grown (id int) PARTITION BY LIST (id); CREATE TABLE grown1 PARTITION OF grown FOR VALUES IN (1)")
	changed := func(mode string) string {
		return acctest.IdentityHCL("t", "t", mode) + acctest.IdentityHCL("ev", "ev", mode) + acctest.IdentityHCL("grown", "grown", mode)
	}
	f.Config(changed("full") + acctest.IdentityHCL("u", "u", "full")).Apply().Quiet()
	f.Config(changed("nothing")).Plan("-out=saved").Quiet()
	f.DB.Exec(`ALTER TABLE t REPLICA IDENTITY USING INDEX t_key; ALTER TABLE ev2 REPLICA IDENTITY DEFAULT; ALTER TABLE u REPLICA IDENTITY NOTHING;
		CREATE TABLE grown2 PARTITION OF grown FOR VALUES IN (2)`)

	f.Apply("saved").Refuses(stalePlan, "public.t now has the identity index t_key").
		Refuses(stalePlan, "public.ev2 now has the identity default").Refuses(stalePlan, "public.u now has the identity nothing", "provider block")
	acctest.Equal(t, acctest.IdentityOf(f.DB, "t", "ev", "ev1", "ev2", "u"), "iffdn")
	// Nobody chose the identity of a new partition.
	acctest.Equal(t, acctest.IdentityOf(f.DB, "grown", "grown1", "grown2"), "nnn")
}

func TestStalePlanOfASubscription(t *testing.T) {
	t.Parallel()
	l := acctest.NewLink(t).Start("binary = false")
	alter := "ALTER SUBSCRIPTION " + l.Name + " "
	const columns = "subenabled, subbinary, subpublications, subslotname, obj_description(oid, 'pg_subscription')"
	l.Set(`comment = "planned"`).Plan("-out=saved").Quiet()
	l.DB.Exec(alter + "SET PUBLICATION p, q")
	l.DB.Exec(alter + "SET (binary = true, synchronous_commit = local); " + alter + "DISABLE")
	byHand := l.Catalog(columns)
	refused := l.Apply("saved").Refuses(stalePlan, "q has been added to publications", `enabled has changed from "true" to "false"`, "binary has changed")
	refused.Omits("synchronous_commit")
	acctest.Equal(t, l.Catalog(columns), byHand)

	l.Set("enabled = false", "copy_data = false").Plan("-replace="+acctest.LinkAddress, "-out=saved").OK()
	l.DB.Exec(alter + "SET (binary = false)")
	l.Apply("saved").Refuses(stalePlan, "binary has changed")

	// The drop would take another slot than its plan said.
	l.Plan("-destroy", "-out=saved").OK()
	other := l.MakeSlot()
	l.DB.Exec(alter + "SET (slot_name = " + other + ")")
	l.Apply("saved").Refuses(stalePlan, "slot_name has changed")
	acctest.Equal(t, len(l.Publisher.Strings(acctest.LinkSlots+" AND slot_name !~ '_sync_'")), 2)

	l.Plan("-out=saved").OK()
	l.DB.Exec(alter + "SET (slot_name = NONE); DROP SUBSCRIPTION " + l.Name)
	refused = l.Apply("saved").Refuses(stalePlan, "dropped or renamed")
	refused.Omits("waive =")
	acctest.Equal(t, l.Catalog("subname"), "")
}

func TestStalePlanOfASlot(t *testing.T) {
	t.Parallel()
	f, name := acctest.NewFixture(t), pgtest.UniqueName("slot")
	f.Config(acctest.SlotBlock(name)).Apply().Quiet()
	f.Plan("-destroy", "-out=saved").OK()
	f.DB.Exec("SELECT pg_drop_replication_slot($1), pg_create_logical_replication_slot($1, 'test_decoding')", name)
	f.Apply("saved").Refuses(stalePlan, "created again", "test_decoding")
	acctest.Equal(t, f.DB.Strings(acctest.LinkSlots), []string{name})

	f.Config(acctest.SlotBlock(name, `plugin = "test_decoding"`, `waive = ["slot-lost"]`)).Plan("-out=saved").Plans(acctest.Changes{acctest.SlotAddress: tfcli.Update})
	f.DB.Exec("SELECT pg_drop_replication_slot($1)", name)
	f.Apply("saved").Refuses(stalePlan, "dropped or renamed")
	acctest.Equal(t, f.DB.Strings(acctest.LinkSlots), nil)
}
