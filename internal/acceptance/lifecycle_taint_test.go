package acceptance

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

const copyIntoFilled = "subscription-copy-into-filled-table"

// failedCreate leaves a tainted subscription that has copied t, and cannot copy u until its constraint goes.
func failedCreate(t *testing.T) (l *acctest.Link, oid string) {
	t.Helper()
	l = acctest.NewLinkFromOwnServer(t).Set(`publications = ["p", "q"]`, "wait_for_sync = true", `timeouts = { create = "5s" }`)
	l.DB.Exec("ALTER TABLE u ADD CONSTRAINT never CHECK (false)")
	l.Apply().Refuses("subscription-not-running", "public.u", "terraform untaint")
	l.Set("timeouts")
	return l, l.Streams("t").Catalog("oid")
}

func TestSubscriptionWhoseFirstCopyFailsIsKept(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	l, oid := failedCreate(t)
	l.DB.Exec("ALTER TABLE u DROP CONSTRAINT never")
	l.Plan().Warns(copyIntoFilled, "will be refused", "public.t", "terraform untaint").Warns("subscription-dropped")
	for _, flag := range []string{"-refresh=true", "-refresh=false", "-replace=" + acctest.LinkAddress} {
		l.Apply(flag).Refuses(copyIntoFilled, "public.t", "terraform untaint")
		acctest.Equal(t, l.Catalog("oid"), oid)
	}

	l.Write("later.tf", acctest.LaterHCL(0, "database = "+tfcli.Quote(l.DB.Name)+", copy = true"))
	l.Set("database = local.later.database", "copy_data = local.later.copy").Apply().Refuses(copyIntoFilled, "public.t")
	l.Set("database", "copy_data").Remove("later.tf")
	l.Apply("-target=terraform_data.later").OK()

	l.Run("untaint", acctest.LinkAddress).OK()
	l.Matches("u").Apply().Quiet().Plans(acctest.LinkUpdate)
	acctest.Equal(t, l.Streams("t", "u").Settled().Catalog("oid"), oid)
}

func TestTaintedSubscriptionStaysInTheStateWhenADependencyFails(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	l, oid := failedCreate(t)
	l.Set("depends_on = [terraform_data.failing]").Write("failing.tf", acctest.FailingHCL()).Apply().Fails()
	acctest.Equal(t, l.State(acctest.LinkAddress)["name"], any(l.Name))
	acctest.Equal(t, l.Catalog("oid"), oid)
	l.Destroy().OK()
	l.LeavesNothing()
}

func TestTaintedSubscriptionIsReplacedOnceItsTablesAreEmpty(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	for flag, planSays := range map[string]string{"-replace=" + acctest.LinkAddress: "subscription-dropped", "-refresh=false": "name-taken"} {
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			l, oid := failedCreate(t)
			l.StopByHand()
			l.DB.Exec("ALTER TABLE u DROP CONSTRAINT never; TRUNCATE t, u")
			l.Apply("-refresh-only").OK()
			l.Plan(flag).Warns(planSays, "position")
			replaced := l.Apply(flag).Plans(acctest.Changes{acctest.LinkAddress: tfcli.Replace}).Warns("subscription-dropped")
			replaced.Require(l.Streams("t", "u").Settled().Catalog("oid") != oid, "a new subscription")
		})
	}
}
