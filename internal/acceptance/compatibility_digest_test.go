package acceptance

import (
	"encoding/json"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

const stateFile = "terraform.tfstate"

// storedDigests gives the digests in each resource's private state, by address. It leaves out resources that have none.
func storedDigests(f *acctest.Fixture) map[string][]string {
	f.T.Helper()
	var state struct {
		Resources []struct {
			Type, Name string
			Instances  []struct{ Private []byte }
		}
	}
	acctest.Must(f.T, json.Unmarshal([]byte(f.Read(stateFile)), &state))
	digests := map[string][]string{}
	for _, resource := range state.Resources {
		var private struct{ Handover []byte }
		var handover struct {
			BeforeDrift []string `json:"before_drift"`
		}
		acctest.Must(f.T, json.Unmarshal(resource.Instances[0].Private, &private))
		acctest.Must(f.T, json.Unmarshal(private.Handover, &handover))
		if len(handover.BeforeDrift) > 0 {
			digests[resource.Type+"."+resource.Name] = handover.BeforeDrift
		}
	}
	return digests
}

// requireSameDigests has both builds refresh the same state after drift, and requires them to store the same digest
// for every resource. It leaves the current build in use, on the state that the release wrote.
func requireSameDigests(f *acctest.Fixture, resourceCount int) {
	f.T.Helper()
	beforeRefresh := f.Read(stateFile)
	f.UseBuild(tfcli.Release020.Build).Apply("-refresh-only").OK()
	fromRelease, releasedState := storedDigests(f), f.Read(stateFile)
	acctest.Equal(f.T, len(fromRelease), resourceCount)

	f.Write(stateFile, beforeRefresh).UseBuild(tfcli.Provider).Apply("-refresh-only").OK()
	acctest.Equal(f.T, storedDigests(f), fromRelease)
	f.Write(stateFile, releasedState)
}

func TestCompatibilityOfThePublishersDigests(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, acctest.LeavesSchema, "CREATE PUBLICATION shared; CREATE TABLE member (id int PRIMARY KEY, v int)").UseBuild(tfcli.Release020.Build)
	slot := pgtest.UniqueName("slot")
	config := acctest.PublicationHCL("p", `tables = ["u"]`, `column_lists = { u = ["id", "v"] }`, `row_filters = { u = "id > 0" }`) +
		acctest.MemberHCL("m", "member", `columns = ["id", "v"]`) +
		acctest.IdentityHCL("t", "t", "index", `index = "t_key"`) +
		acctest.PolicyHCL(onDDL, `include = ["ev"]`) +
		acctest.SlotBlock(slot, `plugin = "test_decoding"`)
	f.Config(config).Apply().Quiet()
	f.DB.Exec("DROP SCHEMA pgrepl CASCADE; ALTER TABLE u RENAME v TO w; ALTER TABLE member RENAME v TO w; DROP INDEX t_key")
	f.DB.Exec("SELECT pg_drop_replication_slot($1), pg_create_logical_replication_slot($1, 'pgoutput')", slot)

	requireSameDigests(f, 5)
	f.DB.Exec("SELECT pg_drop_replication_slot($1)", slot)

	// These findings fail a plan, and so a destroy, unless a digest shows that the configuration is unchanged.
	f.Plan().OK().Warns("unknown-published-column", "public.u").Warns("unknown-published-column", "public.member").Warns("unknown-replica-identity-index")
	f.Config(strings.ReplaceAll(config, `"v"`, `"typo"`)).Plan().Refuses("unknown-published-column", "typo")
	f.Config(config).Destroy().OK()
	acctest.Equal(t, f.DB.Strings("SELECT pubname FROM pg_publication"), []string{"shared"})
	acctest.Equal(t, f.DB.Strings(listings), nil)
}

func TestCompatibilityOfTheSubscribersDigests(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	p := newReleasedPair(t)
	// To the state from before it, a switch is drift of both the switchover and the subscription.
	beforeSwitch := p.Read(stateFile)
	p.SwitchTo(onSubscriber).Write(stateFile, beforeSwitch)

	requireSameDigests(p.Fixture, 2)

	p.Apply().Quiet().Plans(switchoverUpdate)
	p.HasPrimary(onSubscriber).Settled()
}
