package check

import (
	"fmt"

	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
)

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
		Remedy: []Fix{{"Have an administrator run:", sql}},
	})
}

func (n *needs) me() string { return n.Quote(n.Facts.Server.Role) }

func (n *needs) createOnDatabase(attribute Attribute, role ir.Name, has bool) {
	if !has {
		n.add(attribute, fmt.Sprintf("%s lacks CREATE on database %s", role, n.Facts.Server.Database),
			fmt.Sprintf("GRANT CREATE ON DATABASE %s TO %s;", n.Quote(n.Facts.Server.Database), n.Quote(role)))
	}
}

func (n *needs) superuser(attribute Attribute, what string) {
	n.add(attribute, fmt.Sprintf("%s is not a superuser, which %s takes", n.Facts.Server.Role, what),
		fmt.Sprintf("ALTER ROLE %s SUPERUSER; -- on a managed service, grant its admin role", n.me()))
}

func (n *needs) schemaUsage(attribute Attribute, schema ir.Name) {
	if usable, exists := n.Facts.Schemas[schema]; exists && !usable {
		n.add(attribute, fmt.Sprintf("%s lacks USAGE on schema %s", n.Facts.Server.Role, schema),
			fmt.Sprintf("GRANT USAGE ON SCHEMA %s TO %s;", n.Quote(schema), n.me()))
	}
}

func (n *needs) ownership(attribute Attribute, what string, owner ir.Name, owned bool) {
	if !owned {
		n.add(attribute, fmt.Sprintf("%s does not own %s, nor inherit from its owner %s", n.Facts.Server.Role, what, owner),
			fmt.Sprintf("GRANT %s TO %s; -- or change the object's OWNER TO %[2]s", n.Quote(owner), n.me()))
	}
}

func (n *needs) tableOwnership(attribute Attribute, name ir.TableName) {
	n.schemaUsage(attribute, name.Schema)
	if table := n.Facts.Tables.Get(name); table != nil {
		n.ownership(attribute, "table "+name.String(), table.Owner, table.Owned)
	}
}

// handOver leaves alone a role that does not exist, which the same run may create.
func (n *needs) handOver(from, to ir.Name) {
	role, exists := n.Facts.Roles[to]
	if !exists || from == to {
		return
	}
	if !role.Assumable {
		option := ""
		if n.Facts.Server.Major.Has(ir.SetOption) {
			option = " WITH SET TRUE"
		}
		n.add(AtOwner, fmt.Sprintf("%s is not a member of the new owner %s", n.Facts.Server.Role, to),
			fmt.Sprintf("GRANT %s TO %s%s;", n.Quote(to), n.me(), option))
	}
	n.createOnDatabase(AtOwner, to, role.CanCreate)
}

// PublicationPrivileges finds every grant that the steps lack. live may be nil.
func (c Checker) PublicationPrivileges(live *ir.Publication, steps []diff.Step) []Finding {
	n := c.needs()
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
			n.handOver(owner, step.Owner)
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
	for _, table := range tables {
		n.tableOwnership(AtTable, table)
	}
	return n.findings
}
