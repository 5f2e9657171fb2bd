package schematest

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
)

// Client runs psql and pg_dump on one database.
type Client struct {
	T  *testing.T
	DB *pgtest.DB
	// Programs is the server whose psql and pg_dump are used.
	Programs *pgtest.Server
}

// ClientOf uses the programs of the database's own server.
func ClientOf(t *testing.T, db *pgtest.DB) Client { return Client{T: t, DB: db, Programs: db.Server} }

func (c Client) run(program, input string, arguments ...string) (string, error) {
	command := exec.CommandContext(c.T.Context(), c.Programs.Program(program), append(arguments, "--dbname", c.DB.Endpoint().ConnInfo())...)
	command.Stdin = strings.NewReader(input)
	output, err := command.CombinedOutput()
	return string(output), err
}

// Paste runs SQL through psql, and fails the test at the first error.
func (c Client) Paste(sql string) {
	c.T.Helper()
	if output, err := c.run("psql", sql, "--no-psqlrc", "--quiet", "--output", os.DevNull, "--echo-errors", "--set", "ON_ERROR_STOP=1"); err != nil {
		c.T.Fatalf("%v\n%s\nin:\n%.6000s", err, output, sql)
	}
}

var reportedError = regexp.MustCompile(`ERROR: .*`)

// PasteLeniently runs SQL through psql, and gives the errors of the statements that fail.
func (c Client) PasteLeniently(sql string) []string {
	c.T.Helper()
	output, err := c.run("psql", sql, "--no-psqlrc", "--quiet", "--output", os.DevNull)
	if err != nil {
		c.T.Fatalf("%v\n%s", err, output)
	}
	return reportedError.FindAllString(output, -1)
}

// The restrictions differ in every dump, and the setting is newer than some servers.
var notPortable = regexp.MustCompile(`(?m)^(\\(un)?restrict .*|SET transaction_timeout = 0;)\n`)

func (c Client) dump() string {
	c.T.Helper()
	output, err := c.run("pg_dump", "", "--schema-only", "--no-publications", "--no-subscriptions", "--quote-all-identifiers")
	if err != nil {
		c.T.Fatalf("%v\n%s", err, output)
	}
	return notPortable.ReplaceAllString(output, "")
}

// newerSyntax matches what only the servers from each major on read. A user would take it out of a dump for an older one.
var newerSyntax = map[int]*regexp.Regexp{
	15: regexp.MustCompile(` UNLOGGED( SEQUENCE)`),
	16: regexp.MustCompile(` NO INDENT`),
	17: regexp.MustCompile(`,?MAINTAIN`),
	18: regexp.MustCompile(` CONSTRAINT "(?:[^"]|"")*"( NOT NULL)`),
}

// DumpFor gives the schema as SQL for a server that may be older.
func (c Client) DumpFor(server *pgtest.Server) string {
	c.T.Helper()
	dump := c.dump()
	if server.UncheckedMajor() < 18 {
		dump = createTable.ReplaceAllStringFunc(dump, withNotNullAfterwards)
	}
	for since, syntax := range newerSyntax {
		if server.UncheckedMajor() < since && since <= c.DB.Server.UncheckedMajor() {
			dump = syntax.ReplaceAllString(dump, "$1")
		}
	}
	return dump
}

var (
	createTable  = regexp.MustCompile(`(?s)CREATE TABLE (".*?") \(\n.*?;\n`)
	notNullApart = regexp.MustCompile(`\n    (?:CONSTRAINT \S+ )?NOT NULL ("\w+"),?`)
)

// withNotNullAfterwards moves each NOT NULL that PostgreSQL 18 writes apart from its column into a statement of its own.
func withNotNullAfterwards(create string) string {
	table := createTable.FindStringSubmatch(create)[1]
	statements := []string{strings.Replace(notNullApart.ReplaceAllString(create, ""), ",\n)", "\n)", 1)}
	for _, match := range notNullApart.FindAllStringSubmatch(create, -1) {
		statements = append(statements, "ALTER TABLE "+table+" ALTER "+match[1]+" SET NOT NULL;\n")
	}
	return strings.Join(statements, "")
}

var (
	dumpHeading = regexp.MustCompile(`(?m)^--\n-- Name: .*; Type: ([A-Z ]+); Schema: .*\n--\n`)
	// A dump sets the access method ahead of the first table that has it.
	dumpedMethod = regexp.MustCompile(`(?m)^SET default_table_access_method = (.*);$`)
	storesRows   = regexp.MustCompile(`(?m)^CREATE (UNLOGGED )?(TABLE|MATERIALIZED VIEW) `)
	// A restore may number the names of NOT NULL constraints in another order.
	numberedNotNull = regexp.MustCompile(` CONSTRAINT "\w+_not_null\d+"`)
	// It also stores the DEFAULT NULL that it writes for a child without its parent's default.
	nullDefault = regexp.MustCompile(`DEFAULT NULL::[a-z ]+`)
)

// Entries gives the entries of the dump, sorted. So are the lines of an ACL, whose order is only that of the GRANTs. Each entry
// starts with its type, as in "TABLE: CREATE TABLE ...".
func (c Client) Entries() []string {
	c.T.Helper()
	dump := nullDefault.ReplaceAllString(numberedNotNull.ReplaceAllString(c.dump(), ""), "DEFAULT NULL")
	types := []string{"SETTINGS"}
	for _, heading := range dumpHeading.FindAllStringSubmatch(dump, -1) {
		types = append(types, heading[1])
	}
	var entries []string
	var method string
	for i, entry := range dumpHeading.Split(dump, -1) {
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
		entries = append(entries, types[i]+": "+strings.Join(lines, "\n"))
	}
	slices.Sort(entries)
	return entries
}

// TypeOf gives the type of an entry, such as TABLE or FK CONSTRAINT.
func TypeOf(entry string) string {
	name, _, _ := strings.Cut(entry, ": ")
	return name
}

// Unlike gives the entries that only one of two sorted lists has. Those of the first start with "< ", and the others with "> ".
func Unlike(a, b []string) []string {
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
