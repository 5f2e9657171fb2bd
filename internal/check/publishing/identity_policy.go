package publishing

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// PolicyPatterns finds a policy's patterns that match none of the database's tables. It passes over a pattern for every table
// of an empty schema, which is meant for the tables to come.
func PolicyPatterns(c check.Checker, policy *ir.IdentityPolicy) []check.Finding {
	unmatched := func(patterns ir.Patterns) []ir.Pattern {
		return slices.DeleteFunc(patterns.Unmatched(c.Tables().All()), func(pattern ir.Pattern) bool {
			return pattern.Table.Text == "*" && slices.ContainsFunc(c.SchemaNames(), pattern.Schema.Matches)
		})
	}
	return slices.Concat(unmatchedPatterns(c, check.AtInclude, unmatched(policy.Include)), unmatchedPatterns(c, check.AtExclude, unmatched(policy.Exclude)))
}

// FullWithheld warns of the tables that a policy does not give FULL, because FULL would block writes to them.
func FullWithheld(c check.Checker, blocks []Block) []check.Finding {
	var findings []check.Finding
	for _, block := range blocks {
		table := block.Route.Table
		cause, remedy := "a column list", "Give the table a primary key that the column list holds, or remove the list."
		if block.Code == check.GeneratedColumnInIdentity {
			cause = "the unpublished generated column " + block.Columns.String()
			remedy = `Give the table a primary key, or set publish_generated_columns = "stored" on the publication (a virtual column can never be published).`
		}
		outcome := "its updates or deletes are failing now"
		if len(table.IdentityKey()) > 0 {
			outcome, remedy = "it keeps its key", "Add the table to the policy's exclude."
		} else if table.Identity.Mode != ir.IdentityDefault {
			remedy += " A primary key serves only under REPLICA IDENTITY DEFAULT."
		}
		finding := c.About(block.Code, check.AtInclude, table.Name, fmt.Sprintf("has %s in publication %q, and %s", cause, block.Publication.Name, outcome), check.Fix{Text: remedy})
		finding.Verdict = check.Warns
		finding.Title, finding.Consequence = "has tables that FULL cannot serve", "FULL would itself block writes to these tables, so the policy does not set it:"
		findings = append(findings, finding)
	}
	return findings
}

// PolicyNeeds finds the rights that a policy's apply lacks. They refuse the apply before it begins, since it spans
// transactions.
func PolicyNeeds(c check.Checker, live ir.PolicyTrigger, policy *ir.IdentityPolicy, triggerSteps []diff.Step, tables []ir.TableName) []check.Finding {
	n, server := c.MissingRights(), c.Server()
	if len(triggerSteps) > 0 || len(tables) > 0 {
		n.NeedWritableServer()
	}
	if len(triggerSteps) > 0 && !server.PublishesAsSuperuser {
		n.NeedSuperuser(check.AtOnDDL, "the event trigger of on_ddl")
	}
	if slices.Contains(triggerSteps, diff.Step(diff.CreateOwnSchema{})) {
		n.NeedCreateOnDatabase(check.AtOnDDL, server.Role, server.CanCreate)
	}
	for _, table := range tables {
		n.NeedTableOwnership(check.AtInclude, table)
	}
	findings := check.AtLeast(check.RefuseApply, n.Findings)
	if policy.OnDDL && live.SchemaOwner != "" && !live.SchemaTrusted {
		findings = append(findings, check.Finding{
			Code: check.NameTaken, Attribute: check.AtOnDDL, Title: "needs a schema that an ordinary role owns",
			Consequence: "That role could have the trigger run its own code, with the rights of the role that installs it:",
			Problem:     fmt.Sprintf("schema %s belongs to %s", ir.OwnSchema, live.SchemaOwner),
			Remedy:      check.Advise("Rename or drop the schema. Or check what it holds, and hand it to the provider's role."),
		})
	}
	return findings
}

// CannotSilence warns that the policy's trigger may not turn other event triggers off. It then sets no identity, so that they
// do not run with its role's rights.
func CannotSilence(c check.Checker) check.Finding {
	role := c.Server().Role
	return check.Finding{
		Code: check.MissingPrivilege, Attribute: check.AtOnDDL, Consequence: "Its trigger only warns of a new table, and leaves it to the next apply:",
		Problem: fmt.Sprintf("the database has other event triggers, and %s may not set session_replication_role to keep them from running with its rights", role),
		Remedy:  []check.Fix{{Text: "From PostgreSQL 15, have an administrator run:", Code: sqlgen.GrantReplicationRoleSetting(role)}},
	}
}

// PolicyOverrides is for an identity resource that has left no note for policies, so that a policy's apply would undo it.
func PolicyOverrides(policy ir.Name, table ir.TableName) check.Finding {
	finding := check.Duplicate("", fmt.Sprintf("policy %s sets the identity of %s too, since the database has no note of the table's resource", policy, table), check.Warns)
	finding.Tables = []ir.TableName{table}
	finding.Consequence = "The table has the policy's identity until the resource is next applied:"
	finding.Remedy = check.Advise("Add the table to the policy's exclude. Or, for the mode default or nothing, first have the resource write its note: " +
		"apply with its address in both -replace and -target.")
	return finding
}

// FullKept makes findings, for check.IdentitiesKept, of the blocks that going back to the default identity would bring.
func FullKept(c check.Checker, blocks []Block) []check.Finding {
	findings := make([]check.Finding, len(blocks))
	for i, block := range blocks {
		findings[i] = c.About(block.Code, "", block.Route.Table.Name, fmt.Sprintf("needs FULL for publication %q", block.Publication.Name))
	}
	return findings
}
