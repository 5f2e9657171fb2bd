package switchover

import (
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// SayOnce settles the differences that another finding of the rehearsal is about too, and gives what remains of both.
//
// Mostly the other finding stays. But the check of the reverse stream would have the primary loosened where the follower
// lacks a constraint, so there the difference stays. Only a finding that refuses the switch takes another's place.
func SayOnce(differences []ir.SchemaDifference, others []check.Finding, isWaived func(check.Finding) bool) ([]ir.SchemaDifference, []check.Finding) {
	placesOf := map[ir.TableName][]int{}
	for i, finding := range others {
		if len(finding.Tables) > 0 && finding.StopsApply() && !isWaived(finding) {
			placesOf[finding.Tables[0]] = append(placesOf[finding.Tables[0]], i)
		}
	}
	replaced := map[int]bool{}
	differences = slices.DeleteFunc(slices.Clone(differences), func(d ir.SchemaDifference) bool {
		table, isRelation := tableOf(d.Object())
		if !isRelation {
			return false
		}
		for _, i := range placesOf[table] {
			if saysAll(others[i], d) {
				return true
			}
			if d.Want != nil && namesPart(others[i], d.Want) && asksForLess(d) {
				replaced[i] = true
			}
		}
		return false
	})
	var remaining []check.Finding
	for i, finding := range others {
		if !replaced[i] {
			remaining = append(remaining, finding)
		}
	}
	return differences, remaining
}

// tableOf gives the relation that an object is, or is a part of.
func tableOf(object *ir.SchemaObject) (ir.TableName, bool) {
	whole := object.Whole()
	name, err := ir.ParseTableName(whole.Spelling)
	return name, err == nil && (whole.ID.Kind == ir.TableKind || whole.ID.Kind == ir.SequenceKind || whole.ID.Kind == ir.MaterializedViewKind)
}

// saysAll reports whether a finding about the difference's relation leaves nothing to add.
func saysAll(finding check.Finding, d ir.SchemaDifference) bool {
	object := d.Object()
	only := func(property ir.Property) bool { return slices.Equal(d.Changed, []ir.Property{property}) }
	says := func(words string) bool { return strings.Contains(finding.Problem, words) }
	switch {
	case only(ir.PropReplicaIdentity):
		return finding.Code == check.UnidentifiedTable
	case object.Parent != nil:
		return d.Want == nil && object.ID.Kind == ir.ColumnKind && namesPart(finding, object)
	case only(ir.PropUnlogged):
		return finding.Code == check.SwitchoverNotReady && says(" is unlogged ")
	case d.Want == nil || d.Have == nil:
		return object.Definition == "" && (strings.HasSuffix(finding.Problem, " lacks") || strings.HasSuffix(finding.Problem, " lacks it") || says(" does not exist as a table "))
	}
	return false
}

// asksForLess reports whether the follower lacks a limit on values that the primary has.
func asksForLess(d ir.SchemaDifference) bool {
	if d.Want.ID.Kind == ir.ColumnKind {
		return slices.Contains(d.Changed, ir.PropNotNull) || slices.Contains(d.Changed, ir.PropType)
	}
	return d.Have == nil
}

// namesPart reports whether the check of a stream has named this column, constraint or index.
func namesPart(finding check.Finding, part *ir.SchemaObject) bool {
	names, err := ir.ParseDotted(part.Spelling)
	if err != nil || finding.Code != check.SubscriberSchemaMismatch {
		return false
	}
	name, problem := string(names[len(names)-1]), finding.Problem+" "
	switch part.ID.Kind {
	case ir.ColumnKind:
		return strings.Contains(problem, " column "+name+" ") || strings.Contains(problem, " column "+name+",")
	case ir.NamedConstraintKind, ir.IndexKind:
		return strings.Contains(problem, " "+name+" on ")
	default:
		return false
	}
}
