//go:build extras

package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestAdoptSubscriptionsAndSlots(t *testing.T) {
	t.Parallel()
	for _, way := range []string{"replace-provider", "moved"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			incumbent, err := tfcli.Incumbent()
			must(t, err)
			l := linkBetween(t, pgtest.Shared(t), pgtest.SharedSubscriber(t), incumbent)
			config := fmt.Sprintf(`
				resource "postgresql_subscription" "own_old" {
				  name         = %[1]q
				  conninfo     = %[2]q
				  publications = ["p"]
				}
				resource "postgresql_subscription" "lent_old" {
				  name         = "lent"
				  conninfo     = %[2]q
				  publications = ["q"]
				  create_slot  = false
				  slot_name    = %[3]q
				}
				resource "postgresql_replication_slot" "slot_old" {
				  name   = %[4]q
				  plugin = "test_decoding"
				}`, l.name, l.publisher.Endpoint().ConnInfo(), l.makeSlot(), pgtest.UniqueName("slot"))
			l.write("versions.tf", tfcli.RequiredProviders(map[string]string{"postgresql": tfcli.IncumbentSource})).config(config).apply().ok()
			before := l.streams("t", "u").catalog("oid, xmin")

			const waiver = `waive = ["subscription-password-in-state"]`
			if way == "moved" {
				config = strings.ReplaceAll(config, `_old" {`, "\" {\nprovider = pgrepl")
				for _, address := range []string{"postgresql_subscription.own", "postgresql_subscription.lent", "postgresql_replication_slot.slot"} {
					config += fmt.Sprintf("\nmoved {\nfrom = %[1]s_old\nto = %[1]s\n}", address)
				}
				l.write("versions.tf", tfcli.RequiredProviders(map[string]string{"postgresql": tfcli.IncumbentSource, "pgrepl": tfcli.Source})).
					write("pgrepl.tf", tfcli.ProviderBlock("pgrepl", l.db.Endpoint(), waiver)).config(config)
			} else {
				l.write("versions.tf", tfcli.RequiredProviders(map[string]string{"postgresql": tfcli.Source})).provider(waiver)
				l.run("state", "replace-provider", "-auto-approve", tfcli.IncumbentSource, tfcli.Source).ok()
			}
			adopted := l.apply().quiet()
			for address, action := range adopted.Changes {
				adopted.require(action == tfcli.Move, "no change to %s", address)
			}
			equal(t, l.settled().streams("t", "u").catalog("oid, xmin"), before)

			l.destroy().ok()
			equal(t, l.db.Strings(linkSlots), nil)
			l.publisher.WaitFor("SELECT left(slot_name, 4) FROM ("+linkSlots+") slots", "slot")
		})
	}
}
