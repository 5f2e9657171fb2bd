package publishing

import (
	"fmt"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// NoPublication is for a table whose publication is not among those that exist.
func NoPublication(name ir.Name, existing ir.Names) check.Finding {
	return check.Finding{
		Code: check.UnknownPublication, Attribute: check.AtPublication, Object: name,
		Problem: fmt.Sprintf("publication %s does not exist%s", name, check.DidYouMean(name, existing)),
		Remedy:  check.Advise("Names are exact, letter case included. Correct the name or the database, or refer to the resource that creates the publication."),
	}
}

// ListsNoTable is for a table whose publication is for all tables or for all sequences.
func ListsNoTable(p *ir.Publication) check.Finding {
	kind := "all tables"
	if !p.AllTables {
		kind = "all sequences"
	}
	return check.Finding{
		Code: check.UnknownPublication, Attribute: check.AtPublication, Object: p.Name,
		Title: "names a publication that is for " + kind, Consequence: "The server would refuse it:",
		Problem: fmt.Sprintf("publication %s is for %s, and cannot list a table", p.Name, kind),
		Remedy:  check.Advise("Remove this resource, or have the publication's owner list tables instead."),
	}
}

// DisputedMember finds a conflict between a postgresql_publication_table and the resource of its publication, in the same run.
func DisputedMember(table ir.TableName, owner *ir.Publication, keepsOthers bool) []check.Finding {
	switch {
	case owner.Lists(table):
		finding := check.Duplicate(check.AtTable, fmt.Sprintf("the resource of publication %s has %s in its tables too", owner.Name, table), check.FailsPlan)
		finding.Remedy = check.Advise("Keep the table in one of the two. To let go of this resource without dropping the table, use a removed block or terraform state rm.")
		return []check.Finding{finding}
	case !keepsOthers && !owner.AllTables && !owner.AllSequences:
		finding := check.Duplicate(check.AtPublication, fmt.Sprintf("the resource of publication %s manages all of its tables, and will take %s out again", owner.Name, table), check.Warns)
		finding.Remedy = []check.Fix{{Text: "Add to the publication's resource:", Code: "keep_other_tables = true"}}
		return []check.Finding{finding}
	}
	return nil
}
