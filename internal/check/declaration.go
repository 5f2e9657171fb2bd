package check

import (
	"fmt"

	"terraform-provider-postgresql/internal/ir"
)

// Taken warns of a create or a rename whose name exists. importCommand is empty for an object that this resource
// could not manage, and then problem says why.
func Taken(problem, importCommand string) Finding {
	finding := Finding{Code: NameTaken, Attribute: AtName, Problem: problem, Remedy: advise("Choose another name.")}
	if importCommand == "" {
		return finding
	}
	finding.Remedy = []Fix{
		{"Choose another name, or manage the existing one by importing it, with this resource's address:", importCommand},
		{Text: "If the resource's address has changed, add a moved block. With create_before_destroy, a replacement needs a new name."},
	}
	return finding
}

// TakenInPlan is Taken for a plan, which cannot know all that the run will drop.
func TakenInPlan(problem, importCommand string) Finding {
	finding := Taken(problem, importCommand)
	finding.Consequence = "The apply fails unless this run drops it first, as for a tainted resource. " +
		"Whatever reads it is then cut off, and loses its position:"
	return finding
}

// Duplicate is for a second resource that manages the same object. Two that agree do no harm yet.
func Duplicate(attribute Attribute, problem string, harmless bool) Finding {
	return Finding{
		Code: DeclaredTwice, Attribute: attribute, Problem: problem, OnlyWarns: harmless,
		Remedy: advise("Keep one of the resources. To let go of the other without dropping the object, use a removed block or terraform state rm."),
	}
}

// OverlappingIdentity is for an identity that another resource, on a parent or a partition, contradicts.
func OverlappingIdentity(other ir.TableName) Finding {
	finding := Duplicate(AtTable, fmt.Sprintf("the resource for %s wants another identity for the same partition", other), true)
	finding.Remedy = advise("Give the two the same mode, or set include_partitions = false on the parent's.")
	return finding
}
