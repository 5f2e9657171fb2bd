package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
	"terraform-provider-postgresql/internal/ir"
)

// encodedDB makes a database of that encoding, to which the test speaks UTF-8.
func encodedDB(t *testing.T, server *pgtest.Server, encoding string, setup ...string) *pgtest.DB {
	t.Helper()
	name, admin := pgtest.UniqueName("db"), server.Database("postgres").For(t)
	admin.Exec(fmt.Sprintf("CREATE DATABASE %s ENCODING '%s' TEMPLATE template0", name, encoding))
	admin.Exec("ALTER DATABASE " + name + " SET client_encoding = UTF8")
	db := server.Database(name).For(t)
	t.Cleanup(func() { acctest.Must(t, db.Drop()) })
	for _, sql := range setup {
		db.Exec(sql)
	}
	return db
}

// longNames holds, for some encodings, a stem that leaves room for just one more byte in a name.
var longNames = map[string]string{
	"LATIN1": strings.Repeat("é", 62), "WIN1251": strings.Repeat("ж", 62), "EUC_JP": strings.Repeat("表", 31), "EUC_KR": strings.Repeat("한", 31),
	"SQL_ASCII": strings.Repeat("é", 31),
}

// One module holds a database of each encoding. In the texts, @ is the stem.
func TestNamesThatFitTheEncodingWork(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 15)
	dbs := map[string]*pgtest.DB{}
	for encoding, stem := range longNames {
		dbs[encoding] = encodedDB(t, pgtest.Shared(t), encoding,
			strings.ReplaceAll(`CREATE SCHEMA @s; CREATE TABLE @s.@t (@c int NOT NULL, other int); CREATE UNIQUE INDEX @i ON @s.@t (@c)`, "@", stem))
	}
	forEach := func(text string) (hcl string) {
		for encoding, stem := range longNames {
			hcl += strings.NewReplacer("@", stem, "LABEL", encoding, "DB", dbs[encoding].Name).Replace(text)
		}
		return hcl
	}
	config := func(name string) string {
		return forEach(acctest.IdentityHCL("LABEL", "@s.@t", "index", `database = "DB"`, `index = "@i"`) + acctest.FeedHCL("LABEL", `name = "`+name+`"; `+
			`database = "DB"; tables = [postgresql_replica_identity.LABEL.table]; comment = "@@"; waive = ["unknown-published-table:@s.@t"]; `+
			`row_filters = { "@s.@t" = "@c > 0" }; column_lists = { "@s.@t" = ["@c"] }`))
	}
	requirePublished := func(want ...string) {
		t.Helper()
		for encoding, stem := range longNames {
			got := dbs[encoding].Strings("SELECT concat_ws(' ', pubname, schemaname, tablename, attnames, translate(rowfilter, '\"', '')) FROM pg_publication_tables")
			acctest.Equal(t, strings.ReplaceAll(strings.Join(got, ""), stem, "@"), strings.Join(want, ""))
		}
	}

	f := acctest.NewFixture(t)
	f.Config(config("@p")).Apply().Quiet()
	requirePublished("@p @s @t {@c} (@c > 0)")

	imports := forEach(acctest.ImportHCL("postgresql_publication.LABEL", "DB.@p") + acctest.ImportHCL("postgresql_replica_identity.LABEL", "DB.@s.@t") + `
		data "postgresql_publication" "LABEL" {
			database = "DB"
			name     = "@p"
		}
		`)
	imported := acctest.FixtureOn(t, f.DB).Config(config("@p") + imports).Plan().Quiet()
	acctest.Equal(t, len(imported.Changes), 2*len(longNames))

	f.Converge(config("@q"))
	requirePublished("@q @s @t {@c} (@c > 0)")
	f.Destroy().OK()
	requirePublished()
}

func TestNamesThatDoNotFitTheEncodingAreRefused(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 15)
	// The server would cut each long name down to the short one, which is taken.
	encodings := map[string]struct {
		letter     string
		fit, bytes int
	}{"UTF8": {"é", 31, 64}, "EUC_JP": {"é", 21, 66}, "EUC_TW": {"乂", 15, 64}}
	cases, dataSources := acctest.FindingCases{}, ""
	for encoding, e := range encodings {
		short, long := strings.Repeat(e.letter, e.fit), strings.Repeat(e.letter, e.fit+1)
		db := encodedDB(t, pgtest.Shared(t), encoding, strings.ReplaceAll("CREATE TABLE @ (); CREATE TABLE t (@ int); CREATE PUBLICATION @", "@", short))
		spell := strings.NewReplacer("@", long, "DB", db.Name).Replace
		for argument, body := range map[string]string{
			"name": `name = "@"`, "owner": `owner = "@"`, "tables": `tables = ["@"]`, "schemas": `schemas = ["@"]`,
			"column_lists": `tables = ["t"]; column_lists = { t = ["@"] }`,
			"table":        `table = "@"; mode = "full"`, "index": `table = "t"; mode = "index"; index = "@"`,
		} {
			cases[encoding+argument] = acctest.FindingCase{
				Body: spell(body + `; database = "DB"`), At: argument, Says: []string{fmt.Sprint(e.bytes, " bytes long in ", encoding), "use a shorter name"},
			}
		}
		cases[encoding+"filter"] = acctest.FindingCase{
			Body: spell(`database = "DB"; tables = ["t"]; publish = ["insert"]; row_filters = { t = "@ > 0" }`), Says: []string{"cut down to the column " + short},
		}
		for _, kind := range []string{"publication", "subscription"} {
			dataSources += spell(fmt.Sprintf("data \"postgresql_%[1]s\" \"%[2]s%[1]s\" {\ndatabase = \"DB\"\nname = \"@\"\n}\n", kind, encoding))
		}
		if encoding == "EUC_JP" {
			for label, body := range map[string]string{
				"name": `name = "한"`, "comment": `comment = "a 한"`, "filter": `tables = ["t"]; row_filters = { t = "'한' = ''" }`,
			} {
				cases["lacking_"+label] = acctest.FindingCase{Body: spell(body + `; database = "DB"`), Says: []string{"EUC_JP", `no character "한" (U+D55C)`}}
			}
			cases["altered"] = acctest.FindingCase{Body: spell(`database = "DB"; comment = "¦"`), Says: []string{`no character "¦"`}}
		}
	}
	cases["database"] = acctest.FindingCase{Body: `database = "` + strings.Repeat("é", 32) + `"`, Says: []string{"64 bytes long in UTF8"}}

	f := acctest.NewFixture(t)
	planned := f.Config(cases.HCL() + dataSources).Plan()
	for label, c := range cases {
		about := planned.About(label)
		planned.Require(len(about) == 1 && about[0].Severity == tfcli.Error && acctest.Holds(about[0].Detail, c.Says...) &&
			acctest.Holds(about[0].Snippet.Code, c.At), "one error for %s with %q", label, c.Says)
	}
	for encoding := range encodings {
		for _, kind := range []string{"publication", "subscription"} {
			planned.Require(acctest.Holds(fmt.Sprint(planned.About(encoding+kind)), "bytes long in "+encoding), "an error for the %s in %s", kind, encoding)
		}
	}

	short := strings.Repeat("é", 31)
	f.Config(acctest.PublicationHCL("p")+acctest.ImportHCL("postgresql_publication.p", short+"é")).Plan().Fails("Cannot import", "64 bytes long in UTF8")

	role := pgtest.UniqueName(strings.Repeat("r", 57))
	f.DB.Exec("CREATE ROLE " + role + " SUPERUSER")
	f.Provider(`role = "`+role+`x"`).Config(acctest.PublicationHCL("p")).Plan().Fails("64 bytes long", "cut it down")
}

func TestSubscriptionAcrossEncodings(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 15)
	long, short := strings.Repeat("é", 40), strings.Repeat("é", 31)
	l := acctest.NewLink(t)
	l.Publisher.Exec("CREATE PUBLICATION " + short + " FOR TABLE t")
	l.Fixture = acctest.FixtureOn(t, encodedDB(t, pgtest.SharedSubscriber(t), "LATIN1", acctest.LinkTables))
	l.Set(`name = "`+long+`"`, `slot_name = "`+l.Name+`"`, `publications = ["`+long+`"]`)

	l.WithPublisher().Apply().Fails("on the publisher", "80 bytes long in UTF8")
	l.LeavesNothing()
	l.Set("publisher").Apply().Fails(long, "80 bytes long")
	l.LeavesNothing()

	l.WithPublisher().Start(`publications = ["` + short + `"]`)
	acctest.Equal(t, l.Catalog("subname"), long)
	l.Destroy().OK()
	l.LeavesNothing()
}

func TestNamesThatAreNotStoredInUTF8(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14)
	// These names would be in the way of other tests, as all databases share them.
	server := pgtest.NewServer(t, pgtest.Options{})
	long := strings.Repeat("é", 40)
	latin := encodedDB(t, server, "LATIN1", "CREATE ROLE "+long+" SUPERUSER", "CREATE DATABASE "+long+" ENCODING 'LATIN1' TEMPLATE template0")
	server.Database("postgres").For(t).Exec("CREATE DATABASE 売上 ENCODING 'EUC_JP' TEMPLATE template0")
	raw := encodedDB(t, server, "SQL_ASCII", `DO $$ BEGIN EXECUTE 'CREATE TABLE caf' || convert_from('\xe9', 'SQL_ASCII') || ' (id int PRIMARY KEY)'; END $$`)

	f := acctest.FixtureOn(t, latin)
	f.Converge(acctest.PublicationHCL("latin", `database = "`+long+`"`, `owner = "`+long+`"`) +
		acctest.PublicationHCL("raw", `database = "`+raw.Name+`"`, `tables = ["caf\U0010FFE9"]`) +
		acctest.SlotBlock("latin", `database = "`+long+`"`) +
		strings.Replace(acctest.SlotBlock("japanese", `database = "売上"`), `"s"`, `"japanese"`, 1))
	acctest.Equal(t, raw.Value("SELECT count(*) FROM pg_publication_rel"), "1")
	acctest.Equal(t, latin.Value("SELECT count(*) FROM pg_shdepend JOIN pg_roles r ON r.oid = refobjid WHERE rolname = '"+long+"'"), "1")
	acctest.Equal(t, latin.Value("SELECT count(DISTINCT datoid) FROM pg_replication_slots"), "2")

	// The role's name fits only in LATIN1, and a replication connection must find the database too.
	if server.AtLeast(17) {
		slot := acctest.FixtureOn(t, latin).Provider(`role = "` + long + `"`)
		slot.Config(acctest.SlotBlock("altered", `database = "`+long+`"`)).Apply().Quiet()
		slot.Config(acctest.SlotBlock("altered", `database = "`+long+`"`, "failover = true")).Apply().Quiet()
		acctest.Equal(t, latin.Strings("SELECT slot_name FROM pg_replication_slots WHERE failover"), []string{"altered"})
	}

	login := latin.Endpoint()
	login.User = "rôle"
	latin.Exec("CREATE ROLE rôle LOGIN PASSWORD " + pgtest.Literal(login.Password))
	f.ProviderAt(login).Plan().Fails("sent in UTF-8")
}

// The server's own conversions show that validate refuses no name that some database would keep.
func TestValidateTakesEveryNameThatFitsSomeEncoding(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	db := pgtest.NewDB(t, `CREATE FUNCTION decoded(bytes bytea, encoding name) RETURNS text LANGUAGE plpgsql AS $$
		BEGIN RETURN convert_from(bytes, encoding); EXCEPTION WHEN OTHERS THEN RETURN NULL; END $$`)
	// The encodings up to number 34 are those that a server can have.
	names := db.Strings(`SELECT DISTINCT name FROM (
		SELECT repeat(decoded(decode(to_hex(code), 'hex'), pg_encoding_to_char(e)), 63) FROM generate_series(8, 34) e, generate_series(128, 255) code
		UNION ALL SELECT repeat(decoded(decode(to_hex(high * 256 + low), 'hex'), pg_encoding_to_char(e)), 31)
		FROM generate_series(1, 5) e, generate_series(161, 254) high, generate_series(161, 254) low) names(name) WHERE name IS NOT NULL`)
	if len(names) < 10_000 {
		t.Fatalf("the server converted only %d characters", len(names))
	}
	for _, name := range names {
		_, err := ir.ParseName(name)
		acctest.Must(t, err)
	}
}

func TestDatabaseMadeAnewInAnotherEncoding(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	long, short := strings.Repeat("é", 40), strings.Repeat("é", 31)
	f := acctest.FixtureOn(t, encodedDB(t, pgtest.Shared(t), "LATIN1"))
	f.Config(acctest.FeedHCL("p", `name = "`+long+`"`)).Apply().OK()

	acctest.Must(t, f.DB.Drop())
	_, err := f.DB.Server.CreateDatabase(f.DB.Name, "CREATE PUBLICATION "+short)
	acctest.Must(t, err)
	f.Destroy().OK()
	acctest.Equal(t, f.DB.Value("SELECT pubname FROM pg_publication"), short)
}
