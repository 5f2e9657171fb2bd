package check

import (
	"fmt"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// Remedies for a role that lacks the rights of a strong one. None of them grants the strong role.

func whyNotGrant(strong ir.Name) string {
	return fmt.Sprintf("Do not grant %s, which would bring rights that this does not need.", strong)
}

// applyAs is for a change that only a strong role, or a member of it, can make.
func applyAs(strong ir.Name) Fix {
	return Fix{Text: whyNotGrant(strong) + " Give this resource a provider block whose role has its rights already."}
}

// handover moves objects from a strong owner to where another role can own them too. The former owner keeps its rights.
type handover struct {
	from ir.Name
	to   sqlgen.NewOwner
	// createOwner is empty where the objects go to the other role itself.
	createOwner string
}

func newHandover(server ir.Server, owner, role ir.Name) handover {
	if server.Strengths.LoneSuperusers.Has(owner) {
		return handover{from: owner, to: sqlgen.NewOwner{Name: role}}
	}
	shared := server.Strengths.NewSharedOwner(owner, role)
	return handover{owner, sqlgen.NewOwner{Name: shared, Shared: true}, sqlgen.CreateSharedOwner(server.Major, shared, owner, role)}
}

// remedy puts the statements under the lead. It has none for a predefined owner, which cannot join a shared one.
func (h handover) remedy(lead string, statements ...string) []Fix {
	if ir.IsPredefinedRole(h.from) {
		return advise(whyNotGrant(h.from) + " Hand its objects to an ordinary role.")
	}
	fixes := []Fix{{lead, h.createOwner}}
	for _, sql := range statements {
		fixes = append(fixes, Fix{lead, sql})
	}
	return append(fixes, Fix{Text: whyNotGrant(h.from) + " It keeps its rights on what this hands over."})
}

// ofTables takes a table with its partitions, which a subscription writes to as the table's owner.
func (h handover) ofTables(lead string, tables []ir.TableName) []Fix {
	statements := make([]string, len(tables))
	for i, table := range tables {
		statements[i] = sqlgen.HandOverTable(table, h.to)
	}
	return h.remedy(lead, statements...)
}

// showAllRows prefers a policy on the one table to BYPASSRLS, which holds for every table of the server.
func showAllRows(table ir.TableName, role ir.Name, policySuffices bool) string {
	if policySuffices {
		return sqlgen.ShowAllRows(table, role)
	}
	return sqlgen.ExemptFromRowSecurity(role)
}
