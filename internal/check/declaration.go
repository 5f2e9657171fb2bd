package check

import (
	"fmt"

	"terraform-provider-postgresql/internal/ir"
)

// NameInUse is a create or a rename whose name exists.
type NameInUse struct {
	Problem string
	// ImportCommand is empty if what has the name is nothing that the resource could manage.
	ImportCommand string
	Renames       bool
	// OfMember marks a table that its publication lists already, for which there is no other name to choose.
	OfMember bool
}

// AtApply is the finding for a name that is still in use when the apply wants it.
func (n NameInUse) AtApply() Finding {
	finding := Finding{Code: NameTaken, Attribute: AtName, Problem: n.Problem}
	switch {
	case n.OfMember:
		finding.Attribute = AtTable
		finding.Remedy = []Fix{{"If no other resource manages it, import it, with this resource's address. If the address has changed, add a moved block instead.", n.ImportCommand}}
	case n.ImportCommand == "":
		finding.Remedy = Advise("Choose another name.")
	case n.Renames:
		finding.Remedy = []Fix{{
			"Choose another name. Or, to manage the existing one instead, run terraform state rm and then import it, both with this resource's address:", n.ImportCommand,
		}}
	default:
		finding.Remedy = []Fix{
			{"Choose another name, or manage the existing one by importing it, with this resource's address:", n.ImportCommand},
			{Text: "If the resource's address has changed, add a moved block. With create_before_destroy, a replacement needs a new name."},
		}
	}
	return finding
}

// InPlan is the finding for a plan, which cannot know whether the same run drops the object that has the name.
func (n NameInUse) InPlan() Finding {
	finding := n.AtApply()
	finding.Consequence = "The apply fails unless this run drops or renames it first, as for a tainted resource. " +
		"Whatever reads it is then cut off, and after a drop loses its position:"
	return finding
}

// Duplicate is the finding for a second resource that manages the same object.
func Duplicate(attribute Attribute, problem string, verdict Verdict) Finding {
	return Finding{
		Code: DeclaredTwice, Attribute: attribute, Problem: problem, Verdict: verdict,
		Remedy: Advise("Keep one of the resources. To let go of the other without dropping the object, use a removed block or terraform state rm."),
	}
}

// DroppedButKept is for an object that one resource of a run drops or renames while another keeps it.
func DroppedButKept() Finding {
	finding := Duplicate("", "one resource of this run drops or renames it, and another still manages it", FailsPlan)
	finding.Remedy = append(finding.Remedy, Fix{Text: "If the plan shows a deposed object, remove that resource from the state and import it again."})
	return finding
}

// OverlappingIdentity is for an identity that another resource, on a parent or a partition, contradicts.
func OverlappingIdentity(other ir.TableName) Finding {
	finding := Duplicate(AtTable, fmt.Sprintf("the resource for %s wants another identity for the same partition", other), Warns)
	finding.Remedy = Advise("Give the two the same mode, or set include_partitions = false on the parent's.")
	return finding
}
