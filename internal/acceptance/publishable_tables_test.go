package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

const publishableHCL = `data "postgresql_publishable_tables" "it" {
		%s
	}
	locals { it = data.postgresql_publishable_tables.it }
	output "names" { value = local.it.names }
	output "keyless" { value = local.it.keyless }
	output "lists" { value = local.it.column_lists }
	`

func publishable(arguments ...string) string {
	return fmt.Sprintf(publishableHCL, strings.Join(arguments, "\n"))
}

func TestMainPathPublishableTablesFeedAPublication(t *testing.T) {
	t.Parallel()
	f := acctest.NewFixture(t, `CREATE SCHEMA app; CREATE TABLE app.orders (id int PRIMARY KEY); CREATE TABLE app."Odd.name" (id int);
		CREATE TABLE app.audit_1 (id int); CREATE TABLE app.deferred (id int PRIMARY KEY DEFERRABLE);
		CREATE TABLE app.ev (id int) PARTITION BY LIST (id); CREATE TABLE app.ev1 PARTITION OF app.ev DEFAULT;
		CREATE UNLOGGED TABLE app.cache (id int); CREATE VIEW app.v AS SELECT 1; CREATE TABLE elsewhere (id int);
		CREATE TABLE app.of_extension (id int); ALTER EXTENSION plpgsql ADD TABLE app.of_extension`)
	role := f.DB.NewRole("")
	f.DB.Exec(fmt.Sprintf(`GRANT CREATE ON DATABASE %s TO %[2]s; GRANT ALL ON SCHEMA app TO %[2]s;
		DO $$ DECLARE t regclass; BEGIN FOR t IN SELECT oid FROM pg_class WHERE relnamespace = 'app'::regnamespace AND relkind IN ('r', 'p') LOOP
			EXECUTE format('ALTER TABLE %%s OWNER TO %[2]s', t); END LOOP; END $$`, f.DB.Name, role.User))
	applied := f.ProviderAt(role).Converge(publishable(`include = ["app.*"]`, `exclude = ["app.audit_?"]`) + `
		resource "postgresql_replica_identity" "keyless" {
			for_each = local.it.keyless
			table    = each.key
			mode     = "full"
		}` + "\n" + acctest.PublicationHCL("p", "tables = local.it.names", "column_lists = local.it.column_lists", "depends_on = [postgresql_replica_identity.keyless]")).Quiet()
	acctest.Equal(t, acctest.Output[[]string](applied, "keyless"), []string{`app."Odd.name"`, "app.deferred", "app.ev"})
	acctest.Equal(t, f.DB.Strings(shopPublished), []string{"p|Odd.name", "p|deferred", "p|ev1", "p|orders"})
	acctest.RequireWrites(f, `app."Odd.name"`, "app.deferred", "app.ev")

	f.DB.Exec("CREATE TABLE app.later (id int PRIMARY KEY); ALTER TABLE app.later OWNER TO " + role.User)
	f.Plan().Quiet().Plans(acctest.PublicationChanges(tfcli.Update, "p"))
}

func TestExcludedColumnsStayAtHome(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, `CREATE TABLE people (id int PRIMARY KEY, name text, ssn text, shout text GENERATED ALWAYS AS (upper(ssn)) STORED);
		CREATE TABLE staff (PRIMARY KEY (id)) INHERITS (people); CREATE TABLE plain (id int PRIMARY KEY, ssn text); CREATE TABLE vault (id int PRIMARY KEY, key text);
		CREATE TABLE pay (id int PRIMARY KEY, card text) PARTITION BY LIST (id); CREATE TABLE pay1 PARTITION OF pay DEFAULT;
		INSERT INTO people VALUES (1, 'a', 'secret'); INSERT INTO staff VALUES (2, 'b', 'secret'); INSERT INTO pay VALUES (1, 'secret'); INSERT INTO vault VALUES (1, 'secret')`)
	applied := f.Converge(publishable(`exclude_columns = ["people.ssn", "*.pay1.c*", "vault.*"]`) +
		acctest.PublicationHCL("p", "tables = local.it.names", "column_lists = local.it.column_lists", "publish_via_partition_root = true")).Quiet()
	acctest.Equal(t, acctest.Output[map[string][]string](applied, "lists"),
		map[string][]string{"public.people": {"id", "name"}, "public.staff": {"id", "name"}, "public.pay": {"id"}})

	subscriber := f.DB.Subscribe("p")
	f.DB.Exec("UPDATE people SET name = 'c', ssn = 'another'")
	subscriber.WaitFor("SELECT * FROM people ORDER BY id", "1|c|NULL|NULL", "2|c|NULL|NULL")
	acctest.Equal(t, subscriber.Value("SELECT *, (SELECT count(*) FROM vault) FROM pay"), "1|NULL|0")
}

func TestPublishableTablesExplainsItsRules(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	f := acctest.NewFixture(t, `CREATE TABLE users (id int PRIMARY KEY, email text); CREATE TABLE log (at date, ip text); CREATE UNLOGGED TABLE cache (id int);
		CREATE TABLE wide (id int PRIMARY KEY, note text); ALTER TABLE wide REPLICA IDENTITY FULL;
		CREATE TABLE ev (id int PRIMARY KEY) PARTITION BY LIST (id); CREATE TABLE ev_old PARTITION OF ev DEFAULT`)
	const nothing, outside = "pattern-matches-nothing", "column-list-outside-identity"
	cases := acctest.FindingCases{
		"table":        {Body: `exclude = ["user"]`, Warns: nothing, At: "exclude", Says: []string{"did you mean `public.users`"}},
		"schema":       {Body: `include = ["Public.*"]`, Warns: nothing, At: "include", Says: []string{"did you mean `public`"}},
		"column":       {Body: `exclude_columns = ["*.*.emails"]`, Warns: nothing, At: "exclude_columns", Says: []string{"did you mean `email`"}},
		"like":         {Body: `exclude = ["us%"]`, Warns: nothing, Says: []string{"Only * and ?"}},
		"partition":    {Body: `exclude = ["*_old"]`, Warns: nothing, Says: []string{"is a partition of public.ev, which is chosen"}},
		"left_out":     {Body: `include = ["ev_old", "cache"]`, Warns: nothing, Says: []string{"is a partition of public.ev", "is unlogged"}},
		"identity":     {Body: `exclude_columns = ["users.id"]`, Warns: outside, At: "exclude_columns", Says: []string{"loses the column id, of its identity"}},
		"keyless":      {Body: `exclude_columns = ["log.ip"]`, Warns: outside, Says: []string{"has no usable key"}},
		"full":         {Body: `exclude_columns = ["wide.note"]`, Warns: outside, Says: []string{"has the identity FULL"}},
		"waived":       {Body: `exclude = ["user"]; waive = ["pattern-matches-nothing:user"]`},
		"whole_tree":   {Body: `exclude = ["ev*", "cache"]`},
		"not_included": {Body: `include = ["users"]; exclude = ["log"]; exclude_columns = ["log.ip"]`},
	}
	var hcl strings.Builder
	for name, c := range cases {
		fmt.Fprintf(&hcl, "data \"postgresql_publishable_tables\" %q {\n%s\n}\n", name, strings.ReplaceAll(c.Body, "; ", "\n"))
	}
	cases.Judge(f.Config(hcl.String()).Plan().OK())
	f.Provider(`fail_on = ["pattern-matches-nothing"]`).Config(publishable(`exclude = ["user"]`)).Plan().Refuses(nothing)
	acctest.Equal(t, acctest.Output[[]string](f.Config(publishable("include = []")).Apply().Quiet(), "names"), []string{})

	f.Provider(`never_publish = ["ssn"]`).Validate().Fails("Invalid never_publish", "*.*.ssn").PointsAt("never_publish")
	invalid := f.Provider().Config(publishable(`include = ["a.b.c"]`, `exclude_columns = ["a..c"]`) + acctest.PolicyHCL(`exclude = ["\"a"]`)).Validate()
	for _, argument := range []string{"include", "exclude_columns", "exclude"} {
		invalid.Fails("Invalid " + argument).PointsAt(argument + " =")
	}
}

func TestRulesTakeTheSameRoundTripsAtAnySize(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	count := func(tables int) [2]int {
		f := acctest.NewFixture(t, acctest.CreateTables(tables, "(id int, ssn text)"))
		relay := pgtest.NewRelay(t, f.DB.Endpoint(), 0)
		f.ProviderAt(relay.Endpoint, "max_connections = 1").Config(publishable(`exclude_columns = ["*.*.ssn"]`) + acctest.PolicyHCL("on_ddl = true"))
		f.Plan().OK()
		first := relay.TakeTraffic().RoundTrips
		f.Apply().OK()
		relay.TakeTraffic()
		f.Plan().Empty()
		return [2]int{first, relay.TakeTraffic().RoundTrips}
	}
	acctest.Equal(t, count(60), count(1))
}
