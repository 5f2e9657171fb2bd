package link

import (
	"testing"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/dev/checktest"
	"terraform-provider-postgresql/internal/ir"
)

func TestLoginRemediesOnRDSGrantItsRole(t *testing.T) {
	for want, login := range map[string]ir.LoginAccess{
		`CREATE ROLE "cdc" LOGIN IN ROLE "rds_replication"; -- and give it its password`: {Name: "cdc"},
		`GRANT "rds_replication" TO "cdc";`:                                              {Name: "cdc", Exists: true, CanLogIn: true, CanConnect: true},
	} {
		publisher := &ir.Publisher{Server: ir.Server{Service: ir.RDS}}
		publisher.Login = &login
		findings := LoginRights(check.NewChecker(check.Policy{}, &ir.Facts{}), ir.Link{Subscription: &ir.Subscription{}, Publisher: publisher})
		checktest.WantEqual(t, findings[0].Remedy, []check.Fix{{Text: "Have an administrator run on the publisher:", Code: want}})
	}
}

func TestStaleSlot(t *testing.T) {
	prior := &ir.Slot{Plugin: "pgoutput", Options: checktest.Settings{ir.Failover: ir.Off}}
	failover := &ir.Slot{Plugin: "pgoutput", Options: checktest.Settings{ir.Failover: ir.On}}
	for _, test := range []struct {
		name          string
		live, desired *ir.Slot
		want          []string
	}{
		{"unchanged", prior, failover, nil},
		{"undone", failover, prior, []string{`failover: failover has changed from "off" to "on"`}},
		{"same change", failover, failover, nil},
		{"left alone", failover, &ir.Slot{Plugin: "pgoutput"}, nil},
		{"drop after an option changed", failover, nil, nil},
		{"drop of another slot", &ir.Slot{Plugin: "wal2json"}, nil, []string{": it has been created again, with the plugin wal2json"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			checktest.WantFindings(t, StaleSlot(prior, test.live, test.desired), check.StalePlan, test.want...)
		})
	}
}
