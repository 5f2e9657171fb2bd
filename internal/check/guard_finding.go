package check

import (
	"fmt"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// PublicationGuards words blocks for the publication that causes them.
func (c Checker) PublicationGuards(blocks []Block) []Finding {
	findings, advisor := make([]Finding, len(blocks)), c.advisor(blocks)
	for i, block := range blocks {
		remedy := advisor.cure(block)
		switch {
		case block.Code == UnidentifiedTable && (len(blocks) > 1 || source(block, c.Tables()) != AtTables):
			remedy = append(remedy, Fix{Text: "Or depend on one postgresql_replica_identity_policy, which covers every keyless table and, with on_ddl, those to come."})
		case block.Code == FilterOutsideIdentity:
			remedy = append(remedy, Fix{Text: "Or filter on the identity's columns only."})
		case block.Code == ColumnListOutsideIdentity && len(block.Columns) == 0:
			remedy = append(remedy, Fix{Text: "Or remove the column list, which sends every column."})
		}
		remedy = append(remedy, c.exceptInstead(block.Publication, block.Route.Table)...)
		remedy = append(remedy, Fix{
			Text: "Or, if consumers need no updates or deletes, stop publishing them:",
			Code: "publish = " + hclList((block.Publication.Publish&^block.Actions() | ir.Insert).Strings()),
		})
		findings[i] = c.guard(block, source(block, c.Tables()), describeBlock(block), remedy)
	}
	return findings
}

// IdentityGuards words blocks for the replica identity, of the table, that causes them.
func (c Checker) IdentityGuards(table ir.TableName, blocks []Block) []Finding {
	findings, advisor := make([]Finding, len(blocks)), c.advisor(blocks)
	for i, block := range blocks {
		var remedy []Fix
		if identity, ok := advisor.identity(c.Tables().Get(table)); ok {
			remedy = append(remedy, Fix{Text: "Use an identity that suits the table's publications:", Code: hclArguments("", identityArguments(identity))})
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
		findings[i] = c.guard(block, AtMode, fmt.Sprintf("is in publication %q and %s", name, describeBlock(block)), remedy)
	}
	return findings
}

// CuredByIdentity words the blocks that stop writes now, and that are gone once the identities are applied.
func (c Checker) CuredByIdentity(now, after []Block) []Finding {
	stillBlocked := Blocked(after)
	var findings []Finding
	for _, block := range now {
		table := block.Route.Table.Name
		if stillBlocked[table] != 0 {
			continue
		}
		block.Standing = true
		problem := fmt.Sprintf("is in publication %q and %s; this apply cures it", block.Publication.Name, describeBlock(block))
		finding := c.About(block.Code, AtMode, table, problem,
			Fix{Text: "Apply now. A migration that creates a partition, or rebuilds a table or its identity index, should set the identity in the same transaction."})
		finding.Verdict, finding.Title = Warns, "has tables whose writes are failing now"
		finding.Consequence = "Until this is applied, PostgreSQL fails the application's writes to these tables (INSERT ... ON CONFLICT DO UPDATE too):"
		findings = append(findings, finding)
	}
	return findings
}

func (c Checker) guard(block Block, attribute Attribute, problem string, remedy []Fix) Finding {
	finding := c.About(block.Code, attribute, block.Route.Table.Name, problem, remedy...)
	finding.Verdict = RefusesApplyIf(!block.Standing)
	return finding
}

// source finds the argument that brings the block about.
func source(block Block, tables *ir.Tables) Attribute {
	switch {
	case block.Code == FilterOutsideIdentity:
		return AtRowFilters
	case block.Code == ColumnListOutsideIdentity:
		return AtColumnLists
	case block.Publication.AllTables:
		return AtAllTables
	case slices.ContainsFunc(tables.Lineage(block.Route.Table), block.Publication.Lists):
		return AtTables
	}
	return AtSchemas
}

func describeBlock(block Block) string {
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
	outcome := "would fail"
	if block.Standing && block.Actions() == identifiedActions {
		outcome = "already fail"
	} else if block.Standing {
		outcome = "already fails"
	}
	return fmt.Sprintf("%s, so %s %s", cause, strings.ReplaceAll(strings.ToUpper(block.Actions().String()), ",", " and"), outcome)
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
