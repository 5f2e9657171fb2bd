package schema_test

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/connect"
	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile/schema"
	"terraform-provider-postgresql/internal/sqlgen"
)

// side is a database with a connection to read it by.
type side struct {
	*pgtest.DB
	t       *testing.T
	cluster *pg.Cluster
	// clients has the psql and pg_dump to use.
	clients *pgtest.Server
}

func sideOf(t *testing.T, db *pgtest.DB) side {
	return side{DB: db, t: t, cluster: acctest.Cluster(t, db), clients: db.Server}
}

// read reads the schema as a role that has no right but to connect, unless none is given.
func (s side) read(role ...string) *ir.Schema {
	s.t.Helper()
	var read *ir.Schema
	cluster := s.cluster
	if len(role) > 0 {
		cluster = clusterAs(s.t, s.Endpoint(), role[0])
		defer cluster.Close()
	}
	acctest.Must(s.t, cluster.Read(s.t.Context(), s.Name, func(tx *pg.Tx) (err error) {
		read, err = schema.Read(s.t.Context(), tx)
		return err
	}))
	return read
}

func (s side) run(program, input string, arguments ...string) (string, error) {
	command := exec.CommandContext(s.t.Context(), s.clients.Program(program), append(arguments, "--dbname", s.Endpoint().ConnInfo())...)
	command.Stdin = strings.NewReader(input)
	output, err := command.CombinedOutput()
	return string(output), err
}

// paste runs SQL through psql, and stops at the first error.
func (s side) paste(sql string) {
	s.t.Helper()
	if output, err := s.run("psql", sql, "--no-psqlrc", "--quiet", "--output", os.DevNull, "--echo-errors", "--set", "ON_ERROR_STOP=1"); err != nil {
		s.t.Fatalf("%v\n%s\nin:\n%.6000s", err, output, sql)
	}
}

// restrictions differ in every dump, and the setting is newer than some servers.
var notPortable = regexp.MustCompile(`(?m)^(\\(un)?restrict .*|SET transaction_timeout = 0;)\n`)

func (s side) dump() string {
	s.t.Helper()
	output, err := s.run("pg_dump", "", "--schema-only", "--no-publications", "--no-subscriptions", "--quote-all-identifiers")
	if err != nil {
		s.t.Fatalf("%v\n%s", err, output)
	}
	return notPortable.ReplaceAllString(output, "")
}

var (
	dumpHeading = regexp.MustCompile(`(?m)^--\n-- Name: .*\n--\n`)
	// A dump sets the access method ahead of the first table that has it.
	dumpedMethod = regexp.MustCompile(`(?m)^SET default_table_access_method = (.*);$`)
	storesRows   = regexp.MustCompile(`(?m)^CREATE (UNLOGGED )?(TABLE|MATERIALIZED VIEW) `)
	// A restore may number the names of NOT NULL constraints in another order.
	numberedNotNull = regexp.MustCompile(` CONSTRAINT "\w+_not_null\d+"`)
	// It also stores the DEFAULT NULL that it writes for a child without its parent's default.
	nullDefault = regexp.MustCompile(`DEFAULT NULL::[a-z ]+`)
)

// entries gives the entries of the dump, sorted. So are the lines of an ACL, whose order is only that of the GRANTs.
func (s side) entries() []string {
	s.t.Helper()
	var entries []string
	var method string
	dump := nullDefault.ReplaceAllString(numberedNotNull.ReplaceAllString(s.dump(), ""), "DEFAULT NULL")
	for _, entry := range dumpHeading.Split(dump, -1) {
		lines := slices.DeleteFunc(strings.Split(entry, "\n"), func(line string) bool {
			return line == "" || strings.HasPrefix(line, "--") || strings.HasPrefix(line, "SET default_table")
		})
		if strings.Contains(entry, "GRANT ") {
			slices.Sort(lines)
		}
		if storesRows.MatchString(entry) && !strings.Contains(entry, "\nPARTITION BY ") {
			lines = append(lines, "USING "+method)
		}
		if set := dumpedMethod.FindStringSubmatch(entry); set != nil {
			method = set[1]
		}
		entries = append(entries, strings.Join(lines, "\n"))
	}
	slices.Sort(entries)
	return entries
}

// unlike gives the entries that only one of two dumps has.
func unlike(a, b []string) []string {
	var entries []string
	for i, dump := range [][]string{a, b} {
		for _, entry := range dump {
			_, inFirst := slices.BinarySearch(a, entry)
			if _, inSecond := slices.BinarySearch(b, entry); inFirst != inSecond {
				entries = append(entries, []string{"< ", "> "}[i]+entry)
			}
		}
	}
	return entries
}

func compare(want, have side) *schema.Comparison {
	want.t.Helper()
	return schema.Compare(want.read(), have.read(), schema.Options{})
}

// describe gives a line for each difference, such as "view public.v: query".
func describe(differences []ir.SchemaDifference) []string {
	var lines []string
	for _, d := range differences {
		var what []string
		switch {
		case d.Want == nil:
			what = append(what, "surplus")
		case d.Have == nil:
			what = append(what, "missing")
		}
		for _, property := range d.Changed {
			what = append(what, string(property))
		}
		for _, property := range d.Undecided {
			what = append(what, "perhaps "+string(property))
		}
		if d.Tolerable {
			what = append(what, "tolerable")
		}
		lines = append(lines, fmt.Sprintf("%s: %s", strings.TrimSpace(string(d.Object().ID.Kind)+" "+d.Object().ID.Name), strings.Join(what, ", ")))
	}
	return lines
}

// explain is describe with the texts that differ.
func explain(differences []ir.SchemaDifference) string {
	var text strings.Builder
	for i, d := range differences {
		fmt.Fprintln(&text, describe(differences[i : i+1])[0], d.Lacking, d.Surplus)
		for _, property := range slices.Concat(d.Changed, d.Undecided) {
			if d.Have != nil {
				fmt.Fprintf(&text, "  want %s %s\n  have %s %s\n", d.Want.Definition, d.Want.Properties[property], d.Have.Definition, d.Have.Properties[property])
			}
		}
	}
	return text.String()
}

// script gives the SQL of all repairs as a message prints it, and the differences for which there is none.
func script(comparison *schema.Comparison) (sql string, unmendable []string) {
	var statements []string
	for _, repair := range comparison.Repairs(comparison.Differences) {
		statements = append(statements, sqlgen.SchemaRepair(repair)...)
		if len(repair.Steps) == 0 {
			unmendable = append(unmendable, describe(repair.Differences)...)
		}
	}
	return check.Indent(strings.Join(statements, "\n")), unmendable
}

// mend pastes the repairs, and requires that each difference has one and that none is left.
func mend(want, have side) {
	want.t.Helper()
	sql, unmendable := script(compare(want, have))
	acctest.Equal(want.t, unmendable, nil)
	have.paste(sql)
	if left := compare(want, have).Differences; len(left) > 0 {
		want.t.Fatalf("left after the repair:\n%s\nwhich was:\n%.6000s", explain(left), sql)
	}
}

func clusterAs(t testing.TB, e pgtest.Endpoint, role string) *pg.Cluster {
	t.Helper()
	server, err := connect.Own(connect.Params{
		"host": e.Host, "port": strconv.Itoa(e.Port), "dbname": e.Database, "user": e.User, "password": e.Password, "sslmode": "disable",
	}, connect.Access{})
	acctest.Must(t, err)
	return pg.New(pg.Settings{Server: server, Role: role, MaxConnections: 1, LockTimeout: time.Second, Log: func(context.Context, string, string) {}})
}

// newServer starts a server that has the roles of the test schemas. bin is empty for the usual version.
func newServer(t *testing.T, bin string) *pgtest.Server {
	server := pgtest.NewServer(t, pgtest.Options{BinDir: bin})
	acctest.Must(t, server.Database("postgres").TryExec(`CREATE ROLE app LOGIN; CREATE ROLE keeper; CREATE ROLE "Odd ""one"", =/"; CREATE ROLE stranger`))
	return server
}

func needsClients(t *testing.T, server *pgtest.Server) {
	if !server.HasClients() {
		t.Skip("this build of PostgreSQL has no pg_dump")
	}
}

var (
	//go:embed testdata/every_kind.sql
	everyKind string
	//go:embed testdata/printed.sql
	printedForms string
)
