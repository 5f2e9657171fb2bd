package acceptance

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

// The CDC guide asks for a name in lower case, because Debezium passes it to pgoutput as it is.
func TestUnquotedPublicationNameIsFoldedByPgoutput(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14)
	db, slot := pgtest.NewDB(t, acctest.FeedTable, `CREATE PUBLICATION "Orders" FOR TABLE t`), pgtest.UniqueName("slot")
	db.Exec("SELECT pg_create_logical_replication_slot($1, 'pgoutput')", slot)
	db.Exec("INSERT INTO t VALUES (1)")
	inserts := func(verb, publication string) ([]string, error) {
		return db.Endpoint().TryStrings("SELECT count(*) FROM pg_logical_slot_"+verb+"_binary_changes($1, NULL, NULL, 'proto_version', '1', 'publication_names', $2) "+
			"WHERE chr(get_byte(data, 0)) = 'I'", slot, publication)
	}
	requireWaiting := func(want string) {
		waiting, err := inserts("peek", `"Orders"`)
		acctest.Must(t, err)
		acctest.Equal(t, waiting, []string{want})
	}
	requireWaiting("1")

	sent, err := inserts("get", "Orders")
	if !db.Server.AtLeast(18) {
		acctest.Equal(t, err != nil && acctest.Holds(err.Error(), `publication "orders" does not exist`), true)
		requireWaiting("1")
		return
	}
	acctest.Must(t, err)
	acctest.Equal(t, sent, []string{"0"})
	requireWaiting("0")
}
