package check

import (
	"fmt"

	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

const askAdministrator = "Have an administrator run:"

// needs collects what a change lacks, each thing once.
type needs struct {
	Checker
	findings []Finding
	seen     map[string]bool
}

func (c Checker) needs() *needs { return &needs{Checker: c, seen: map[string]bool{}} }

func (n *needs) add(attribute Attribute, problem, sql string) {
	if n.Facts.Server.Superuser || n.seen[problem] {
		return
	}
	n.seen[problem] = true
	n.findings = append(n.findings, Finding{
		Code: MissingPrivilege, Attribute: attribute, Problem: problem,
		Remedy: []Fix{{askAdministrator, sql}},
	})
}

// writable is for a change that the server refuses in a read-only transaction.
func (n *needs) writable() {
	if n.Facts.Server.ReadOnly {
		n.findings = append(n.findings, Finding{
			Code: ServerReadOnly, Problem: "the server is a standby, or default_transaction_read_only is on",
			Remedy: advise("Point the provider at the primary, and use a role whose transactions may write."),
		})
	}
}

func (n *needs) createOnDatabase(attribute Attribute, role ir.Name, has bool) {
	if !has {
		n.add(attribute, fmt.Sprintf("%s lacks CREATE on database %s", role, n.Facts.Server.Database),
			sqlgen.GrantCreate(n.Facts.Server.Database, role))
	}
}

func (n *needs) superuser(attribute Attribute, what string) {
	n.add(attribute, fmt.Sprintf("%s is not a superuser, which %s takes", n.Facts.Server.Role, what),
		sqlgen.MakeSuperuser(n.Facts.Server.Role))
}

func (n *needs) schemaUsage(attribute Attribute, schema ir.Name) {
	if usable, exists := n.Facts.Schemas[schema]; exists && !usable {
		n.add(attribute, fmt.Sprintf("%s lacks USAGE on schema %s", n.Facts.Server.Role, schema),
			sqlgen.GrantUsage(schema, n.Facts.Server.Role))
	}
}

func (n *needs) ownership(attribute Attribute, what string, owner ir.Name, owned bool) {
	if !owned {
		n.add(attribute, fmt.Sprintf("%s does not own %s, nor inherit from its owner %s", n.Facts.Server.Role, what, owner),
			sqlgen.GrantOwnership(owner, n.Facts.Server.Role))
	}
}

func (n *needs) tableOwnership(attribute Attribute, name ir.TableName) {
	n.schemaUsage(attribute, name.Schema)
	if table := n.Facts.Tables.Get(name); table != nil {
		n.ownership(attribute, "table "+name.String(), table.Owner, table.Owned)
	}
}

// handOver returns the new owner if it differs. It leaves alone a role that does not exist, which the same run may create.
func (n *needs) handOver(from, to ir.Name) (owner ir.Role, changes bool) {
	role, exists := n.Facts.Roles[to]
	if !exists || from == to {
		return role, false
	}
	if !role.Assumable {
		n.add(AtOwner, fmt.Sprintf("%s is not a member of the new owner %s", n.Facts.Server.Role, to),
			sqlgen.GrantAssumable(n.Facts.Server.Major, to, n.Facts.Server.Role))
	}
	return role, true
}

func (n *needs) handOverPublication(p *ir.Publication, from, to ir.Name) {
	owner, changes := n.handOver(from, to)
	if !changes {
		return
	}
	n.createOnDatabase(AtOwner, to, owner.CanCreate)
	if (p.AllTables || len(p.Schemas) > 0) && !owner.Superuser {
		n.superuser(AtOwner, fmt.Sprintf("handing a publication of schemas or of all tables to the ordinary role %s", to))
	}
}

// PublicationPrivileges finds every grant that the steps from live to desired lack. Either may be nil.
func (c Checker) PublicationPrivileges(live, desired *ir.Publication, steps []diff.Step) []Finding {
	n := c.needs()
	n.writable()
	owner := c.Facts.Server.Role
	if live != nil {
		owner = live.Owner
		n.ownership(AtName, "publication "+string(live.Name), owner, c.Facts.Roles[owner].Inherited)
	}
	create := func(p *ir.Publication) {
		owner = c.Facts.Server.Role
		n.createOnDatabase(AtName, owner, c.Facts.Server.CanCreate)
		if p.AllTables {
			n.superuser(AtAllTables, "all_tables")
		}
		if len(p.Schemas) > 0 {
			n.superuser(AtSchemas, "adding schemas")
		}
	}
	for _, step := range steps {
		switch step := step.(type) {
		case diff.CreatePublication:
			create(step.Publication)
		case diff.ReplacePublication:
			create(step.New)
		case diff.AddSchemas:
			n.superuser(AtSchemas, "adding schemas")
		case diff.DropTables:
			for _, table := range step.Tables {
				n.schemaUsage(AtTables, table.Schema)
			}
		case diff.SetOwner:
			n.handOverPublication(desired, owner, step.Owner)
		}
	}
	for _, listing := range diff.Written(steps) {
		n.tableOwnership(AtTables, listing.Table)
	}
	return n.findings
}

// TablePrivileges finds every grant that altering the tables lacks.
func (c Checker) TablePrivileges(tables []ir.TableName) []Finding {
	n := c.needs()
	if len(tables) > 0 {
		n.writable()
	}
	for _, table := range tables {
		n.tableOwnership(AtTable, table)
	}
	return n.findings
}
