package check

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// needs collects what a change lacks, each thing once.
type needs struct {
	Checker
	findings []Finding
	seen     map[string]bool
}

func (c Checker) needs() *needs { return &needs{Checker: c, seen: map[string]bool{}} }

func (n *needs) add(attribute Attribute, problem, sql string) {
	n.addWith(attribute, problem, Fix{AskAdministrator(n.Side), sql})
}

func (n *needs) addWith(attribute Attribute, problem string, remedy ...Fix) {
	if n.Server().Superuser || n.seen[problem] {
		return
	}
	n.seen[problem] = true
	n.findings = append(n.findings, Finding{Code: MissingPrivilege, Attribute: attribute, Problem: problem, Remedy: remedy})
}

// writable is for a change that the server refuses in a read-only transaction.
func (n *needs) writable() {
	if n.Server().ReadOnly {
		n.findings = append(n.findings, Finding{
			Code: ServerReadOnly, Problem: "the server is a standby, or default_transaction_read_only is on",
			Remedy: advise("Point the provider at the primary, and use a role whose transactions may write."),
		})
	}
}

func (n *needs) createOnDatabase(attribute Attribute, role ir.Name, has bool) {
	if !has {
		n.add(attribute, fmt.Sprintf("%s lacks CREATE on database %s", role, n.Server().Database),
			sqlgen.GrantCreate(n.Server().Database, role))
	}
}

// superuser is the one need that a managed service's admin role meets.
func (n *needs) superuser(attribute Attribute, what string) {
	n.superuserBy(attribute, what, useSuperuser(n.Server().Service))
}

func (n *needs) superuserBy(attribute Attribute, what string, remedy Fix) {
	if !n.Server().Admin {
		n.addWith(attribute, fmt.Sprintf("%s is not a superuser, which %s takes", n.Server().Role, what), remedy)
	}
}

// superuserToPublish is a need that supautils' privileged role meets too.
func (n *needs) superuserToPublish(attribute Attribute, what string) {
	if server := n.Server(); server.PrivilegedRole != "" {
		n.superuserBy(attribute, what, applyAs(server.PrivilegedRole))
	} else {
		n.superuser(attribute, what)
	}
}

func (n *needs) schemaUsage(attribute Attribute, schema ir.Name) {
	if n.Server().Superuser {
		return
	}
	if usable, exists := n.Schemas()[schema]; exists && !usable {
		n.add(attribute, fmt.Sprintf("%s lacks USAGE on schema %s", n.Server().Role, schema),
			sqlgen.GrantUsage(schema, n.Server().Role))
	}
}

// inherits reports whether the current role has the privileges of another. Roles are not loaded for a superuser.
func (n *needs) inherits(role ir.Name) bool {
	return n.Server().Superuser || n.Roles()[role].Inherited
}

// ownership is for an object that cannot safely change hands, such as a subscription, whose workers run as its owner.
func (n *needs) ownership(attribute Attribute, what string, owner ir.Name, owned bool) {
	if !owned {
		n.lacksOwnership(attribute, what, owner, applyAs(owner))
	}
}

// lacksOwnership grants an ordinary owner, and gives the other remedy for a strong one.
func (n *needs) lacksOwnership(attribute Attribute, what string, owner ir.Name, ifStrong ...Fix) {
	server := n.Server()
	remedy := []Fix{{AskAdministrator(n.Side), sqlgen.GrantOwnership(server.Major, owner, server.Role)}}
	if server.Strengths.IsStrong(owner) {
		remedy = slices.Concat(ifStrong, advise("A role that only plans needs none of this."))
	}
	n.addWith(attribute, fmt.Sprintf("%s does not own %s, nor inherit from its owner %s", server.Role, what, owner), remedy...)
}

func (n *needs) tableOwnership(attribute Attribute, name ir.TableName) {
	n.schemaUsage(attribute, name.Schema)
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
	n.lacksTableOwnership(attribute, name, table.Owner, partitions)
}

// lacksTableOwnership takes the partitions that have the same owner, which change hands with the table.
func (n *needs) lacksTableOwnership(attribute Attribute, name ir.TableName, owner ir.Name, partitions []ir.TableName) {
	server, tables := n.Server(), append([]ir.TableName{name}, partitions...)
	n.lacksOwnership(attribute, "table "+name.String(), owner, newHandover(server, owner, server.Role).ofTables(AskAdministrator(n.Side), tables)...)
}

// publicationOwnership hands over no publication that the configuration would hand back, or that is for a superuser to own.
func (n *needs) publicationOwnership(live, desired *ir.Publication) {
	if n.inherits(live.Owner) {
		return
	}
	server, what := n.Server(), "publication "+string(live.Name)
	if desired != nil && desired.Owner == live.Owner || isForSuperusers(live) {
		n.lacksOwnership(AtName, what, live.Owner, applyAs(live.Owner))
		return
	}
	move := newHandover(server, live.Owner, server.Role)
	n.lacksOwnership(AtName, what, live.Owner, move.remedy(AskAdministrator(n.Side), sqlgen.HandOverPublication(server.Database, live.Name, move.to))...)
}

func isForSuperusers(p *ir.Publication) bool {
	return p.AllTables || p.AllSequences || len(p.Schemas) > 0
}

// handOver returns the new owner if it differs. It leaves alone a role that does not exist, which the same run may create.
func (n *needs) handOver(from, to ir.Name) (owner ir.Role, changes bool) {
	role, exists := n.Roles()[to]
	if !exists || from == to {
		return role, false
	}
	if !role.Assumable {
		server := n.Server()
		remedy := []Fix{{AskAdministrator(n.Side), sqlgen.GrantAssumable(server.Major, to, server.Role)}}
		if server.Strengths.IsStrong(to) {
			remedy = []Fix{applyAs(to), {Text: "Or name an ordinary role as owner."}}
		}
		n.addWith(AtOwner, fmt.Sprintf("%s is not a member of the new owner %s", server.Role, to), remedy...)
	}
	return role, true
}

func (n *needs) handOverPublication(p *ir.Publication, from, to ir.Name) {
	if n.Server().Superuser {
		return
	}
	owner, changes := n.handOver(from, to)
	if !changes {
		return
	}
	n.createOnDatabase(AtOwner, to, owner.CanCreate)
	if isForSuperusers(p) && !owner.Superuser {
		n.superuser(AtOwner, fmt.Sprintf("handing a publication of schemas, all tables or all sequences to the ordinary role %s", to))
	}
}

// PublicationPrivileges finds every grant that the steps from live to desired lack. Either may be nil.
func (c Checker) PublicationPrivileges(live, desired *ir.Publication, steps []diff.Step) []Finding {
	n, server := c.needs(), c.Server()
	n.writable()
	owner := server.Role
	if live != nil {
		owner = live.Owner
	}
	// A publication that is only planned has no owner yet.
	if live != nil && owner != "" && (!server.PublishesAsSuperuser || slices.ContainsFunc(steps, takesOwnerUnderSupautils)) {
		n.publicationOwnership(live, desired)
	}
	for _, step := range steps {
		if !server.PublishesAsSuperuser {
			n.selection(step)
		}
		switch step := step.(type) {
		case diff.CreatePublication, diff.ReplacePublication:
			owner = server.Role
		case diff.SetOwner:
			n.handOverPublication(desired, owner, step.Owner)
		}
	}
	if !server.PublishesAsSuperuser {
		for _, listing := range diff.Written(steps) {
			n.tableOwnership(AtTables, listing.Table)
		}
	}
	return n.findings
}

// takesOwnerUnderSupautils reports whether the step is one that supautils leaves to the server's own checks.
func takesOwnerUnderSupautils(step diff.Step) bool {
	switch step.(type) {
	case diff.DropPublication, diff.ReplacePublication, diff.RenamePublication, diff.SetOwner, diff.SetComment:
		return true
	}
	return false
}

// selection adds what a step needs to choose tables, but for the ownership of those that it lists.
func (n *needs) selection(step diff.Step) {
	switch step := step.(type) {
	case diff.CreatePublication:
		n.createPublication(step.Publication)
	case diff.ReplacePublication:
		n.createPublication(step.New)
	case diff.AddSchemas:
		n.superuserToPublish(AtSchemas, "adding schemas")
	case diff.SetAllObjects:
		n.superuserToPublish(AtName, "changing except_tables or all_sequences")
	case diff.DropTables:
		for _, table := range step.Tables {
			n.schemaUsage(AtTables, table.Schema)
		}
	}
}

func (n *needs) createPublication(p *ir.Publication) {
	n.createOnDatabase(AtName, n.Server().Role, n.Server().CanCreate)
	if p.AllTables {
		n.superuserToPublish(AtAllTables, "all_tables")
	}
	if p.AllSequences {
		n.superuserToPublish(AtAllSequences, "all_sequences")
	}
	if len(p.Schemas) > 0 {
		n.superuserToPublish(AtSchemas, "adding schemas")
	}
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
