package publishing

import (
	"fmt"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// SchemasWithColumnLists finds column lists in a publication that has schemas, which PostgreSQL refuses. It needs no server.
func SchemasWithColumnLists(p *ir.Publication) []check.Finding {
	if len(p.Schemas) == 0 || !slices.Contains(p.Features(), ir.ColumnLists) {
		return nil
	}
	var findings []check.Finding
	for _, listing := range diff.Listings(p) {
		if len(listing.Member.Columns) > 0 {
			findings = append(findings, check.AboutTable(check.SchemaWithColumnList, check.AtColumnLists, listing.Table, "has a column list",
				check.Fix{Text: "List the schemas' tables in tables, or move the schemas to a publication of their own."}))
		}
	}
	return findings
}

// OutsideManagedSchemas checks a publication against managed_schemas. It needs no server.
func OutsideManagedSchemas(c check.Checker, p *ir.Publication) []check.Finding {
	if c.ManagedSchemas == nil {
		return nil
	}
	remedy := check.Fix{Text: "Add the schema to the provider's managed_schemas, or stop publishing it."}
	var findings []check.Finding
	for _, listing := range diff.Listings(p) {
		if c.Manages(listing.Table.Schema) {
			continue
		}
		findings = append(findings, c.About(check.CapturesUnmanagedTable, check.AtTables, listing.Table, "is not in a managed schema", remedy))
		if listing.Member.Filter != "" {
			problem := "is outside managed_schemas: a column that the filter reads cannot be retyped, and dropping it with CASCADE unpublishes the table"
			findings = append(findings, c.About(check.FilterUnmanagedColumn, check.AtRowFilters, listing.Table, problem, remedy))
		}
	}
	for _, schema := range p.Schemas {
		if !c.Manages(schema) {
			findings = append(findings, check.Finding{
				Code: check.CapturesUnmanagedTable, Attribute: check.AtSchemas, Problem: fmt.Sprintf("schema %s is not managed", schema), Remedy: []check.Fix{remedy},
			})
		}
	}
	return findings
}

// Definition checks a publication against the database, whether or not it changes.
func Definition(c check.Checker, p *ir.Publication) []check.Finding {
	findings := check.TooNewFeatures(check.PublicationNeedsVersion, p.Features(), c.MinMajor, c.Server().Major)
	var missing []ir.TableName
	for _, listing := range diff.Listings(p) {
		switch table := c.Tables().Get(listing.Table); {
		case table == nil:
			missing = append(missing, listing.Table)
		case !table.Publishable():
			findings = append(findings, unpublishableFinding(c, check.AtTables, table))
		default:
			findings = append(findings, checkListing(c, p, table, listing.Member)...)
		}
	}
	findings = append(findings, missingTables(c, check.AtTables, missing...)...)
	for _, schema := range p.Schemas {
		if isSystemSchema(schema) {
			findings = append(findings, check.Finding{
				Code: check.UnpublishableRelation, Attribute: check.AtSchemas, Title: "names a schema that cannot be published",
				Problem: fmt.Sprintf("schema %s holds system or temporary tables", schema), Remedy: check.Advise("Remove it from schemas."),
			})
		} else if _, exists := c.Schemas()[schema]; !exists {
			findings = append(findings, check.Finding{
				Code: check.UnknownTable, Attribute: check.AtSchemas, Remedy: []check.Fix{createFirst},
				Problem: fmt.Sprintf("schema %s does not exist%s", schema, c.SuggestSchema(schema)),
			})
		}
	}
	return slices.Concat(findings, checkExceptions(c, p), strayPartitions(c, p), check.WALLevel(c.Server()))
}

// isSystemSchema goes by the prefix pg_, which the server reserves for its own schemas.
func isSystemSchema(schema ir.Name) bool { return strings.HasPrefix(string(schema), "pg_") }

var createFirst = check.Fix{Text: "Names are exact, letter case included, and a table without a schema is in public. " +
	"Correct the name, or if a migration in this run creates it, make this resource depend on that migration."}

func missingTables(c check.Checker, attribute check.Attribute, names ...ir.TableName) []check.Finding {
	findings := make([]check.Finding, len(names))
	for i, name := range names {
		problem := "does not exist"
		if i < check.MostListed {
			problem += c.SuggestTable(name)
		}
		findings[i] = c.About(check.UnknownTable, attribute, name, problem, createFirst)
	}
	return findings
}

func unpublishableFinding(c check.Checker, attribute check.Attribute, table *ir.Table) check.Finding {
	remedy := check.Fix{Text: "Remove it, and name the tables that hold its rows instead."}
	problem := "is a " + string(table.Kind)
	switch {
	case table.System:
		problem = "is a system " + string(table.Kind)
	case table.IsTable():
		problem = "is " + string(table.Persistence)
	case table.Kind == "index":
		problem = "is an index"
	}
	if table.Kind == ir.KindTable && table.Persistence == ir.Unlogged {
		remedy = check.Fix{Text: "Remove it, or have it write WAL, which rewrites the table:", Code: sqlgen.SetLogged(table.Name)}
	}
	return c.About(check.UnpublishableRelation, attribute, table.Name, problem, remedy)
}

func checkListing(c check.Checker, p *ir.Publication, table *ir.Table, member ir.Member) []check.Finding {
	var findings []check.Finding
	for _, name := range member.Columns {
		if problem, remedy := unlistable(c, table, name); problem != "" {
			findings = append(findings, c.About(check.UnknownColumn, check.AtColumnLists, table.Name, problem, check.Fix{Text: remedy}))
		}
	}
	if verdict, asked := c.Filters()[table.Name]; asked {
		findings = append(findings, checkFilter(c, table, member, verdict)...)
	}
	if member.Restricted() && table.Kind == ir.KindPartitioned && !p.ViaRoot {
		findings = append(findings, c.About(check.PartitionFilterNeedsRoot, restrictedAt(member), table.Name, "is partitioned",
			check.Fix{Text: "List and restrict each partition instead, or send changes under the root's name:", Code: "publish_via_partition_root = true"}))
	}
	return findings
}

func unlistable(c check.Checker, table *ir.Table, name ir.Name) (problem, remedy string) {
	switch column, exists := table.Column(name); {
	case !exists:
		return fmt.Sprintf("has no column %s%s", name, check.DidYouMean(name, check.ColumnNames(table))),
			"Column names are exact, letter case included. Correct the name, or add the column first."
	case column.Generation == ir.Virtual:
		return fmt.Sprintf("has %s only as a virtual generated column", name), "Take it out of the list: no virtual column can be published."
	case column.Generation == ir.Stored && !c.Server().Major.Has(ir.GeneratedColumns):
		return fmt.Sprintf("has %s only as a generated column", name), "Take it out of the list: publishing one needs PostgreSQL 18."
	}
	return "", ""
}

func strayPartitions(c check.Checker, p *ir.Publication) []check.Finding {
	if len(p.Schemas) == 0 {
		return nil
	}
	var findings []check.Finding
	for _, route := range p.Routes(c.Tables()) {
		lineage := c.Tables().Lineage(route.Table)
		listed := slices.ContainsFunc(lineage, p.Lists)
		if through := slices.IndexFunc(lineage, func(name ir.TableName) bool { return p.Schemas.Has(name.Schema) }); !listed && through > 0 {
			findings = append(findings, c.About(check.PartitionOutsideSchema, check.AtSchemas, route.Table.Name, "is a partition of "+lineage[through].String(),
				check.Fix{Text: "If that is meant, add the partitioned table to tables. If not, detach the partition or list only the tables that you want."}))
		}
	}
	return findings
}
