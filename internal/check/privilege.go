package check

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// MissingRights collects the rights that the current role lacks for a change, each right once. A superuser lacks none.
type MissingRights struct {
	Checker
	Findings []Finding
	seen     map[string]bool
}

// MissingRights starts an empty collection.
func (c Checker) MissingRights() *MissingRights {
	return &MissingRights{Checker: c, seen: map[string]bool{}}
}

// Add records a missing right, with the SQL that grants it.
func (n *MissingRights) Add(attribute Attribute, problem, sql string) {
	n.AddWith(attribute, problem, Fix{AskAdministrator(n.Side), sql})
}

// AddWith records a missing right that no single grant supplies.
func (n *MissingRights) AddWith(attribute Attribute, problem string, remedy ...Fix) {
	if n.Server().Superuser || n.seen[problem] {
		return
	}
	n.seen[problem] = true
	n.Findings = append(n.Findings, Finding{Code: MissingPrivilege, Attribute: attribute, Problem: problem, Remedy: remedy})
}

// NeedWritableServer needs a server that accepts writes, which holds for a superuser too.
func (n *MissingRights) NeedWritableServer() {
	if n.Server().ReadOnly {
		n.Findings = append(n.Findings, Finding{
			Code: ServerReadOnly, Problem: "the server is a standby, or default_transaction_read_only is on",
			Remedy: Advise("Point the provider at the primary, and use a role whose transactions may write."),
		})
	}
}

// NeedCreateOnDatabase needs the CREATE privilege on the database for a role.
func (n *MissingRights) NeedCreateOnDatabase(attribute Attribute, role ir.Name, has bool) {
	if !has {
		n.Add(attribute, fmt.Sprintf("%s lacks CREATE on database %s", role, n.Server().Database),
			sqlgen.GrantCreate(n.Server().Database, role))
	}
}

// NeedSuperuser needs a superuser, or the admin role of a managed service.
func (n *MissingRights) NeedSuperuser(attribute Attribute, what string) {
	n.NeedSuperuserWith(attribute, what, useSuperuser(n.Server().Service))
}

// NeedSuperuserWith is Superuser with another remedy.
func (n *MissingRights) NeedSuperuserWith(attribute Attribute, what string, remedy Fix) {
	if !n.Server().Admin {
		n.AddWith(attribute, fmt.Sprintf("%s is not a superuser, which %s takes", n.Server().Role, what), remedy)
	}
}

// NeedSchemaUsage needs the USAGE privilege on a schema, if the schema exists.
func (n *MissingRights) NeedSchemaUsage(attribute Attribute, schema ir.Name) {
	if n.Server().Superuser {
		return
	}
	if usable, exists := n.Schemas()[schema]; exists && !usable {
		n.Add(attribute, fmt.Sprintf("%s lacks USAGE on schema %s", n.Server().Role, schema),
			sqlgen.GrantUsage(schema, n.Server().Role))
	}
}

// Inherits reports whether the current role has the privileges of another. Roles are not loaded for a superuser.
func (n *MissingRights) Inherits(role ir.Name) bool {
	return n.Server().Superuser || n.Roles()[role].Inherited
}

// NeedOwnership needs the ownership of an object that must not be given to another role, such as a subscription, whose workers run
// as its owner.
func (n *MissingRights) NeedOwnership(attribute Attribute, what string, owner ir.Name, owned bool) {
	if !owned {
		n.LacksOwnership(attribute, what, owner, ApplyAs(owner))
	}
}

// LacksOwnership advises membership in the owner if that is an ordinary role, and ifStrong otherwise.
func (n *MissingRights) LacksOwnership(attribute Attribute, what string, owner ir.Name, ifStrong ...Fix) {
	server := n.Server()
	remedy := []Fix{{AskAdministrator(n.Side), sqlgen.GrantOwnership(server.Major, owner, server.Role)}}
	if server.Strengths.IsStrong(owner) {
		remedy = slices.Concat(ifStrong, Advise("A role that only plans needs none of this."))
	}
	n.AddWith(attribute, fmt.Sprintf("%s does not own %s, nor inherit from its owner %s", server.Role, what, owner), remedy...)
}

// NeedTableOwnership needs the ownership of a table and USAGE on its schema, if the table exists.
func (n *MissingRights) NeedTableOwnership(attribute Attribute, name ir.TableName) {
	n.NeedSchemaUsage(attribute, name.Schema)
	table := n.Tables().Get(name)
	if table == nil || table.Owned {
		return
	}
	var partitions []ir.TableName
	for _, partition := range n.Tables().Tree(table)[1:] {
		if partition.Owner == table.Owner {
			partitions = append(partitions, partition.Name)
		}
	}
	n.LacksTableOwnership(attribute, name, table.Owner, partitions)
}

// LacksTableOwnership records that the role does not own a table. partitions are those with the same owner, which the remedy
// hands over with the table.
func (n *MissingRights) LacksTableOwnership(attribute Attribute, name ir.TableName, owner ir.Name, partitions []ir.TableName) {
	server, tables := n.Server(), append([]ir.TableName{name}, partitions...)
	n.LacksOwnership(attribute, "table "+name.String(), owner, NewOwnerChange(server, owner, server.Role).OfTables(AskAdministrator(n.Side), tables)...)
}

// NeedToChangeOwner needs the right to give an object to a new owner, and returns that owner if it differs from the present one. It
// passes over a role that does not exist, which the same run may create.
func (n *MissingRights) NeedToChangeOwner(from, to ir.Name) (owner ir.Role, changes bool) {
	role, exists := n.Roles()[to]
	if !exists || from == to {
		return role, false
	}
	if !role.Assumable {
		server := n.Server()
		remedy := []Fix{{AskAdministrator(n.Side), sqlgen.GrantAssumable(server.Major, to, server.Role)}}
		if server.Strengths.IsStrong(to) {
			remedy = []Fix{ApplyAs(to), {Text: "Or name an ordinary role as owner."}}
		}
		n.AddWith(AtOwner, fmt.Sprintf("%s is not a member of the new owner %s", server.Role, to), remedy...)
	}
	return role, true
}
