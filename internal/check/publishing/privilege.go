package publishing

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// superuserToPublish needs a superuser, or the privileged role of supautils.
func superuserToPublish(n *check.MissingRights, attribute check.Attribute, what string) {
	if server := n.Server(); server.PrivilegedRole != "" {
		n.NeedSuperuserWith(attribute, what, check.ApplyAs(server.PrivilegedRole))
	} else {
		n.NeedSuperuser(attribute, what)
	}
}

// publicationOwnership needs the ownership of a publication. The remedy changes the owner, unless the configuration would
// change it back or only a superuser can own the publication.
func publicationOwnership(n *check.MissingRights, live, desired *ir.Publication) {
	if n.Inherits(live.Owner) {
		return
	}
	server, what := n.Server(), "publication "+string(live.Name)
	if desired != nil && desired.Owner == live.Owner || isForSuperusers(live) {
		n.LacksOwnership(check.AtName, what, live.Owner, check.ApplyAs(live.Owner))
		return
	}
	move := check.NewOwnerChange(server, live.Owner, server.Role)
	n.LacksOwnership(check.AtName, what, live.Owner, move.Remedy(check.AskAdministrator(n.Side), sqlgen.ChangePublicationOwner(server.Database, live.Name, move.To))...)
}

func isForSuperusers(p *ir.Publication) bool {
	return p.AllTables || p.AllSequences || len(p.Schemas) > 0
}

func handOverPublication(n *check.MissingRights, p *ir.Publication, from, to ir.Name) {
	if n.Server().Superuser {
		return
	}
	owner, changes := n.NeedToChangeOwner(from, to)
	if !changes {
		return
	}
	n.NeedCreateOnDatabase(check.AtOwner, to, owner.CanCreate)
	if isForSuperusers(p) && !owner.Superuser {
		n.NeedSuperuser(check.AtOwner, fmt.Sprintf("handing a publication of schemas, all tables or all sequences to the ordinary role %s", to))
	}
}

// PublicationPrivileges finds every grant that the steps from live to desired lack. Either may be nil.
func PublicationPrivileges(c check.Checker, live, desired *ir.Publication, steps []diff.Step) []check.Finding {
	n, server := c.MissingRights(), c.Server()
	n.NeedWritableServer()
	owner := server.Role
	if live != nil {
		owner = live.Owner
	}
	// A publication that is only planned has no owner yet.
	if live != nil && owner != "" && (!server.PublishesAsSuperuser || slices.ContainsFunc(steps, takesOwnerUnderSupautils)) {
		publicationOwnership(n, live, desired)
	}
	for _, step := range steps {
		if !server.PublishesAsSuperuser {
			selectionRights(n, step)
		}
		switch step := step.(type) {
		case diff.CreatePublication, diff.ReplacePublication:
			owner = server.Role
		case diff.SetOwner:
			handOverPublication(n, desired, owner, step.Owner)
		}
	}
	if !server.PublishesAsSuperuser {
		for _, listing := range diff.WrittenListings(steps) {
			n.NeedTableOwnership(check.AtTables, listing.Table)
		}
	}
	return n.Findings
}

// takesOwnerUnderSupautils reports whether the step is one that supautils leaves to the server's own checks.
func takesOwnerUnderSupautils(step diff.Step) bool {
	switch step.(type) {
	case diff.DropPublication, diff.ReplacePublication, diff.RenamePublication, diff.SetOwner, diff.SetComment:
		return true
	}
	return false
}

// selectionRights adds the rights that a step needs to choose tables, other than the ownership of the tables that it lists.
func selectionRights(n *check.MissingRights, step diff.Step) {
	switch step := step.(type) {
	case diff.CreatePublication:
		createRights(n, step.Publication)
	case diff.ReplacePublication:
		createRights(n, step.New)
	case diff.AddSchemas:
		superuserToPublish(n, check.AtSchemas, "adding schemas")
	case diff.SetAllObjects:
		superuserToPublish(n, check.AtName, "changing except_tables or all_sequences")
	case diff.DropTables:
		for _, table := range step.Tables {
			n.NeedSchemaUsage(check.AtTables, table.Schema)
		}
	}
}

func createRights(n *check.MissingRights, p *ir.Publication) {
	n.NeedCreateOnDatabase(check.AtName, n.Server().Role, n.Server().CanCreate)
	if p.AllTables {
		superuserToPublish(n, check.AtAllTables, "all_tables")
	}
	if p.AllSequences {
		superuserToPublish(n, check.AtAllSequences, "all_sequences")
	}
	if len(p.Schemas) > 0 {
		superuserToPublish(n, check.AtSchemas, "adding schemas")
	}
}

// TablePrivileges finds every grant that altering the tables lacks.
func TablePrivileges(c check.Checker, tables []ir.TableName) []check.Finding {
	n := c.MissingRights()
	if len(tables) > 0 {
		n.NeedWritableServer()
	}
	for _, table := range tables {
		n.NeedTableOwnership(check.AtTable, table)
	}
	return n.Findings
}
