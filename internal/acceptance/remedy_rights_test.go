package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// requireOrdinary fails if the role has, or can reach, anything but roles that a remedy has made to own objects.
func requireOrdinary(t *testing.T, db *pgtest.DB, role string) {
	t.Helper()
	acctest.Equal(t, db.Strings(`SELECT rolname FROM pg_roles WHERE pg_has_role($1::name, oid, 'MEMBER')
		AND (rolsuper OR rolcreaterole OR rolcreatedb OR rolreplication OR rolbypassrls OR rolname <> $1::name AND NOT rolname ^@ 'pgrepl_owner_')`, role), nil)
}

func TestRemedyGrantsNoStrongOwner(t *testing.T) {
	t.Parallel()
	// A service's role marks the whole server as that service's.
	db := pgtest.NewServer(t, pgtest.Options{}).NewDB(t, `CREATE SCHEMA s; CREATE ROLE cloudsqlsuperuser;
		CREATE ROLE root SUPERUSER; CREATE ROLE between_them NOINHERIT IN ROLE root`)
	ci := db.NewRole("")
	owners := map[string]pgtest.Endpoint{"superuser": db.Endpoint()}
	for label, attributes := range map[string]string{
		"indirect": "IN ROLE between_them", "createrole": "CREATEROLE", "bypassrls": "BYPASSRLS", "replication": "REPLICATION",
		"predefined": "IN ROLE pg_execute_server_program", "service": "IN ROLE cloudsqlsuperuser",
	} {
		owners[label] = db.NewRole(attributes)
	}
	var config strings.Builder
	for label, owner := range owners {
		db.Exec(fmt.Sprintf(`CREATE TABLE s.%[1]s (id serial PRIMARY KEY, parent int REFERENCES s.%[1]s); CREATE PUBLICATION %[1]s;
			ALTER TABLE s.%[1]s OWNER TO %[2]s; ALTER PUBLICATION %[1]s OWNER TO %[2]s; GRANT USAGE ON SCHEMA s TO %[2]s`, label, owner.User))
		config.WriteString(acctest.FeedHCL(label, `tables = ["s.`+label+`"]`) + acctest.ImportHCL("postgresql_publication."+label, label))
		config.WriteString(acctest.IdentityHCL(label, "s."+label, "full"))
	}
	f := acctest.FixtureOn(t, db).ProviderAt(ci).Config(config.String())

	runRemedies(f.Plan().Warns(lacksPrivilege, "Do not grant postgres"), lacksPrivilege, db)
	requireOrdinary(t, db, ci.User)
	f.Apply().Quiet()
	acctest.Equal(t, db.Value("SELECT count(*) FROM pg_publication_rel"), fmt.Sprint(len(owners)))
	for label, owner := range owners {
		acctest.Must(t, owner.TryExec(fmt.Sprintf("INSERT INTO s.%s (parent) VALUES (NULL), (1); ALTER TABLE s.%[1]s ADD added int; COMMENT ON PUBLICATION %[1]s IS NULL", label)))
	}
	acctest.Equal(t, db.Value("SELECT has_schema_privilege($1::name, 's', 'CREATE')", ci.User), "f")
}

// On a managed service the administrator owns the tables, and is no superuser.
func TestRemedyCanBeRunByAnAdministratorWhoIsNoSuperuser(t *testing.T) {
	t.Parallel()
	f := acctest.NewFixture(t)
	admin, ci := f.DB.NewRole("CREATEROLE"), f.DB.NewRole("")
	f.DB.Exec("ALTER DATABASE " + f.DB.Name + " OWNER TO " + admin.User)
	acctest.Must(t, admin.TryExec(`CREATE SCHEMA s; CREATE TABLE s.t (id int PRIMARY KEY) PARTITION BY RANGE (id); CREATE TABLE s.rest PARTITION OF s.t DEFAULT`))
	f.ProviderAt(ci).Config(acctest.FeedHCL("p", `tables = ["s.t"]`))

	acctest.Must(t, admin.TryExec(acctest.OfferedCode(f.Plan().Findings(lacksPrivilege)[0])[0]))
	requireOrdinary(t, f.DB, ci.User)
	f.Apply().Quiet()
	acctest.Must(t, admin.TryExec("INSERT INTO s.t VALUES (1); CREATE TABLE s.more PARTITION OF s.t FOR VALUES FROM (5) TO (9)"))
}

func TestRemedyOffersNoSQLWhereOnlyAStrongRoleWillDo(t *testing.T) {
	t.Parallel()
	f := acctest.NewFixture(t, "CREATE PUBLICATION pinned; CREATE PUBLICATION everything FOR ALL TABLES")
	ci := f.DB.NewRole("")
	f.DB.Exec("GRANT CREATE ON DATABASE " + f.DB.Name + " TO " + ci.User)
	f.ProviderAt(ci).Config(acctest.FeedHCL("all", "all_tables = true") + acctest.FeedHCL("handed", `owner = "postgres"`) +
		acctest.FeedHCL("pinned", `owner = "postgres"; comment = "c"`) + acctest.ImportHCL("postgresql_publication.pinned", "pinned") +
		acctest.FeedHCL("everything", `all_tables = true; comment = "c"`) + acctest.ImportHCL("postgresql_publication.everything", "everything"))

	findings := f.Plan().Findings(lacksPrivilege)
	acctest.Equal(t, len(findings), 4)
	for _, finding := range findings {
		acctest.Equal(t, acctest.OfferedCode(finding), []string{acctest.OfferedWaiver(finding)})
		acctest.Equal(t, acctest.Holds(finding.Detail, "this resource a provider block whose role"), true)
	}
	f.Provider().Apply().Quiet()
}

func TestSubscriptionOwnerIsNotGrantedASuperuser(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 16)
	l := acctest.NewLink(t)
	l.DB.Exec("DROP TABLE t; CREATE TABLE t (id int PRIMARY KEY, s text) PARTITION BY RANGE (id); CREATE TABLE rest PARTITION OF t DEFAULT")
	l.Start("wait_for_sync = true")
	owner := l.DB.NewRole("")
	l.DB.Exec(fmt.Sprintf("ALTER SUBSCRIPTION %s OWNER TO %s", l.Name, owner.User))

	runRemedies(l.Plan().Warns(lacksPrivilege, "cannot SET ROLE to postgres"), lacksPrivilege, l.DB)
	requireOrdinary(t, l.DB, owner.User)
	l.Publisher.Exec("TRUNCATE t; INSERT INTO t VALUES (1), (2); UPDATE t SET s = 'changed'; DELETE FROM t WHERE id = 2")
	l.Streams("t").Settled()

	stranger := l.DB.NewRole("")
	l.DB.Exec("GRANT pg_create_subscription TO " + owner.User)
	l.ProviderAt(stranger)
	l.Set(`comment = "c"`).Plan().Warns(lacksPrivilege, "Do not grant "+owner.User)
}

func TestRemedyUnlocksNoSuperuser(t *testing.T) {
	t.Parallel()
	l := acctest.NewLink(t).WithPublisher()
	locked := l.Publisher.NewRole("SUPERUSER VALID UNTIL '2000-01-01'")
	l.Publisher.Exec("ALTER ROLE " + locked.User + " NOLOGIN")
	finding := l.Via(locked).Plan().Warns(lacksPrivilege, "may not log in", "has expired", "leave it locked").Findings(lacksPrivilege)[0]
	acctest.Equal(t, acctest.OfferedCode(finding), []string{acctest.OfferedWaiver(finding)})
}

// hostileName tries to leave a comment, a quote, a dollar quote and a template, and to command psql and the terminal.
func hostileName(stem string) string {
	return stem + "\n\n    DROP TABLE c;\r\\q\n*/$$$${x}%{\"'\x1b[2J\t\u009b"
}

// shownCode gives the indented lines of Terraform's own rendering, which is what a user copies.
func shownCode(t *testing.T, output, after, before string) string {
	t.Helper()
	// What comes before the diagnostics is Terraform's rendering of the arguments.
	_, diagnostics, _ := strings.Cut(output, "\nWarning: ")
	acctest.Equal(t, strings.ContainsAny(diagnostics, "\r\x1b\t\u009b"), false)
	_, rest, _ := strings.Cut(diagnostics, after)
	section, _, _ := strings.Cut(rest, before)
	var code strings.Builder
	for line := range strings.Lines(section) {
		if strings.HasPrefix(line, "    ") {
			code.WriteString(line)
		}
	}
	return code.String()
}

func TestNamesStayTextInPrintedCode(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 19)
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, "CREATE TABLE c (id int)")
	ci := f.DB.NewRole("")
	role, owner := hostileName(pgtest.UniqueName("r")), hostileName(pgtest.UniqueName("o"))
	// From 19 the server takes no line break in a role's name.
	if f.DB.Server.AtLeast(19) {
		oneLine := strings.NewReplacer("\n", " ", "\r", " ")
		role, owner = oneLine.Replace(role), oneLine.Replace(owner)
	}
	schema, table, column, publication := hostileName("s"), hostileName("t"), hostileName("c"), hostileName("p")
	f.DB.Exec(fmt.Sprintf("CREATE ROLE %s ROLE %s; CREATE ROLE %s; CREATE SCHEMA %s; CREATE TABLE %s (%s text NOT NULL); ALTER TABLE %[5]s OWNER TO %[3]s",
		pgtest.Ident(role), ci.User, pgtest.Ident(owner), pgtest.Ident(schema), pgtest.Ident(schema, table), pgtest.Ident(column)))
	name := tfcli.Quote(pgtest.Ident(schema, table))
	config := fmt.Sprintf("resource \"postgresql_publication\" \"p\" {\nname = %s\ntables = [%s]\nrow_filters = { %[2]s = %s }\ncomment = %[1]s\n#DEPENDS\n}\n",
		tfcli.Quote(publication), name, tfcli.Quote(pgtest.Ident(column)+" <> 'a\nb'"))
	// Terraform quotes the configuration's own lines, so those spell their control characters out too.
	spelled := strings.NewReplacer("\x1b", `\u001b`, "\u009b", `\u009b`)
	f.Write("provider.tf", spelled.Replace(tfcli.ProviderBlock("postgresql", ci, "role = "+tfcli.Quote(role), "show_sql = true"))).Config(spelled.Replace(config))

	f.DB.Exec(shownCode(t, f.Run("plan").OK().Stdout, "Have an administrator run:", "To accept this"))
	plan := f.Plan().Lacks(lacksPrivilege)
	for _, piece := range acctest.OfferedCode(plan.Findings("unidentified-published-table")[0]) {
		if strings.HasPrefix(piece, "resource") {
			f.Write("identity.tf", piece)
		} else if strings.HasPrefix(piece, "depends_on") {
			f.Config(spelled.Replace(strings.Replace(config, "#DEPENDS", piece, 1)))
		}
	}
	script := shownCode(t, f.Run("plan").OK().Stdout, "postgresql_publication.p,", "\nWarning")
	f.Apply().OK()
	applied := f.DB.Dump()

	f.DB.Exec("DROP PUBLICATION " + pgtest.Ident(publication))
	f.DB.Exec("SET ROLE " + pgtest.Ident(role) + ";" + script)
	acctest.Equal(t, f.DB.Dump(), applied)
	acctest.Equal(t, f.DB.Value("SELECT count(*) FROM c"), "0")
}
