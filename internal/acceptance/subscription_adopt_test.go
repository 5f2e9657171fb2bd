//go:build extras

package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestAdoptSubscriptionsAndSlots(t *testing.T) {
	t.Parallel()
	for _, way := range []string{"replace-provider", "moved"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			incumbent, err := tfcli.Incumbent()
			acctest.Must(t, err)
			l := acctest.LinkBetween(t, pgtest.SharedPublisher(t), pgtest.SharedSubscriber(t), incumbent)
			config := fmt.Sprintf(`
				resource "postgresql_subscription" "own_old" {
				  name         = %[1]q
				  conninfo     = %[2]q
				  publications = ["p"]
				  database     = null
				  create_slot  = null
				  slot_name    = null
				}
				resource "postgresql_subscription" "lent_old" {
				  name         = "%[1]s_lent"
				  conninfo     = %[2]q
				  publications = ["q"]
				  create_slot  = false
				  slot_name    = %[3]q
				}
				resource "postgresql_replication_slot" "slot_old" {
				  name   = %[4]q
				  plugin = "test_decoding"
				}
				output "references" {
				  value = [
				    postgresql_subscription.own_old.id, postgresql_subscription.own_old.database, tostring(postgresql_subscription.own_old.create_slot),
				    postgresql_subscription.lent_old.slot_name, postgresql_replication_slot.slot_old.id,
				  ]
				}`, l.Name, l.Publisher.Endpoint().ConnInfo(), l.MakeSlot(), pgtest.UniqueName("slot"))
			created := l.Write("versions.tf", tfcli.RequiredProviders(map[string]string{"postgresql": tfcli.IncumbentSource})).Config(config).Apply().OK()
			before := l.Streams("t", "u").Catalog("oid, xmin")

			const waiver = `waive = ["subscription-password-in-state"]`
			if way == "moved" {
				config = strings.NewReplacer(`_old" {`, "\" {\nprovider = pgrepl", "_old.", ".").Replace(config)
				for _, address := range []string{"postgresql_subscription.own", "postgresql_subscription.lent", "postgresql_replication_slot.slot"} {
					config += fmt.Sprintf("\nmoved {\nfrom = %[1]s_old\nto = %[1]s\n}", address)
				}
				l.Write("versions.tf", tfcli.RequiredProviders(map[string]string{"postgresql": tfcli.IncumbentSource, "pgrepl": tfcli.Source})).
					Write("pgrepl.tf", tfcli.ProviderBlock("pgrepl", l.DB.Endpoint(), waiver)).Config(config)
			} else {
				l.Write("versions.tf", tfcli.RequiredProviders(map[string]string{"postgresql": tfcli.Source})).Provider(waiver)
				l.Run("state", "replace-provider", "-auto-approve", tfcli.IncumbentSource, tfcli.Source).OK()
			}
			adopted := l.Apply().Quiet()
			requireOnlyMoves(adopted)
			acctest.Equal(t, acctest.Output[[]string](adopted, "references"), acctest.Output[[]string](created, "references"))
			acctest.Equal(t, l.Settled().Streams("t", "u").Catalog("oid, xmin"), before)

			l.Destroy().OK()
			acctest.Equal(t, l.DB.Strings(acctest.LinkSlots), nil)
			l.Publisher.WaitFor("SELECT left(slot_name, 4) FROM ("+acctest.LinkSlots+") slots", "slot")
		})
	}
}
