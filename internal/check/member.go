package check

import (
	"fmt"

	"terraform-provider-postgresql/internal/ir"
)

// NoPublication is for a table whose publication is not among those that exist.
func NoPublication(name ir.Name, existing ir.Names) Finding {
	return Finding{
		Code: UnknownPublication, Attribute: AtPublication, Object: name,
		Problem: fmt.Sprintf("publication %s does not exist%s", name, DidYouMean(name, existing)),
		Remedy:  advise("Names are exact, letter case included. Correct the name or the database, or refer to the resource that creates the publication."),
	}
}

// ListsNoTable is for a table whose publication is for all tables or for all sequences.
func ListsNoTable(p *ir.Publication) Finding {
	kind := "all tables"
	if !p.AllTables {
		kind = "all sequences"
	}
	return Finding{
		Code: UnknownPublication, Attribute: AtPublication, Object: p.Name, Verdict: Verdict{Effect: RefuseApply, Waiver: WaivableInPlan},
		Title: "names a publication that is for " + kind, Consequence: "The server would refuse it:",
		Problem: fmt.Sprintf("publication %s is for %s, and cannot list a table", p.Name, kind),
		Remedy:  advise("Remove this resource, or have the publication's owner list tables instead."),
	}
}

// DisputedMember judges a table's own resource against that of its publication, in the same run.
func DisputedMember(table ir.TableName, owner *ir.Publication, keepsOthers bool) []Finding {
	switch {
	case owner.Lists(table):
		finding := Duplicate(AtTable, fmt.Sprintf("the resource of publication %s has %s in its tables too", owner.Name, table), FailsPlan)
		finding.Remedy = advise("Keep the table in one of the two. To let go of this resource without dropping the table, use a removed block or terraform state rm.")
		return []Finding{finding}
	case !keepsOthers && !owner.AllTables && !owner.AllSequences:
		finding := Duplicate(AtPublication, fmt.Sprintf("the resource of publication %s manages all of its tables, and will take %s out again", owner.Name, table), Warns)
		finding.Remedy = []Fix{{"Add to the publication's resource:", "keep_other_tables = true"}}
		return []Finding{finding}
	}
	return nil
}
