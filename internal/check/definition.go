package check

import (
	"fmt"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// Shape checks what needs neither a server nor the provider's configuration.
func Shape(p *ir.Publication) []Finding {
	if len(p.Schemas) == 0 || !slices.Contains(p.Features(), ir.ColumnLists) {
		return nil
	}
	var findings []Finding
	for _, listing := range diff.Listings(p) {
		if len(listing.Member.Columns) > 0 {
			findings = append(findings, AboutTable(SchemaWithColumnList, AtColumnLists, listing.Table, "has a column list",
				Fix{Text: "List the schemas' tables in tables, or move the schemas to a publication of their own."}))
		}
	}
	return findings
}

// Ownership checks a publication against managed_schemas. It needs no server.
func (c Checker) Ownership(p *ir.Publication) []Finding {
	if c.ManagedSchemas == nil {
		return nil
	}
	remedy := Fix{Text: "Add the schema to the provider's managed_schemas, or stop publishing it."}
	var findings []Finding
	for _, listing := range diff.Listings(p) {
		if c.manages(listing.Table.Schema) {
			continue
		}
		findings = append(findings, c.About(CapturesUnmanagedTable, AtTables, listing.Table, "is not in a managed schema", remedy))
		if listing.Member.Filter != "" {
			problem := "is outside managed_schemas: a column that the filter reads cannot be retyped, and dropping it with CASCADE unpublishes the table"
			findings = append(findings, c.About(FilterUnmanagedColumn, AtRowFilters, listing.Table, problem, remedy))
		}
	}
	for _, schema := range p.Schemas {
		if !c.manages(schema) {
			findings = append(findings, Finding{
				Code: CapturesUnmanagedTable, Attribute: AtSchemas, Problem: fmt.Sprintf("schema %s is not managed", schema), Remedy: []Fix{remedy},
			})
		}
	}
	return findings
}

// Definition checks a publication against the database, whether or not it changes.
func (c Checker) Definition(p *ir.Publication) []Finding {
	findings := Gate(PublicationNeedsVersion, p.Features(), c.MinMajor, c.Server().Major)
	var missing []ir.TableName
	for _, listing := range diff.Listings(p) {
		switch table := c.Tables().Get(listing.Table); {
		case table == nil:
			missing = append(missing, listing.Table)
		case !table.Publishable():
			findings = append(findings, c.unpublishable(AtTables, table))
		default:
			findings = append(findings, c.listing(p, table, listing.Member)...)
		}
	}
	findings = append(findings, c.missingTables(AtTables, missing...)...)
	for _, schema := range p.Schemas {
		if isSystemSchema(schema) {
			findings = append(findings, Finding{
				Code: UnpublishableRelation, Attribute: AtSchemas, Title: "names a schema that cannot be published",
				Problem: fmt.Sprintf("schema %s holds system or temporary tables", schema), Remedy: advise("Remove it from schemas."),
			})
		} else if _, exists := c.Schemas()[schema]; !exists {
			findings = append(findings, Finding{
				Code: UnknownTable, Attribute: AtSchemas, Remedy: []Fix{createFirst},
				Problem: fmt.Sprintf("schema %s does not exist%s", schema, c.SuggestSchema(schema)),
			})
		}
	}
	return slices.Concat(findings, c.exceptions(p), c.strayPartitions(p), WALLevel(c.Server()))
}

// isSystemSchema relies on the server's keeping the prefix for its own schemas.
func isSystemSchema(schema ir.Name) bool { return strings.HasPrefix(string(schema), "pg_") }

// WALLevel checks that the server can stream at all.
func WALLevel(server ir.Server) []Finding {
	if server.CanDecode() {
		return nil
	}
	remedy := turnOnLogicalWAL(server.Service)
	if server.Standby && server.Major.Has(ir.DecodingOnDemand) {
		remedy = Fix{Text: "A standby follows its primary. Set wal_level = logical there, or keep a logical slot there."}
	}
	return []Finding{{Code: WALLevelNotLogical, Attribute: AtName, Problem: "wal_level is " + server.WALLevel, Remedy: []Fix{remedy}}}
}

var createFirst = Fix{Text: "Names are exact, letter case included, and a table without a schema is in public. " +
	"Correct the name, or if a migration in this run creates it, make this resource depend on that migration."}

func (c Checker) missingTables(attribute Attribute, names ...ir.TableName) []Finding {
	findings := make([]Finding, len(names))
	for i, name := range names {
		problem := "does not exist"
		if i < mostListed {
			problem += c.SuggestTable(name)
		}
		findings[i] = c.About(UnknownTable, attribute, name, problem, createFirst)
	}
	return findings
}

func (c Checker) unpublishable(attribute Attribute, table *ir.Table) Finding {
	remedy := Fix{Text: "Remove it, and name the tables that hold its rows instead."}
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
		remedy = Fix{"Remove it, or have it write WAL, which rewrites the table:", sqlgen.SetLogged(table.Name)}
	}
	return c.About(UnpublishableRelation, attribute, table.Name, problem, remedy)
}

func (c Checker) listing(p *ir.Publication, table *ir.Table, member ir.Member) []Finding {
	var findings []Finding
	for _, name := range member.Columns {
		if problem, remedy := c.unlistable(table, name); problem != "" {
			findings = append(findings, c.About(UnknownColumn, AtColumnLists, table.Name, problem, Fix{Text: remedy}))
		}
	}
	if verdict, asked := c.Filters()[table.Name]; asked {
		findings = append(findings, c.filter(table, member, verdict)...)
	}
	if member.Restricted() && table.Kind == ir.KindPartitioned && !p.ViaRoot {
		findings = append(findings, c.About(PartitionFilterNeedsRoot, restrictedAt(member), table.Name, "is partitioned",
			Fix{"List and restrict each partition instead, or send changes under the root's name:", "publish_via_partition_root = true"}))
	}
	return findings
}

func (c Checker) unlistable(table *ir.Table, name ir.Name) (problem, remedy string) {
	switch column, exists := table.Column(name); {
	case !exists:
		return fmt.Sprintf("has no column %s%s", name, DidYouMean(name, columnNames(table))),
			"Column names are exact, letter case included. Correct the name, or add the column first."
	case column.Generation == ir.Virtual:
		return fmt.Sprintf("has %s only as a virtual generated column", name), "Take it out of the list: no virtual column can be published."
	case column.Generation == ir.Stored && !c.Server().Major.Has(ir.GeneratedColumns):
		return fmt.Sprintf("has %s only as a generated column", name), "Take it out of the list: publishing one needs PostgreSQL 18."
	}
	return "", ""
}

func (c Checker) strayPartitions(p *ir.Publication) []Finding {
	if len(p.Schemas) == 0 {
		return nil
	}
	var findings []Finding
	for _, route := range p.Routes(c.Tables()) {
		lineage := c.Tables().Lineage(route.Table)
		listed := slices.ContainsFunc(lineage, p.Lists)
		if through := slices.IndexFunc(lineage, func(name ir.TableName) bool { return p.Schemas.Has(name.Schema) }); !listed && through > 0 {
			findings = append(findings, c.About(PartitionOutsideSchema, AtSchemas, route.Table.Name, "is a partition of "+lineage[through].String(),
				Fix{Text: "If that is meant, add the partitioned table to tables. If not, detach the partition or list only the tables that you want."}))
		}
	}
	return findings
}
