package publishing

import (
	"testing"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/dev/checktest"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
)

// ordinaryRole is app, which owns orders but not items, and may not use the schema closed.
func ordinaryRole() (check.Checker, *ir.Facts) {
	foreign := checktest.KeyedTable(checktest.Items, checktest.DefaultIdentity)
	foreign.Owner, foreign.Owned = "dba", false
	facts := &ir.Facts{
		Server:  ir.Server{Major: 18, Database: "shop", Role: "app", CanCreate: true},
		Tables:  checktest.TablesOf(checktest.KeyedTable(checktest.Orders, checktest.DefaultIdentity), foreign),
		Schemas: ir.Loaded(map[ir.Name]bool{"public": true, "closed": false}),
		Roles:   ir.Loaded(map[ir.Name]ir.Role{"app": {Inherited: true}, "dba": {}, "team": {Assumable: true, CanCreate: true}}),
	}
	return check.NewChecker(check.Policy{}, facts), facts
}

func TestPublicationPrivileges(t *testing.T) {
	type publication = ir.Publication
	closed := checktest.Members{{Schema: "closed", Name: "a"}: {}, {Schema: "closed", Name: "b"}: {}}
	owned := &publication{Name: "p", Owner: "app"}
	for _, test := range []struct {
		name          string
		live, desired *publication
		want          []string
	}{
		{"own table", nil, &publication{Tables: checktest.Members{checktest.Orders: {}}}, nil},
		{"another's table", nil, &publication{Tables: checktest.Members{checktest.Items: {}}}, []string{"tables: app does not own table public.items, nor inherit from its owner dba"}},
		{"closed schema is said once", nil, &publication{Tables: closed}, []string{"tables: app lacks USAGE on schema closed"}},
		{"all tables", nil, &publication{AllTables: true}, []string{"all_tables: app is not a superuser, which all_tables takes"}},
		{"added schema", owned, &publication{Name: "p", Schemas: ir.Names{"public"}}, []string{"schemas: app is not a superuser, which adding schemas takes"}},
		{"taking out another's table", &publication{Owner: "app", Tables: checktest.Members{checktest.Items: {}}}, &publication{}, nil},
		{"taking out of a closed schema", &publication{Owner: "app", Tables: closed}, &publication{}, []string{"tables: app lacks USAGE on schema closed"}},
		{"own drop", owned, nil, nil},
		{"another's drop", &publication{Name: "p", Owner: "dba"}, nil, []string{"name: app does not own publication p, nor inherit from its owner dba"}},
		{"hand to own team", owned, &publication{Name: "p", Owner: "team"}, nil},
		{"hand to a role that is yet to come", owned, &publication{Name: "p", Owner: "later"}, nil},
		{"hand to a stranger", owned, &publication{Name: "p", Owner: "dba"},
			[]string{"owner: app is not a member of the new owner dba", "owner: dba lacks CREATE on database shop"}},
		{"hand over all tables", &publication{Owner: "app", AllTables: true}, &publication{Owner: "team", AllTables: true},
			[]string{"owner: app is not a superuser, which handing a publication of schemas, all tables or all sequences to the ordinary role team takes"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			checker, facts := ordinaryRole()
			steps := diff.Publication(test.live, test.desired)
			checktest.WantFindings(t, PublicationPrivileges(checker, test.live, test.desired, steps), check.MissingPrivilege, test.want...)
			// Neither roles nor schemas are loaded for a superuser.
			*facts = ir.Facts{Server: facts.Server, Tables: facts.Tables}
			facts.Server.Superuser = true
			checktest.WantFindings(t, PublicationPrivileges(checker, test.live, test.desired, steps), check.MissingPrivilege)
		})
	}
}

func TestCreateNeedsAGrantOnTheDatabase(t *testing.T) {
	checker, facts := ordinaryRole()
	desired := checktest.Publication("p", nil)
	facts.Server.CanCreate = false
	findings := PublicationPrivileges(checker, nil, desired, diff.Publication(nil, desired))
	checktest.WantFindings(t, findings, check.MissingPrivilege, "name: app lacks CREATE on database shop")
	checktest.WantEqual(t, findings[0].Remedy, []check.Fix{{Text: "Have an administrator run:", Code: `GRANT CREATE ON DATABASE "shop" TO "app";`}})
}

func TestTablePrivileges(t *testing.T) {
	checker, _ := ordinaryRole()
	checktest.WantFindings(t, TablePrivileges(checker, []ir.TableName{checktest.Orders, checktest.Items}), check.MissingPrivilege,
		"table: app does not own table public.items, nor inherit from its owner dba")
}

func TestReadOnlyServerStopsASuperuserToo(t *testing.T) {
	checker, facts := ordinaryRole()
	facts.Server.Superuser, facts.Server.ReadOnly = true, true
	checktest.WantFindings(t, TablePrivileges(checker, []ir.TableName{checktest.Orders}), check.ServerReadOnly, ": the server is a standby, or default_transaction_read_only is on")
	checktest.WantFindings(t, TablePrivileges(checker, nil), check.ServerReadOnly)
}

func TestAivenIsNotToldToMakeASuperuser(t *testing.T) {
	checker, facts := ordinaryRole()
	desired := &ir.Publication{AllTables: true}
	facts.Server.Service = ir.Aiven
	findings := PublicationPrivileges(checker, nil, desired, diff.Publication(nil, desired))
	checktest.WantEqual(t, findings[0].Remedy, check.Advise("Aiven has no role that may do this. List the tables of a publication, or make the object with a function of aiven_extras and import it."))
}
