package pgtest

import (
	"regexp"
	"slices"
	"strings"
)

var (
	dumpHeading        = regexp.MustCompile(`(?m)^--\n-- (?:Name: .*|PostgreSQL database dump.*)\n--\n`)
	publicationEntry   = regexp.MustCompile(`^(?:CREATE|ALTER|COMMENT ON) PUBLICATION `)
	identityStatements = regexp.MustCompile(`(?m)^ALTER TABLE ONLY (?:"[^"]*"|[^" ])+ REPLICA IDENTITY (?:"[^"]*"|[^";])+;`)
)

// TryDump gives pg_dump's statements for publications and replica identities, sorted. Two databases with the same
// definitions give the same text.
func (d *Database) TryDump() (string, error) {
	if !d.Server.HasClients() {
		return d.dumpFromCatalog()
	}
	sql, err := d.pgDump()
	if err != nil {
		return "", err
	}
	var statements []string
	for _, entry := range dumpHeading.Split(sql, -1) {
		entry = strings.TrimSpace(entry)
		if publicationEntry.MatchString(entry) {
			statements = append(statements, strings.Replace(entry, ";\n\n\nALTER PUBLICATION", ";\nALTER PUBLICATION", 1))
		} else {
			statements = append(statements, identityStatements.FindAllString(entry, -1)...)
		}
	}
	slices.Sort(statements)
	return strings.Join(statements, "\n"), nil
}

// CopySchemaTo creates the tables of d in another database, without publications, owners or grants.
func (d *Database) CopySchemaTo(target *Database) error {
	if !d.Server.HasClients() {
		return d.copySchemaFromCatalog(target)
	}
	sql, err := d.pgDump("--no-publications", "--no-owner", "--no-privileges", "--no-comments")
	if err != nil {
		return err
	}
	// The target may be older than this setting.
	return target.TryExec(strings.Replace(sql, "SET transaction_timeout = 0;", "", 1))
}

// RestoreInto runs pg_dump, with the flags, and pg_restore. Both use the superuser.
func (db *DB) RestoreInto(target *DB, flags ...string) {
	db.t.Helper()
	home, archive := db.Server.home, db.Server.home.path(UniqueName("dump"))
	_, err := home.run(db.Server.Program("pg_dump"), append(flags, "--format", "custom", "--file", archive, "--dbname", db.local().ConnInfo())...)
	must(db.t, err)
	out, err := home.run(db.Server.Program("pg_restore"), "--exit-on-error", "--dbname", target.local().ConnInfo(), archive)
	must(db.t, err)
	if out != "" {
		db.t.Fatalf("pg_restore said: %s", out)
	}
}
