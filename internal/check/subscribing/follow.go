package subscribing

import (
	"fmt"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// This file words what keeps sync_schema from following the publisher.

// NeedsRecopy is for a table whose earlier rows cannot be brought through a migration.
func NeedsRecopy(table ir.TableName, problem string) check.Finding {
	return check.AboutTable(check.MigrationNeedsRecopy, check.AtSyncSchema, table, problem,
		check.CopyAgain("The same apply gives the table its new shape if you copy it again", table))
}

// NotCopied is for an object of a table that the subscriber cannot have. isSubscribed is set if the table holds rows already.
func NotCopied(table ir.TableName, object, why, remedy string, isSubscribed bool) check.Finding {
	fixes := []check.Fix{{Text: remedy}, {Text: "Or create something else under that name on the subscriber, which sync_schema leaves alone. With a waiver, it leaves the object out."}}
	if isSubscribed {
		fixes = append(fixes, check.CopyAgain("If that is a column whose earlier rows have values, also copy the table again", table))
	}
	return check.AboutTable(check.SchemaNotCopied, check.AtSyncSchema, table, fmt.Sprintf("needs the %s, %s", object, why), fixes...)
}

// NameIsTaken is for a partitioned table whose name the subscriber has given to the table that it replaces.
func NameIsTaken(table ir.TableName, rename string) check.Finding {
	return check.AboutTable(check.SchemaNotCopied, check.AtSyncSchema, table, "is partitioned on the publisher now, and the subscriber's table of that name would get none of its rows",
		check.Fix{Text: "Make way for it. On the subscriber, run:", Code: rename})
}

// ObjectRefused is for a schema, an extension or a collation that the subscriber's server has refused to create.
func ObjectRefused(action, refusal string) check.Finding {
	return check.Finding{
		Code: check.SchemaNotCopied, Attribute: check.AtSyncSchema, Verdict: check.RefusesApplyUnwaivable, Problem: fmt.Sprintf("the subscriber refuses to %s: %s", action, refusal),
		Remedy: check.Advise("Have an administrator create it on the subscriber, or something else under its name, and apply again."),
	}
}

// CodeRunsAs is for code of the publisher's role author, which would run with the rights of the subscriber's role runner.
func CodeRunsAs(table ir.TableName, object string, author, runner ir.Name, remedy check.Fix) check.Finding {
	problem := fmt.Sprintf("needs the %s, whose code the publisher's role %s chooses, and which would run with the rights of %s", object, author, runner)
	return check.AboutTable(check.CodeGainsRights, check.AtSyncSchema, table, problem, remedy,
		check.Fix{Text: `Or set sync_schema = "minimal", which copies no default, CHECK or expression index. If you trust that role, waive this.`})
}

// GiveOwnerItsLike is the remedy for an owner that the subscriber lacks, or to which the provider's role cannot give an object.
func GiveOwnerItsLike(owner, provider ir.Name) check.Fix {
	return check.Fix{Text: fmt.Sprintf("The subscriber needs a role %s that is no superuser, and that owns these. Unless %s is a superuser, it must be a member of that role, "+
		"which needs CREATE on the schema.", owner, provider)}
}

// GiveToAuthor is the remedy for an object that a superuser owns on the publisher, and that runs the code of another role.
func GiveToAuthor(object string, author ir.Name) check.Fix {
	return check.Fix{Text: fmt.Sprintf("A superuser owns the %s. Give it to %s on the publisher, or give that role's code to a superuser.", object, author)}
}

// GiveTreeOneOwner is the remedy for a partition whose rows a worker writes as the owner of its root.
func GiveTreeOneOwner(root ir.TableName) check.Fix {
	return check.Fix{Text: fmt.Sprintf("A worker writes through %s as its owner, so give that table and its partitions one owner.", root)}
}

// LetOwnerCreate is the remedy for an object that only its owner can safely create.
func LetOwnerCreate(owner, schema ir.Name) check.Fix {
	return check.Fix{Text: fmt.Sprintf("The server runs that code as whoever creates the object. So %s must create it, and needs CREATE on the subscriber's schema %s.", owner, schema)}
}

// CheckKeyByHand is the remedy for a foreign key to a table that has another owner, and code in an index or a partition key.
func CheckKeyByHand(referenced ir.TableName) check.Fix {
	return check.Fix{Text: fmt.Sprintf("Checking that key plans a query of %s, which runs the code in its indexes and partition keys. Give the two tables one owner.", referenced)}
}

// WriteAsTableOwner is the remedy for workers that write with the rights of the subscription's owner.
var WriteAsTableOwner = check.Fix{Text: "A worker writes with the rights of each table's owner only from PostgreSQL 16, and without run_as_owner."}

// GiveTableAKey is the remedy for a worker that evaluates indexes as the subscription's owner.
var GiveTableAKey = check.Fix{Text: "Before PostgreSQL 18, a worker evaluates the indexes of a table without a key as the subscription's owner. Give the table a primary key, or drop that index."}

// CreateByHand is the remedy for code that the server runs as whoever creates the object.
var CreateByHand = check.Fix{Text: "The server runs that code as whoever creates the object, so create it on the subscriber as its owner."}

// OnPublisherFirst rewords the findings of PathNeeds for functions that sync_schema has yet to copy.
func OnPublisherFirst(findings []check.Finding) []check.Finding {
	for i := range findings {
		findings[i].Verdict, findings[i].Attribute = check.RefusesApply, check.AtSyncSchema
		findings[i].Remedy[0].Text = "Give the function a search_path of its own, which is copied with it. On the publisher, run:"
	}
	return findings
}
