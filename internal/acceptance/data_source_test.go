package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

func TestPublicationDataSourceNamesConsumers(t *testing.T) {
	t.Parallel()
	const awkward = `My 'feed', "b"`
	f := acctest.NewFixture(t, acctest.ConsumerSchema, "CREATE PUBLICATION unread; CREATE PUBLICATION "+pgtest.Ident(awkward)+" FOR TABLE t")
	idle := acctest.DescribedConsumer{Slot: pgtest.UniqueName("idle")}
	f.DB.Exec("SELECT pg_create_logical_replication_slot($1, 'pgoutput')", idle.Slot)
	name := f.DB.Subscribe(awkward).Subscription
	acctest.OnlySlots(f.DB, 2)

	found := acctest.DescribePublications(f)
	acctest.Equal(t, found[awkward].Consumers, []acctest.DescribedConsumer{
		idle, {Slot: name, Active: true, Confirmed: true, Application: name, Address: "127.0.0.1"},
	})
	acctest.Equal(t, found["unread"].Consumers, []acctest.DescribedConsumer{idle})

	found = acctest.DescribePublications(f.ProviderAt(f.DB.NewRole("")))
	acctest.Equal(t, found["unread"].Consumers, []acctest.DescribedConsumer{idle, {Slot: name, Active: true, Application: name}})
}

func TestPublicationsDataSourceFindsTheUnmanaged(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	f := acctest.NewFixture(t, `CREATE PUBLICATION ours; CREATE PUBLICATION dbz_publication; CREATE PUBLICATION "By Hand"`)
	other := f.DB.Server.NewDB(t, "CREATE PUBLICATION elsewhere")
	const code = "unmanaged-publication"
	cases := acctest.FindingCases{
		"some":     {Body: `managed = ["ours", "planned"]`, Warns: code, At: "managed", Says: []string{"- By Hand", code + ":dbz_publication"}},
		"none":     {Body: `managed = []`, Warns: code, Says: []string{"- ours"}},
		"all":      {Body: `managed = ["ours", "dbz_publication", "By Hand"]`},
		"unasked":  {},
		"waived":   {Body: `managed = ["ours", "dbz_publication"]` + "\n" + `waive = ["` + code + `:By Hand"]`},
		"database": {Body: `database = "` + other.Name + `"` + "\nmanaged = []", Warns: code, Says: []string{other.Name, "- elsewhere"}},
	}
	blocks := []string{`output "some" { value = { for key in ["names", "unmanaged"] : key => data.postgresql_publications.some[key] } }`}
	for name, c := range cases {
		blocks = append(blocks, fmt.Sprintf("data \"postgresql_publications\" %q {\n%s\n}", name, c.Body))
	}
	applied := cases.Judge(f.Config(strings.Join(blocks, "\n")).Apply().OK())
	acctest.Equal(t, acctest.Output[map[string][]string](applied, "some"), map[string][]string{
		"names": {"By Hand", "dbz_publication", "ours"}, "unmanaged": {"By Hand", "dbz_publication"},
	})

	f.Config(`data "postgresql_publication" "p" { name = "Ours" }`).Plan().Fails("does not exist", "did you mean `ours`?")
}
