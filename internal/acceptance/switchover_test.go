package acceptance

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

const (
	onPublisher, onSubscriber = acctest.OnPublisher, acctest.OnSubscriber

	notReady     = "switchover-not-ready"
	leavesBehind = "switchover-leaves-behind"
	incomplete   = "switchover-incomplete"
	removed      = "switchover-removed"
	held         = "held-by-switchover"
)

var switchoverUpdate = acctest.Changes{acctest.SwitchoverAddress: tfcli.Update}

func TestMainPathSwitchover(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14, 15, 19)
	p := acctest.NewPair(t)
	p.Set("drain = true")
	p.SwitchTo(onPublisher).Settled()
	p.SwitchTo(onSubscriber).Settled()
	acctest.Equal(t, p.Catalog("subenabled"), "f")
	acctest.Equal(t, p.Publisher.Strings(acctest.LinkSlots), nil)
	p.SwitchTo(onPublisher).Settled()
	acctest.Equal(t, p.DB.Strings(acctest.LinkSlots), nil)
	p.SwitchTo(onSubscriber)

	warning := p.Destroy().OK().Warns(removed, "the publisher refuses writes").Findings(removed)[0]
	p.LeavesNothing()
	acctest.Equal(t, p.DB.Strings(acctest.Installed), nil)
	p.DB.Exec("DELETE FROM t")
	acctest.Fenced(t, p.Publisher, "DELETE FROM t")
	p.Publisher.Exec(acctest.OfferedCode(warning)[0])
	p.Publisher.Exec("DELETE FROM t")
	acctest.Equal(t, p.Publisher.Strings(acctest.Installed), []string{"schema"})
}
