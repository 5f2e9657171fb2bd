package check

import (
	"testing"

	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
)

func TestLoginRemediesOnRDSGrantItsRole(t *testing.T) {
	for want, login := range map[string]ir.Login{
		`CREATE ROLE "cdc" LOGIN IN ROLE "rds_replication"; -- and give it its password`: {Name: "cdc"},
		`GRANT "rds_replication" TO "cdc";`:                                              {Name: "cdc", Exists: true, CanLogIn: true, CanConnect: true},
	} {
		publisher := &ir.Publisher{Server: ir.Server{Service: ir.RDS}}
		publisher.Login = &login
		findings := NewChecker(Policy{}, &ir.Facts{}).LoginRights(ir.Link{Subscription: &ir.Subscription{}, Publisher: publisher})
		wantEqual(t, findings[0].Remedy, []Fix{{"Have an administrator run on the publisher:", want}})
	}
}

func TestLimitOnAServiceSaysWhereToRaiseIt(t *testing.T) {
	remedy := OnService(ir.CloudSQL, SlotRoom(ir.Capacity{}))[0].Remedy
	wantEqual(t, remedy[1].Text, "On Cloud SQL, ALTER SYSTEM is not allowed. Make the change in the instance's database flags, if the setting is offered there.")
	wantEqual(t, OnService("", SlotRoom(ir.Capacity{}))[0].Remedy, remedy[:1])
}

func TestAivenIsNotToldToMakeASuperuser(t *testing.T) {
	checker, facts := ordinaryRole()
	desired := &ir.Publication{AllTables: true}
	facts.Server.Service = ir.Aiven
	findings := checker.PublicationPrivileges(nil, desired, diff.Publication(nil, desired))
	wantEqual(t, findings[0].Remedy, advise("Aiven has no role that may do this. List the tables of a publication, or make the object with a function of aiven_extras and import it."))
}
