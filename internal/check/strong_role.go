package check

import (
	"fmt"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// WhyNotGrant says why a remedy does not grant a strong role.
func WhyNotGrant(strong ir.Name) string {
	return fmt.Sprintf("Do not grant %s, which would bring rights that this does not need.", strong)
}

// ApplyAs is for a change that only a strong role, or a member of it, can make.
func ApplyAs(strong ir.Name) Fix {
	return Fix{Text: WhyNotGrant(strong) + " Give this resource a provider block whose role has its rights already."}
}

// OwnerChange moves objects from a strong owner to where another role can own them too. The former owner keeps its rights.
type OwnerChange struct {
	from ir.Name
	To   sqlgen.NewOwner
	// createOwner is empty where the objects go to the other role itself.
	createOwner string
}

// NewOwnerChange chooses the new owner for objects of a strong role, so that another role can own them too.
func NewOwnerChange(server ir.Server, owner, role ir.Name) OwnerChange {
	if server.Strengths.LoneSuperusers.Has(owner) {
		return OwnerChange{from: owner, To: sqlgen.NewOwner{Name: role}}
	}
	shared := server.Strengths.NewSharedOwner(owner, role)
	return OwnerChange{owner, sqlgen.NewOwner{Name: shared, Shared: true}, sqlgen.CreateSharedOwner(server.Major, shared, owner, role)}
}

// Remedy gives the statements that change the owner, introduced by lead. A predefined role gets only advice, since it cannot be
// made a member of a shared owner.
func (h OwnerChange) Remedy(lead string, statements ...string) []Fix {
	if ir.IsPredefinedRole(h.from) {
		return Advise(WhyNotGrant(h.from) + " Hand its objects to an ordinary role.")
	}
	fixes := []Fix{{lead, h.createOwner}}
	for _, sql := range statements {
		fixes = append(fixes, Fix{lead, sql})
	}
	return append(fixes, Fix{Text: WhyNotGrant(h.from) + " It keeps its rights on what this hands over."})
}

// OfTables gives the remedy that changes the owner of tables. Pass a table with its partitions, since a subscription writes to
// those as the table's owner.
func (h OwnerChange) OfTables(lead string, tables []ir.TableName) []Fix {
	statements := make([]string, len(tables))
	for i, table := range tables {
		statements[i] = sqlgen.ChangeTableOwner(table, h.To)
	}
	return h.Remedy(lead, statements...)
}

// ShowAllRows gives the SQL that lets a role see every row of a table. It prefers a policy on the one table to BYPASSRLS, which
// holds for every table of the server.
func ShowAllRows(table ir.TableName, role ir.Name, policySuffices bool) string {
	if policySuffices {
		return sqlgen.ShowAllRows(table, role)
	}
	return sqlgen.ExemptFromRowSecurity(role)
}
