package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// chosenPeople publishes what the data source chooses, with these entries of exclude_columns.
func chosenPeople(entries string, arguments ...string) string {
	return publishable("exclude_columns = ["+entries+"]") +
		acctest.PublicationHCL("p", append(arguments, "tables = local.it.names", "column_lists = local.it.column_lists")...)
}

func TestWithheldColumnThatAMigrationRenames(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	const rename = "ALTER TABLE s.people RENAME ssn TO tax_id"
	for name, c := range map[string]struct {
		entries, migration, table string
		refreshesFirst            bool
	}{
		"column":         {entries: `"s.people.ssn"`, migration: rename, table: "s.people"},
		"after refresh":  {entries: `"*.*.ssn"`, migration: rename, table: "s.people", refreshesFirst: true},
		"new of the old": {entries: `"s.people.ssn"`, migration: rename + "; ALTER TABLE s.people ADD ssn text", table: "s.people"},
		"swap": {
			entries: `"s.people.ssn"`, table: "s.people", refreshesFirst: true,
			migration: rename + "; ALTER TABLE s.people RENAME name TO ssn; ALTER TABLE s.people RENAME tax_id TO name",
		},
		"table":  {entries: `"s.people.ssn"`, migration: "ALTER TABLE s.people RENAME TO humans", table: "s.humans", refreshesFirst: true},
		"schema": {entries: `"s.*.ssn"`, migration: "ALTER SCHEMA s RENAME TO hr", table: "hr.people"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := acctest.NewFixture(t, peopleTable).Provider("never_publish = [" + c.entries + "]")
			f.Config(chosenPeople(c.entries)).Apply().Quiet()
			f.DB.Exec(c.migration)
			if c.refreshesFirst {
				f.Apply("-refresh-only").OK()
			}
			entry, _ := offered(f.Apply().Refuses(columnRenamed, "which was withheld as s.people.ssn"), columnRenamed)
			requireSent(f, "p", secretValue(c.table), "plain")
			if name == "swap" {
				f.Destroy().OK()
				return
			}
			f.Provider("never_publish = [" + entry + "]").Config(chosenPeople(entry + c.entries)).Apply().OK()
			requireSent(f, "p", secretValue(c.table), "plain")
		})
	}
}

func TestWithheldColumnOverSeveralRenames(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, peopleTable)
	f.Config(chosenPeople(`"*.*.ssn"`)).Apply().Quiet()
	f.DB.Exec("ALTER TABLE s.people RENAME ssn TO tax_id")
	f.Apply("-refresh=false").Refuses(columnRenamed)
	f.Config(chosenPeople(`"*.*.tax_id"`)).Apply().Quiet().Empty()

	// A migration in the same run has the data source read at apply.
	f.DB.Exec("ALTER TABLE s.people RENAME tax_id TO tin")
	deferred := strings.Replace(chosenPeople(`"*.*.tax_id"`), "exclude_columns", "depends_on = [terraform_data.migration]\nexclude_columns", 1)
	f.Config(deferred+`resource "terraform_data" "migration" {}`).Apply().Refuses(columnRenamed, "withheld as s.people.tax_id")
	requireSent(f, "p", secretValue("s.people"), "plain")

	// Taking the entry out is the user's own edit.
	f.Config(chosenPeople("")).Apply().OK().Warns(sendsMore)
	requireSent(f, "p", secretValue("s.people"), "plain secret")
}

func TestWithheldColumnUnderAWrittenList(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, peopleTable)
	f.Config(acctest.PublicationHCL("p", onlyPeople, peopleList)).Apply().Quiet()
	f.DB.Exec("ALTER TABLE s.people RENAME ssn TO tax_id; ALTER TABLE s.people RENAME name TO ssn; ALTER TABLE s.people RENAME tax_id TO name")
	f.Apply().Refuses(columnRenamed, "would send the column name", "withheld as s.people.ssn")
	requireSent(f, "p", secretValue("s.people"), "plain")

	f.DB.Exec("ALTER TABLE s.people RENAME name TO tax_id; ALTER TABLE s.people RENAME ssn TO name")
	f.Apply().Quiet().Empty()
	f.Config(acctest.PublicationHCL("p", onlyPeople, `column_lists = { "s.people" = ["id", "name", "tax_id"] }`)).Apply().OK()
	requireSent(f, "p", secretValue("s.people"), "plain secret")
}

// The publication learns nothing of a data source under another provider configuration, which is another process.
func TestWithheldColumnThatIsRenamedUnderAListFromElsewhere(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, peopleTable)
	f.Write("reader.tf", tfcli.ProviderBlock("postgresql", f.DB.Endpoint(), `alias = "reader"`))
	f.Config(strings.Replace(chosenPeople(`"s.people.ssn"`), "exclude_columns", "provider = postgresql.reader\nexclude_columns", 1)).Apply().Quiet()
	f.DB.Exec("ALTER TABLE s.people RENAME ssn TO tax_id")
	f.Apply().Refuses(columnRenamed, "withheld as s.people.ssn")
	requireSent(f, "p", secretValue("s.people"), "plain")
}

func TestWithheldColumnThatAMigrationCopies(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, peopleTable)
	f.Config(chosenPeople(`"s.people.ssn"`)).Apply().Quiet()
	f.DB.Exec("ALTER TABLE s.people ADD tax_id text; ALTER TABLE s.people DROP ssn")
	f.Apply().Refuses(columnUnmatched, "would send the column tax_id")
	requireSent(f, "p", secretValue("s.people"), "plain")
	f.Destroy().OK()
}

func TestWithheldColumnOfATableThatLeavesItsParent(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, peopleTable, `CREATE TABLE staff (PRIMARY KEY (id)) INHERITS (s.people);
		CREATE TABLE pay (LIKE s.people INCLUDING ALL) PARTITION BY LIST (id); CREATE TABLE pay1 PARTITION OF pay DEFAULT`)
	const entries, viaRoot = `"s.people.ssn", "pay.ssn",`, "publish_via_partition_root = true"
	f.Config(chosenPeople(entries, viaRoot)).Apply().Quiet()
	f.DB.Exec("ALTER TABLE pay DETACH PARTITION pay1; ALTER TABLE staff NO INHERIT s.people")
	f.Apply("-refresh-only").OK()
	refused := f.Apply().Refuses(columnRenamed, "public.pay1 would send the column ssn", "public.staff would send the column ssn, which was withheld as s.people.ssn")
	more, _ := offered(refused, columnRenamed)
	f.Config(chosenPeople(entries+more, viaRoot)).Apply().Quiet()
	requireSent(f, "p", secretValue("pay1")+";"+secretValue("staff"), "plain")
}

const partitionedPay = `CREATE TABLE pay (id int PRIMARY KEY, name text, ssn text) PARTITION BY LIST (id);
	CREATE TABLE pay1 PARTITION OF pay FOR VALUES IN (-1, 1); CREATE TABLE pay2 PARTITION OF pay DEFAULT`

func TestWithheldInAPartitionThatIsDetached(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	const detach = "ALTER TABLE pay DETACH PARTITION pay1;"
	const archive = detach + "CREATE TABLE archive (LIKE pay INCLUDING ALL) PARTITION BY LIST (id); ALTER TABLE archive ATTACH PARTITION pay1 DEFAULT"
	const filter, list = `row_filters = { pay = "id > 0", %s }`, `column_lists = { pay = ["id", "name"], %s }`
	config := func(rules string, arguments ...string) string {
		return publishable(rules) + acctest.PublicationHCL("p", append(arguments, "tables = local.it.names", "publish_via_partition_root = true")...)
	}
	for name, c := range map[string]struct{ restriction, migration, problem, own, write string }{
		"filter":       {filter, detach, "public.pay1 was a partition of public.pay", `pay1 = "id > 0"`, secretRow("pay1")},
		"written list": {list, detach, "without its column list", `pay1 = ["id", "name"]`, secretValue("pay1")},
		"another root": {filter, archive, "public.archive has a former partition of public.pay", `archive = "id > 0"`, secretRow("pay1")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, before := acctest.NewFixture(t, partitionedPay), fmt.Sprintf(c.restriction, "")
			f.Config(config("", before)).Apply().Quiet()
			f.DB.Exec("CREATE TABLE unrelated (LIKE pay INCLUDING ALL)")
			f.Apply().Quiet()
			f.DB.Exec(c.migration)
			f.Apply("-refresh=false").Refuses(childrenUnlimited)
			f.Apply("-refresh-only").OK()
			f.DB.Exec(restamp)
			entry, _ := offered(f.Apply().Refuses(childrenUnlimited, c.problem), childrenUnlimited)
			f.Apply("-replace=postgresql_publication.p").Refuses(childrenUnlimited)
			requireSent(f, "p", c.write, "")
			f.Config(config("exclude = ["+entry+"]", before)).Apply().Quiet().Empty()
			f.Config(config("", fmt.Sprintf(c.restriction, c.own))).Apply().Quiet()
			requireSent(f, "p", c.write, "plain")
		})
	}
	t.Run("entry and another root", func(t *testing.T) {
		t.Parallel()
		f, lists := acctest.NewFixture(t, partitionedPay), "column_lists = local.it.column_lists"
		f.Config(config(`exclude_columns = ["pay.ssn"]`, lists)).Apply().Quiet()
		f.DB.Exec(archive)
		entry, _ := offered(f.Apply().Refuses(columnRenamed, "public.archive would send the column ssn"), columnRenamed)
		f.Config(config(`exclude_columns = [`+entry+`"pay.ssn"]`, lists)).Apply().Quiet()
		requireSent(f, "p", secretValue("pay1"), "plain")
	})
	t.Run("own edit", func(t *testing.T) {
		t.Parallel()
		f := acctest.NewFixture(t, partitionedPay)
		written := func(tables string) string {
			return acctest.PublicationHCL("q", tables, fmt.Sprintf(filter, ""), "publish_via_partition_root = true")
		}
		f.Config(written(`tables = ["pay"]`)).Apply().Quiet()
		f.DB.Exec(detach)
		f.Config(written(`tables = ["pay", "pay1"]`)).Apply().Quiet()

		f.Config(config("", fmt.Sprintf(filter, ""))).Apply().OK()
		f.DB.Exec("ALTER TABLE pay DETACH PARTITION pay2")
		f.Config(config("")).Apply().OK()
	})
}

func TestWithheldInADetachedPartitionThatGetsItsOwnResource(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	config := func(rules, filtered string) string {
		return publishable(rules) + `resource "postgresql_publication_table" "each" {
			for_each    = local.it.names
			publication = "shared"
			table       = each.key
			row_filter  = contains([` + filtered + `], each.key) ? "id > 0" : null
			columns     = lookup(local.it.column_lists, each.key, null)
		}`
	}
	const entries, root = `exclude_columns = ["pay.ssn"]`, `"public.pay"`
	f := acctest.NewFixture(t, partitionedPay, "CREATE PUBLICATION shared WITH (publish_via_partition_root)")
	f.Config(config(entries, root)).Apply().Quiet()
	f.DB.Exec("CREATE TABLE unrelated (LIKE pay INCLUDING ALL)")
	f.Apply().Quiet()
	f.DB.Exec("ALTER TABLE pay DETACH PARTITION pay1")
	f.Apply().Refuses(childrenUnlimited, "public.pay1 was a partition of public.pay").Refuses(columnRenamed, "public.pay1 would send the column ssn")
	requireSent(f, "shared", secretRow("pay1"), "")
	f.Config(config(`exclude_columns = ["pay*.ssn"]`, root+`, "public.pay1"`)).Apply().Quiet()
	requireSent(f, "shared", secretRow("pay1")+";"+secretValue("pay1"), "plain")
}

func TestWithheldInADetachedPartitionWhicheverResourceIsPlannedFirst(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, partitionedPay, "CREATE PUBLICATION shared WITH (publish_via_partition_root)")
	root := func(arguments ...string) string {
		return publishable() + acctest.MemberHCL("root", "pay", append(arguments, `row_filter = "id > 0"`)...)
	}
	f.Config(root()).Apply().Quiet()
	f.DB.Exec("ALTER TABLE pay DETACH PARTITION pay1")
	const afterRoot, afterLeaf = "depends_on = [postgresql_publication_table.root]", "depends_on = [postgresql_publication_table.leaf]"
	const chosen = `for_each = setintersection(local.it.names, ["public.pay1"])`
	f.Config(root() + acctest.MemberHCL("leaf", "pay1", chosen, afterRoot)).Plan().Refuses(childrenUnlimited)
	_, waiver := offered(f.Config(root(afterLeaf)+acctest.MemberHCL("leaf", "pay1", chosen)).Apply().Refuses(childrenUnlimited), childrenUnlimited)
	// The message shows at whichever resource is planned later, so either takes the waiver.
	f.Config(root(afterLeaf, waiver) + acctest.MemberHCL("leaf", "pay1", chosen)).Plan().Quiet()
	f.Config(root(waiver) + acctest.MemberHCL("leaf", "pay1", chosen, afterRoot)).Plan().Quiet()
	f.Config(root(afterLeaf) + acctest.MemberHCL("leaf", "pay1", chosen, waiver)).Apply().Quiet()
	requireSent(f, "shared", secretRow("pay1"), "plain secret")
}

func TestWithheldColumnOfATableResource(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, peopleTable, "CREATE PUBLICATION shared")
	f.Config(publishable(`exclude_columns = ["s.people.ssn"]`) + `resource "postgresql_publication_table" "each" {
		for_each    = local.it.names
		publication = "shared"
		table       = each.key
		columns     = lookup(local.it.column_lists, each.key, null)
	}`).Apply().Quiet()
	f.DB.Exec("ALTER TABLE s.people RENAME ssn TO tax_id")
	f.Apply().Refuses(columnRenamed)
	requireSent(f, "shared", secretValue("s.people"), "plain")
	f.Destroy().OK()
}

func TestWithheldByAnEntryThatMatchesNothing(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, peopleTable, `CREATE TABLE s.pay (id int PRIMARY KEY, card text) PARTITION BY LIST (id); CREATE TABLE s.pay1 PARTITION OF s.pay DEFAULT;
		CREATE TABLE s.base (id int PRIMARY KEY, pin text); CREATE TABLE s.heir (PRIMARY KEY (id)) INHERITS (s.base);
		CREATE TABLE notes (id int PRIMARY KEY, name text)`)
	mistyped := []string{"people.ssn", "S.People.SSN", "s.people.snn", "s.peple.ssn", "*.ssn", "pay.card", "base.pin"}
	f.Provider(fmt.Sprintf(`never_publish = ["%s", "notes.name", "*.*.password*", "billing.cards.number"]`, strings.Join(mistyped, `", "`)))
	refused := f.Config(acctest.PublicationHCL("p", `tables = ["s.people", "s.pay1", "s.heir"]`)).Apply()
	for _, entry := range mistyped {
		refused.Refuses(columnUnmatched, fmt.Sprintf("%q in never_publish matches no column", entry))
	}
	refused.Require(!acctest.Holds(fmt.Sprint(refused.Findings(columnUnmatched)), "column name"), "nothing about an entry that matches elsewhere")
	acctest.Equal(t, f.DB.Dump(), "")

	entry, _ := offered(f.Provider().Config(chosenPeople(`"people.ssn"`)).Apply().Refuses(columnUnmatched, "in exclude_columns"), columnUnmatched)
	f.Config(chosenPeople(`"s.people.national_id"`)).Apply().Refuses(columnUnmatched, "s.people would start going out")
	acctest.Equal(t, f.DB.Dump(), "")
	f.Provider("never_publish = [" + entry + ` "*.*.password*"]`).Config(chosenPeople(entry)).Apply().Quiet()
	requireSent(f, "p", secretValue("s.people"), "plain")

	// The entry may be about another database.
	f.Provider(`never_publish = ["people.ssn"]`).Config(acctest.PublicationHCL("p", onlyPeople))
	_, waiver := offered(f.Apply().Refuses(columnUnmatched), columnUnmatched)
	f.Config(acctest.PublicationHCL("p", onlyPeople, waiver)).Apply().OK()
	requireSent(f, "p", secretValue("s.people"), "plain secret")
}

func TestWithheldByAnEntryInAnotherLetterCase(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	const ssn = `"*.*.ssn",`
	f := acctest.NewFixture(t, peopleTable, `CREATE TABLE s.staff (id int PRIMARY KEY, name text, "SSN" text); CREATE TABLE s.guests (id int PRIMARY KEY, name text)`)
	f.Provider("never_publish = ["+ssn+"]").Config(acctest.PublicationHCL("p", `tables = ["s.staff"]`)).Apply().
		Refuses(columnUnmatched, `s.staff would send the column SSN, which "*.*.ssn" in never_publish misses`)
	entry, _ := offered(f.Provider().Config(chosenPeople(ssn)).Apply().Refuses(columnUnmatched, "s.staff would send the column SSN"), columnUnmatched)
	acctest.Equal(t, f.DB.Dump(), "")
	f.Provider("never_publish = [" + ssn + entry + "]").Config(chosenPeople(ssn + entry)).Apply().Quiet()
	requireSent(f, "p", secretValue("s.people")+";"+secretValue("s.staff"), "plain")

	// A column that a migration adds to a table without a list goes out at once, so only a warning is left.
	f.DB.Exec(`ALTER TABLE s.guests ADD "Ssn" text`)
	f.Plan().OK().Empty().Warns(columnUnmatched, "s.guests already sends the column Ssn").Warns(columnUnmatched, "s.guests keeps the column Ssn")

	f.DB.Exec("ALTER TABLE s.guests ADD tax_id text")
	f.Provider(`never_publish = ["*.*.taxId"]`).Plan().OK().Warns(columnUnmatched, "s.guests already sends the column tax_id")
}

func TestWithheldThroughARetype(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	acctest.NeedsTerraform(t, 14)
	f := acctest.NewFixture(t, peopleTable)
	f.Config(acctest.PublicationHCL("p", onlyPeople, peopleList, peopleRows)).Apply().Quiet()
	f.Write("retype.tf", acctest.RetypeOnCreate(`table = "s.people"`, `column = "id"`, `type = "numeric"`)).Apply().OK()
	requireSent(f, "p", secretRow("s.people")+";"+secretValue("s.people"), "plain")

	// The server's text for the filter has gained a cast, which is no drift.
	f.Config(acctest.PublicationHCL("p", onlyPeople, peopleList)).Apply().OK()
	requireSent(f, "p", secretRow("s.people"), "plain secret")
}
