package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// subscriptionOptions has, for each option, a value that is not the default and what the catalog then holds.
var subscriptionOptions = []struct {
	since               int
	argument, column    string
	stored, otherwiseBy string
}{
	{14, "binary = true", "subbinary", "t", "binary = false"},
	{14, `streaming = "ON"`, "substream", "t", "streaming = off"},
	{14, `synchronous_commit = "local"`, "subsynccommit", "local", "synchronous_commit = 'false'"},
	{15, "disable_on_error = true", "subdisableonerr", "t", "disable_on_error = false"},
	{16, `origin = "none"`, "suborigin", "none", "origin = 'any'"},
	{16, "password_required = false", "subpasswordrequired", "f", "password_required = true"},
	{16, "run_as_owner = true", "subrunasowner", "t", "run_as_owner = false"},
	{17, "failover = true", "subfailover", "t", "failover = false"},
	{18, "two_phase = true", "subtwophasestate <> 'd'", "t", "two_phase = false"},
}

func TestSubscriptionOptionsChangeInPlaceAndDriftIsRepaired(t *testing.T) {
	t.Parallel()
	l := newLink(t).start()
	subscription := l.catalog("oid")
	var arguments, columns, stored, drift []string
	for _, option := range subscriptionOptions {
		if option.since <= l.db.Server.Major() {
			arguments, columns = append(arguments, option.argument), append(columns, option.column)
			stored, drift = append(stored, option.stored), append(drift, option.otherwiseBy)
		}
	}
	applied := func() {
		t.Helper()
		l.apply().quiet().plans(linkUpdate)
		equal(t, l.catalog(strings.Join(columns, ", ")), strings.Join(stored, "|"))
		equal(t, l.streams("t").catalog("oid"), subscription)
	}
	l.set(arguments...)
	applied()
	l.settled()
	if l.db.Server.Major() >= 17 {
		equal(t, l.publisher.Value("SELECT failover FROM pg_replication_slots WHERE slot_name = $1", l.name), "t")
	}

	l.stopByHand()
	for _, option := range drift {
		must(t, pgtest.Wait(func() error { return l.db.TryExec("ALTER SUBSCRIPTION " + l.name + " SET (" + option + ")") }))
	}
	applied()

	for _, argument := range arguments {
		l.set(strings.Fields(argument)[0])
	}
	l.settled()
}

func TestSubscriptionIsCreatedWithEveryOption(t *testing.T) {
	t.Parallel()
	l := newLink(t)
	major := l.db.Server.Major()
	for _, option := range subscriptionOptions {
		if option.since <= major {
			l.set(option.argument)
		}
	}
	if major >= 15 {
		l.set("two_phase = true")
	}
	l.start("wait_for_sync = true").settled()
	for _, option := range subscriptionOptions {
		if option.since <= major {
			equal(t, l.catalog(option.column), option.stored)
		}
	}

	if major >= 16 {
		l.start(`streaming = "parallel"`)
		equal(t, l.catalog("substream"), "p")
	}
	if l.set("two_phase = false"); major >= 18 {
		equal(t, l.start().catalog("subtwophasestate"), "d")
	} else if major >= 15 {
		l.plan().refuses("subscription-feature-requires-pg-version", "changing two_phase needs PostgreSQL 18")
	}
}

func TestSubscriptionOptionsAreGatedByVersion(t *testing.T) {
	t.Parallel()
	const code = "subscription-feature-requires-pg-version"
	l := newLink(t).set("two_phase = true", "disable_on_error = true", `origin = "none"`, `streaming = "parallel"`,
		"run_as_owner = true", "password_required = false", "failover = true")
	gated := func(r result, major int) {
		t.Helper()
		for feature, since := range map[string]int{
			"two_phase": 15, "disable_on_error": 15, "origin": 16, `streaming = "parallel"`: 16, "run_as_owner": 16, "password_required": 16, "failover": 17,
		} {
			text := fmt.Sprintf("%s needs PostgreSQL %d", feature, since)
			r.require(r.has(tfcli.Error, "("+code+")", []string{text}) == (major < since), "%q only below %d", text, since)
		}
	}
	gated(l.plan(), l.db.Server.Major())
	gated(l.provider("min_pg_version = 14").plan(), 14)

	// These say what every server does.
	l.start("two_phase = false", "disable_on_error = false", `origin = "any"`, "failover = false", "streaming", "run_as_owner", "password_required").settled()
}

func TestSubscriptionIsRenamedAndLabelledInPlace(t *testing.T) {
	t.Parallel()
	l := newLink(t).start(`comment = "first"`)
	subscription, owner := l.catalog("oid"), l.db.NewRole("SUPERUSER").User
	const name, comment, labels = `My "Sub".x`, `it's a \ note; --`, "oid, subname, subslotname, subowner::regrole, obj_description(oid, 'pg_subscription')"
	want := strings.Join([]string{subscription, name, l.name, owner, comment}, "|")

	l.set("name = "+tfcli.Quote(name), "owner = "+tfcli.Quote(owner), "comment = "+tfcli.Quote(comment)).apply().quiet().plans(linkUpdate)
	equal(t, l.streams("t").settled().catalog(labels), want)

	l.db.Exec(fmt.Sprintf(`ALTER SUBSCRIPTION %[1]s OWNER TO postgres; COMMENT ON SUBSCRIPTION %[1]s IS NULL;
		ALTER SUBSCRIPTION %[1]s SET PUBLICATION q WITH (refresh = false); ALTER SUBSCRIPTION %[1]s DISABLE;
		ALTER SUBSCRIPTION %[1]s CONNECTION 'dbname=elsewhere password=other'`, pgtest.Ident(name)))
	l.apply().quiet().plans(linkUpdate)
	equal(t, l.streams("t").catalog(labels), want)

	l.destroy().ok()
	l.leavesNothing()
}

func TestSubscriptionIsCreatedDisabledAndEnabledLater(t *testing.T) {
	t.Parallel()
	l := newLink(t).set("enabled = false", "wait_for_sync = true", `slot_name = "`+pgtest.UniqueName("slot")+`"`)
	l.apply().quiet()
	before := l.settled().catalog("oid, subslotname")
	equal(t, l.publisher.Strings(linkSlots), []string{strings.Trim(l.arguments["slot_name"], `"`)})
	equal(t, l.db.Strings("SELECT id FROM t"), nil)

	l.set("enabled").apply().quiet().plans(linkUpdate)
	equal(t, l.db.Strings("SELECT id FROM t"), []string{"1"})
	equal(t, l.streams("t").catalog("oid, subslotname"), before)
}

func TestSubscriptionGainsAndLosesAPublicationInPlace(t *testing.T) {
	t.Parallel()
	l := newLink(t).start()
	before := l.db.Strings("SELECT xmin FROM t ORDER BY id")
	l.set(`publications = ["p", "q"]`).apply().quiet().plans(linkUpdate)
	equal(t, l.streams("u").db.Strings("SELECT xmin FROM t ORDER BY id"), before)

	l.set(`publications = ["q"]`).apply().quiet().plans(linkUpdate)
	l.publisher.Exec("INSERT INTO t VALUES (100)")
	equal(t, l.streams("u").settled().db.Strings("SELECT xmin FROM t ORDER BY id"), before)
}

func TestSubscriptionMovesToAnotherSlot(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	l := newLink(t).start()
	slot := l.makeSlot()
	l.set("slot_name = "+tfcli.Quote(slot)).apply().plans(linkUpdate).warns("slot-retains-wal", "pg_drop_replication_slot('"+l.name+"')")
	l.publisher.WaitFor(linkSlots+" AND active", slot)
	l.streams("t")

	l.db.Exec(fmt.Sprintf("ALTER SUBSCRIPTION %[1]s DISABLE; ALTER SUBSCRIPTION %[1]s SET (slot_name = NONE)", l.name))
	equal(t, l.start().catalog("subslotname"), slot)
}

func TestSubscriptionRefreshAskedForWhileDisabledIsOwed(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	l := newLink(t).start()
	l.publisher.Exec("ALTER PUBLICATION p ADD TABLE u")
	l.set("enabled = false", `refresh_triggers = { round = 2 }`).apply().quiet()
	l.settled().set("enabled").apply().quiet()
	l.streams("t", "u").settled()
}

func TestSubscriptionOfAnOrdinaryRole(t *testing.T) {
	t.Parallel()
	l := newLink(t)
	role := l.db.NewRole("")
	l.providerAt(role)
	if l.db.Server.Major() < 16 {
		l.apply().refuses("missing-privilege", "superuser")
		l.leavesNothing()
		return
	}
	grants := []string{`GRANT pg_create_subscription TO "` + role.User + `";`, `GRANT CREATE ON DATABASE "` + l.db.Name + `" TO "` + role.User + `";`}
	l.apply().warns("missing-privilege", grants...).refuses("missing-privilege")
	l.leavesNothing()
	l.db.Exec(strings.Join(grants, "") + "ALTER TABLE t OWNER TO " + role.User)
	l.set("password_wo").apply().fails("password_wo")
	l.via(l.publisher.Endpoint()).start()

	// The owner may not read subconninfo.
	l.remove("terraform.tfstate")
	l.set("conninfo", "password_wo", "binary = false").run("import", linkAddress, l.name).quiet()
	l.settled().db.Exec("ALTER SUBSCRIPTION " + l.name + " SET (binary = true)")
	l.via(l.replicator()).apply().quiet().plans(linkUpdate)
	equal(t, l.streams("t").settled().catalog("subbinary, subconninfo LIKE '%user=role%'"), "f|t")
	l.destroy().ok().warns("subscription-dropped", "position")
	l.leavesNothing()
}
