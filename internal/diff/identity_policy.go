package diff

import "terraform-provider-postgresql/internal/ir"

// The steps of a policy's trigger.
type (
	// CreateOwnSchema creates ir.OwnSchema.
	CreateOwnSchema struct{ isStep }
	// DropOwnSchema drops it.
	DropOwnSchema struct{ isStep }
	// CreatePolicyTrigger creates the table of marks, the functions and the event triggers.
	CreatePolicyTrigger struct {
		isStep
		Policy *ir.IdentityPolicy
	}
	// ReplacePolicyRule changes the functions in place, so that no DDL finds them missing.
	ReplacePolicyRule struct {
		isStep
		Policy *ir.IdentityPolicy
	}
	// DropPolicyTrigger drops the parts that exist.
	DropPolicyTrigger struct {
		isStep
		Policy ir.Name
		Live   ir.PolicyTrigger
	}
	// WriteMarks adds to a policy's marks, or changes them.
	WriteMarks struct {
		isStep
		Policy ir.Name
		Marks  ir.PolicyMarks
	}
	// TellPolicies lets the triggers know on whose behalf the rest of the transaction sets identities.
	TellPolicies struct {
		isStep
		SetBy IdentitySetter
	}
)

// IdentitySetter is one of the constants, or a policy's stem.
type IdentitySetter string

// A resource declares an identity, and lets go of it on behalf of nobody.
const (
	ByResource IdentitySetter = "resource"
	ByNobody   IdentitySetter = "nobody"
)

// PolicyTrigger returns the steps from live to the trigger of desired, which may want none. One that has been altered
// is dropped and created again. marks are those that a new one starts with.
func PolicyTrigger(live ir.PolicyTrigger, desired *ir.IdentityPolicy, marks ir.PolicyMarks) []Step {
	intact := live.Policy != nil && len(live.Flaws) == 0
	switch {
	case desired.OnDDL && intact && live.Policy.SameRule(desired):
		return nil
	case desired.OnDDL && (intact || live.UpgradesInPlace):
		return append([]Step{ReplacePolicyRule{Policy: desired}}, Marks(desired.Name, marks)...)
	}

	var steps []Step
	if live.Exists() {
		steps = append(steps, DropPolicyTrigger{Policy: desired.Name, Live: live})
	}
	switch {
	case desired.OnDDL && live.SchemaOwner == "":
		steps = append(steps, CreateOwnSchema{})
	case !desired.OnDDL && live.Exists() && live.SchemaOwner != "" && !live.SchemaShared:
		steps = append(steps, DropOwnSchema{})
	}
	if desired.OnDDL {
		steps = append(append(steps, CreatePolicyTrigger{Policy: desired}), Marks(desired.Name, marks)...)
	}
	return steps
}

// Marks returns the step that writes them, if there are any.
func Marks(policy ir.Name, marks ir.PolicyMarks) []Step {
	if len(marks) == 0 {
		return nil
	}
	return []Step{WriteMarks{Policy: policy, Marks: marks}}
}
