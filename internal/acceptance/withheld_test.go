package acceptance

import (
	"strings"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

const (
	ignoredRestriction = "redundant-row-filter"
	childrenUnlimited  = "children-not-restricted"
	notConfigured      = "restriction-not-configured"
	columnRenamed      = "withheld-column-renamed"
	tableRenamed       = "restricted-table-renamed"
	columnUnmatched    = "withheld-column-unmatched"
	overlapping        = "publications-overlap"

	// peopleTable holds in ssn, and in the rows with a negative id, what the tests withhold.
	peopleTable = "CREATE SCHEMA s; CREATE TABLE s.people (id int PRIMARY KEY, name text, ssn text)"
	onlyPeople  = `tables = ["s.people"]`
	peopleList  = `column_lists = { "s.people" = ["id", "name"] }`
	peopleRows  = `row_filters = { "s.people" = "id > 0" }`

	// restamp changes the stamp of the publication p, as a restore would, and nothing else.
	restamp = "ALTER PUBLICATION p OWNER TO pg_database_owner; ALTER PUBLICATION p OWNER TO CURRENT_USER"
)

// secretValue writes a row whose third column is withheld, and secretRow a row that is withheld whole.
func secretValue(table string) string {
	return "INSERT INTO " + table + " VALUES (1, 'plain', 'secret'); DELETE FROM " + table
}

func secretRow(table string) string {
	return "INSERT INTO " + table + " VALUES (1, 'plain'), (-1, 'secret'); DELETE FROM " + table
}

// requireSent makes the write, and requires that a slot sends just these of the words plain and secret.
func requireSent(f *acctest.Fixture, publication, write, want string) {
	f.T.Helper()
	slot := pgtest.UniqueName("peek")
	f.DB.Exec("SELECT pg_create_logical_replication_slot($1, 'pgoutput')", slot)
	f.DB.Exec(write)
	f.DB.Exec("CHECKPOINT")
	sent := f.DB.Value(`SELECT COALESCE(string_agg(encode(data, 'escape'), ''), '')
		FROM pg_logical_slot_peek_binary_changes($1, NULL, NULL, 'proto_version', '1', 'publication_names', $2)`, slot, publication)
	f.DB.Exec("SELECT pg_drop_replication_slot($1)", slot)
	var words []string
	for _, word := range []string{"plain", "secret"} {
		if strings.Contains(sent, word) {
			words = append(words, word)
		}
	}
	acctest.Equal(f.T, strings.Join(words, " "), want)
}

// offered gives the first piece of code in a finding, and the waiver that ends it.
func offered(r acctest.Result, code string) (remedy, waiver string) {
	finding := r.Findings(code)[0]
	return acctest.OfferedCode(finding)[0], acctest.OfferedWaiver(finding)
}
