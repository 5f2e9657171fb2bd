package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
)

type describedPublication struct {
	ID          string
	AllTables   bool `json:"all_tables"`
	Tables      []string
	Schemas     []string
	RowFilters  map[string]string   `json:"row_filters"`
	ColumnLists map[string][]string `json:"column_lists"`
	Publish     []string
	ViaRoot     bool `json:"publish_via_partition_root"`
	Owner       string
	Comment     string
	SQL         string
	Consumers   []describedConsumer
	Published   []struct {
		Name          string
		Columns       []string
		Filter        *string  `json:"row_filter"`
		FilterColumns []string `json:"filter_columns"`
		Identity      string   `json:"replica_identity"`
		Writable      bool
	} `json:"published_tables"`
}

type describedConsumer struct {
	Slot              string `json:"slot_name"`
	Active, Confirmed bool
	Application       string `json:"application_name"`
	Address           string `json:"client_address"`
}

func describePublications(f *fixture) map[string]describedPublication {
	f.t.Helper()
	return output[map[string]describedPublication](f.config(`
data "postgresql_publications" "all" {}
data "postgresql_publication" "each" {
  for_each = data.postgresql_publications.all.names
  name     = each.key
}
output "all" { value = data.postgresql_publication.each }`).apply().quiet(), "all")
}

func TestPublicationDataSourceNamesConsumers(t *testing.T) {
	t.Parallel()
	const awkward = `My 'feed', "b"`
	f := newFixture(t, consumerSchema, "CREATE PUBLICATION unread; CREATE PUBLICATION "+pgtest.Ident(awkward)+" FOR TABLE t")
	idle := describedConsumer{Slot: pgtest.UniqueName("idle")}
	f.db.Exec("SELECT pg_create_logical_replication_slot($1, 'pgoutput')", idle.Slot)
	name := f.db.Subscribe(awkward).Subscription
	onlySlots(f.db, 2)

	found := describePublications(f)
	equal(t, found[awkward].Consumers, []describedConsumer{idle, {name, true, true, name, "127.0.0.1"}})
	equal(t, found["unread"].Consumers, []describedConsumer{idle})

	found = describePublications(f.providerAt(f.db.NewRole("")))
	equal(t, found["unread"].Consumers, []describedConsumer{idle, {Slot: name, Active: true, Application: name}})
}

func TestPublicationsDataSourceFindsTheUnmanaged(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	f := newFixture(t, `CREATE PUBLICATION ours; CREATE PUBLICATION dbz_publication; CREATE PUBLICATION "By Hand"`)
	other := f.db.Server.NewDB(t, "CREATE PUBLICATION elsewhere")
	const code = "unmanaged-publication"
	cases := findingCases{
		"some":     {body: `managed = ["ours", "planned"]`, warns: code, at: "managed", says: []string{"- By Hand", code + ":dbz_publication"}},
		"none":     {body: `managed = []`, warns: code, says: []string{"- ours"}},
		"all":      {body: `managed = ["ours", "dbz_publication", "By Hand"]`},
		"unasked":  {},
		"waived":   {body: `managed = ["ours", "dbz_publication"]` + "\n" + `waive = ["` + code + `:By Hand"]`},
		"database": {body: `database = "` + other.Name + `"` + "\nmanaged = []", warns: code, says: []string{other.Name, "- elsewhere"}},
	}
	blocks := []string{`output "some" { value = { for key in ["names", "unmanaged"] : key => data.postgresql_publications.some[key] } }`}
	for name, c := range cases {
		blocks = append(blocks, fmt.Sprintf("data \"postgresql_publications\" %q {\n%s\n}", name, c.body))
	}
	applied := cases.judge(f.config(strings.Join(blocks, "\n")).apply().ok())
	equal(t, output[map[string][]string](applied, "some"), map[string][]string{
		"names": {"By Hand", "dbz_publication", "ours"}, "unmanaged": {"By Hand", "dbz_publication"},
	})

	f.config(`data "postgresql_publication" "p" { name = "Ours" }`).plan().fails("does not exist", "did you mean `ours`?")
}
