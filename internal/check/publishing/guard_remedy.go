package publishing

import (
	"fmt"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// exposure is one publication of a table's updates or deletes.
type exposure struct {
	publication *ir.Publication
	route       ir.Route
}

// Advisor finds identities that suit every publication of a table and of its partitions, so that following one remedy
// trips no other guard.
type Advisor struct {
	check.Checker
	under      map[ir.TableName][]exposure
	identities map[ir.TableName]ir.Identity
	fixes      map[ir.TableName][]check.Fix
	labels     map[string]bool
}

// NewAdvisor makes an advisor for the blocks, which are all of one publication or of the checker's other publications.
func NewAdvisor(c check.Checker, blocks []Block) *Advisor {
	a := &Advisor{c, map[ir.TableName][]exposure{}, map[ir.TableName]ir.Identity{}, map[ir.TableName][]check.Fix{}, map[string]bool{}}
	if len(blocks) == 0 {
		return a
	}
	publications := c.Others()
	if !slices.Contains(publications, blocks[0].Publication) {
		publications = append(slices.Clone(publications), blocks[0].Publication)
	}
	for _, p := range publications {
		if p.Publish&identifiedActions == 0 {
			continue
		}
		for _, route := range p.Routes(c.Tables()) {
			for _, name := range c.Tables().Lineage(route.Table) {
				a.under[name] = append(a.under[name], exposure{p, route})
			}
		}
	}
	return a
}

// identity finds the cheapest identity under which writes go through, if the table has what one needs.
func (a *Advisor) identity(table *ir.Table) (ir.Identity, bool) {
	identity, known := a.identities[table.Name]
	if !known {
		identity = a.search(table)
		a.identities[table.Name] = identity
	}
	return identity, identity.Mode != ""
}

func (a *Advisor) search(table *ir.Table) ir.Identity {
	works := func(full bool, key ir.Names) bool {
		return !slices.ContainsFunc(a.under[table.Name], func(e exposure) bool {
			return len(blocksOfRoute(a.Server().Major, e.publication, e.route, full, key)) > 0
		})
	}
	if key, ok := table.PrimaryKey(); ok && key.Flaw() == "" && works(false, key.Key) {
		return ir.Identity{Mode: ir.IdentityDefault}
	}
	for _, index := range table.Indexes {
		if index.Flaw() == "" && works(false, index.Key) {
			return ir.Identity{Mode: ir.IdentityIndex, Index: index.Name}
		}
	}
	if works(true, nil) {
		return ir.Identity{Mode: ir.IdentityFull}
	}
	return ir.Identity{}
}

// cure gives the remedy that ends a block and goes on publishing updates and deletes.
func (a *Advisor) cure(block Block) []check.Fix {
	route := block.Route
	isVirtual := func(name ir.Name) bool {
		column, _ := route.Table.Column(name)
		return column.Generation == ir.Virtual
	}
	switch {
	case block.Code == check.ColumnListOutsideIdentity && len(block.Columns) > 0:
		return []check.Fix{widenColumnList(a.Checker, route, block.Columns)}
	case block.Code == check.GeneratedColumnInIdentity && !slices.ContainsFunc(block.Columns, isVirtual):
		return []check.Fix{{Text: "Publish the generated columns:", Code: `publish_generated_columns = "stored"`}}
	}

	// One resource on the topmost published table serves all of its partitions.
	top := route.Table
	for table := top; table != nil; table = a.Tables().Parent(table) {
		if block.Publication.IncludesDirectly(table) {
			top = table
		}
	}
	if a.fixes[top.Name] == nil {
		fixes, address := a.NewIdentity(top, block.Publication)
		a.fixes[top.Name] = append(fixes, check.Fix{Text: "Have it applied first, by using its table attribute in tables or by adding to the publication:", Code: check.DependsOn + address + "]"})
	}
	return slices.Clone(a.fixes[top.Name])
}

func widenColumnList(c check.Checker, route ir.Route, columns ir.Names) check.Fix {
	list := ir.NewNames(slices.Concat(route.Member.Columns, columns)...)
	if c.OfOneTable {
		return check.Fix{Text: "Add the identity's columns, which consumers then receive:", Code: "columns = " + check.HCLList(list)}
	}
	return check.Fix{Text: "Add the identity's columns, which consumers then receive, to the table's entry in column_lists:", Code: check.HCL(route.As.Name.String()) + " = " + check.HCLList(list)}
}

// NewIdentity advises a postgresql_replica_identity for the table, and gives the address of that resource.
func (a *Advisor) NewIdentity(table *ir.Table, p *ir.Publication) (fixes []check.Fix, address string) {
	label := a.label(table.Name)
	identity, ok := a.identity(table)
	if !ok {
		identity = ir.Identity{Mode: ir.IdentityIndex, Index: ir.Name(label).Suffixed("_identity")}
		fixes = a.newIndex(table, identity.Index, p)
	}
	arguments := [][2]string{{"table", check.HCL(table.Name.String())}}
	if a.Server().Database != a.Database {
		arguments = append(arguments, [2]string{"database", check.HCL(a.Server().Database)})
	}
	hcl := fmt.Sprintf("resource \"postgresql_replica_identity\" %q {\n%s\n}", label, hclArguments("  ", append(arguments, identityArguments(identity)...)))
	fixes = append(fixes, check.Fix{Text: "Give the table a replica identity that suits its publications (if a resource sets one already, change that):", Code: hcl})
	return fixes, "postgresql_replica_identity." + label
}

// newIndex advises a new identity index, for a table that neither FULL nor any of its indexes can serve.
func (a *Advisor) newIndex(table *ir.Table, name ir.Name, p *ir.Publication) []check.Fix {
	key, _ := table.PrimaryKey()
	var filtered []ir.Name
	for _, e := range a.under[table.Name] {
		filtered = append(filtered, e.route.Member.FilterColumns...)
	}
	added := ir.NewNames(filtered...).Without(key.Key)

	held := slices.Concat(key.Key, added)
	fixes := []check.Fix{{
		Text: "FULL cannot serve beside a column list or an unpublished generated column, in any publication of the table. " +
			"Make a unique index that holds every filtered column, at a quiet time if the table is large:", Code: sqlgen.CreateIdentityIndex(table, name, key.Key, added),
	}}
	for _, e := range a.under[table.Name] {
		list := e.route.Member.Columns
		if missing := ir.NewNames(held...).Without(list); e.publication == p && len(list) > 0 && len(missing) > 0 {
			if fix := widenColumnList(a.Checker, e.route, missing); !slices.Contains(fixes, fix) && len(fixes) <= check.MostListed {
				fixes = append(fixes, fix)
			}
		}
	}
	return fixes
}

func identityArguments(identity ir.Identity) [][2]string {
	arguments := [][2]string{{"mode", check.HCL(identity.Mode)}}
	if identity.Index != "" {
		arguments = append(arguments, [2]string{"index", check.HCL(identity.Index)})
	}
	return arguments
}

// hclArguments lays out names and values as terraform fmt does.
func hclArguments(indent string, arguments [][2]string) string {
	width := 0
	for _, argument := range arguments {
		width = max(width, len(argument[0]))
	}
	lines := make([]string, len(arguments))
	for i, argument := range arguments {
		lines[i] = fmt.Sprintf("%s%-*s = %s", indent, width, argument[0], argument[1])
	}
	return strings.Join(lines, "\n")
}

var notInLabel = ir.LazyRegexp(`^[^\pL_]|[^\pL0-9_]+`)

// label makes a Terraform resource name that no other table in the message has.
func (a *Advisor) label(table ir.TableName) string {
	stem := string(table.Name)
	if table.Schema != ir.DefaultSchema {
		stem = string(table.Schema) + "_" + stem
	}
	label := notInLabel().ReplaceAllString(stem, "_")
	for a.labels[label] {
		label += fmt.Sprint("_", len(a.labels))
	}
	a.labels[label] = true
	return label
}
