package check

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// PublicationGuards words blocks for the publication that causes them.
func (c Checker) PublicationGuards(blocks []Block) []Finding {
	findings := make([]Finding, len(blocks))
	for i, block := range blocks {
		attribute := source(block, c.Facts.Tables)
		remedy := append(c.cure(block), Fix{
			Text: "Or, if consumers need no updates or deletes, stop publishing them:",
			Code: "publish = " + hclList((block.Publication.Publish&^block.Actions() | ir.Insert).Strings()),
		})
		findings[i] = c.about(block.Code, attribute, block.Route.Table.Name, c.explain(block), remedy...)
	}
	return findings
}

// IdentityGuards words blocks for the replica identity that causes them.
func (c Checker) IdentityGuards(blocks []Block) []Finding {
	findings := make([]Finding, len(blocks))
	for i, block := range blocks {
		var remedy []Fix
		if identity, ok := c.workingIdentity(block); ok {
			remedy = append(remedy, Fix{Text: "Use an identity that suits the publication:", Code: identityArguments(identity, "")})
		}
		name := block.Publication.Name
		first := map[Code]string{
			UnidentifiedTable:         "take the table out of it, or set publish = [\"insert\"]",
			FilterOutsideIdentity:     "remove the table's row filter, or filter on identity columns only",
			ColumnListOutsideIdentity: "remove the table's column list",
			GeneratedColumnInIdentity: "set publish_generated_columns = \"stored\" (a virtual column can never be published)",
		}[block.Code]
		if block.Code == ColumnListOutsideIdentity && len(block.Columns) > 0 {
			first = "add " + block.Columns.String() + " to the table's column list"
		}
		remedy = append(remedy, Fix{Text: fmt.Sprintf("To have this identity, change publication %q first: %s. Terraform applies an identity "+
			"before a publication that refers to it, so apply that change on its own, then this one.", name, first)})
		findings[i] = c.about(block.Code, AtMode, block.Route.Table.Name, fmt.Sprintf("is in publication %q and %s", name, c.explain(block)), remedy...)
	}
	return findings
}

// source finds the argument that brings the block about.
func source(block Block, tables *ir.Tables) Attribute {
	listed := func(name ir.TableName) bool {
		_, ok := block.Publication.Tables[name]
		return ok
	}
	switch {
	case block.Code == FilterOutsideIdentity:
		return AtRowFilters
	case block.Code == ColumnListOutsideIdentity:
		return AtColumnLists
	case block.Publication.AllTables:
		return AtAllTables
	case slices.ContainsFunc(tables.Lineage(block.Route.Table), listed):
		return AtTables
	}
	return AtSchemas
}

func (c Checker) explain(block Block) string {
	table := block.Route.Table
	identity := "(" + table.IdentityKey().String() + ")"
	if table.Identity.Mode == ir.IdentityFull {
		identity = "FULL"
	}
	var cause string
	switch {
	case block.Code == UnidentifiedTable:
		cause = whyUnidentified(table)
	case block.Code == FilterOutsideIdentity:
		cause = fmt.Sprintf("has a filter that reads %s, outside its identity %s", block.Columns, identity)
	case block.Code == GeneratedColumnInIdentity:
		cause = fmt.Sprintf("has the unpublished generated column %s in its identity %s", block.Columns, identity)
	case len(block.Columns) == 0:
		cause = "has the identity FULL, which no column list can cover"
	default:
		cause = fmt.Sprintf("has a column list that leaves out %s, of its identity %s", block.Columns, identity)
	}
	if verbs := block.Actions().Strings(); len(verbs) == 1 {
		return cause + ", so " + strings.ToUpper(verbs[0]) + " fails"
	}
	return cause + ", so UPDATE and DELETE fail"
}

func whyUnidentified(table *ir.Table) string {
	key, hasKey := table.PrimaryKey()
	switch {
	case table.Identity.Mode == ir.IdentityNothing:
		return "has the identity NOTHING"
	case table.Identity.Dangling():
		return "has lost its identity index"
	case table.Identity.Mode == ir.IdentityIndex:
		return fmt.Sprintf("has the identity index %s, which is not usable", table.Identity.Index)
	case !hasKey:
		return "has no primary key"
	case !key.Immediate:
		return "has a deferrable primary key"
	}
	return "has an invalid primary key"
}

// root is the table whose identity a remedy sets, so that every partition gets it.
func (c Checker) root(block Block) *ir.Table {
	lineage := c.Facts.Tables.Lineage(block.Route.Table)
	return c.Facts.Tables.Get(lineage[len(lineage)-1])
}

// workingIdentity finds the cheapest identity under which the block's publication lets writes through.
func (c Checker) workingIdentity(block Block) (ir.Identity, bool) {
	works := func(full bool, key ir.Names) bool {
		return len(judge(c.Facts.Server.Major, block.Publication, block.Route, full, key)) == 0
	}
	root := c.root(block)
	if key, ok := root.PrimaryKey(); ok && key.Flaw() == "" && works(false, key.Key) {
		return ir.Identity{Mode: ir.IdentityDefault}, true
	}
	for _, index := range root.Indexes {
		if index.Flaw() == "" && works(false, index.Key) {
			return ir.Identity{Mode: ir.IdentityIndex, Index: index.Name}, true
		}
	}
	return ir.Identity{Mode: ir.IdentityFull}, works(true, nil)
}

func (c Checker) cure(block Block) []Fix {
	route := block.Route
	isVirtual := func(name ir.Name) bool {
		column, _ := route.Table.Column(name)
		return column.Generation == ir.Virtual
	}
	switch {
	case block.Code == ColumnListOutsideIdentity && len(block.Columns) > 0:
		list := ir.NewNames(slices.Concat(route.Member.Columns, block.Columns)...)
		return []Fix{{"Add the identity's columns to the entry in column_lists:", HCL(route.As.Name.String()) + " = " + hclList(list)}}
	case block.Code == GeneratedColumnInIdentity && !slices.ContainsFunc(block.Columns, isVirtual):
		return []Fix{{"Publish the generated columns:", `publish_generated_columns = "stored"`}}
	}

	root := c.root(block)
	identity, ok := c.workingIdentity(block)
	var fixes []Fix
	if !ok {
		key, _ := root.PrimaryKey()
		identity = ir.Identity{Mode: ir.IdentityIndex, Index: ir.Name(label(root.Name) + "_identity")}
		columns := []string{}
		for _, column := range ir.NewNames(slices.Concat(key.Key, route.Member.FilterColumns)...) {
			columns = append(columns, c.Quote(column))
		}
		if len(key.Key) == 0 {
			columns = append(columns, "/* columns that tell rows apart */")
		}
		fixes = append(fixes, Fix{
			"FULL cannot serve here. Make a unique index on NOT NULL columns, which holds every column of the row filter and none outside the column list:",
			fmt.Sprintf("CREATE UNIQUE INDEX %s ON %s (%s);", c.Quote(identity.Index), c.quoteTable(root.Name), strings.Join(columns, ", ")),
		})
	}

	resource := "postgresql_replica_identity." + label(root.Name)
	hcl := fmt.Sprintf("resource \"postgresql_replica_identity\" %q {\n  table = %s\n", label(root.Name), HCL(root.Name.String()))
	if c.Facts.Server.Database != c.Database {
		hcl += "  database = " + HCL(c.Facts.Server.Database) + "\n"
	}
	return append(fixes,
		Fix{"Give the table a replica identity that suits the publication:", hcl + identityArguments(identity, "  ") + "\n}"},
		Fix{"Have it applied first, by using its table attribute in tables or by adding to the publication:", "depends_on = [" + resource + "]"},
	)
}

func identityArguments(identity ir.Identity, indent string) string {
	hcl := indent + "mode  = " + HCL(identity.Mode)
	if identity.Index != "" {
		hcl += "\n" + indent + "index = " + HCL(identity.Index)
	}
	return hcl
}

var notInLabel = regexp.MustCompile(`^[^A-Za-z_]|[^A-Za-z0-9_]+`)

// label makes a Terraform resource name for a table.
func label(table ir.TableName) string {
	name := string(table.Name)
	if table.Schema != ir.DefaultSchema {
		name = string(table.Schema) + "_" + name
	}
	return notInLabel.ReplaceAllString(name[:min(len(name), ir.MaxNameBytes-len("_identity"))], "_")
}
