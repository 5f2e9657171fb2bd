package follow

import (
	"cmp"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// This file finds what an object of the publisher's needs.

// needsOf gives what must exist before the subscriber's like of an object can be made and used.
func (p *planner) needsOf(want *ir.SchemaObject) []*ir.SchemaObject {
	needs := slices.Clone(want.Needs)
	switch want.ID.Kind {
	case ir.FunctionKind:
		needs = append(needs, slices.DeleteFunc(slices.Clone(p.namedInBody(want)), isRelationWithRows)...)
	case ir.TypeKind:
		for _, attribute := range want.PartsOf(ir.ColumnKind) {
			needs = append(needs, attribute.Needs...)
		}
		// Creating the input function of a base type leaves a placeholder for the type, which its other functions need.
		slices.SortStableFunc(needs, func(a, b *ir.SchemaObject) int {
			return cmp.Compare(strings.Count(b.Spelling, `("cstring"`), strings.Count(a.Spelling, `("cstring"`))
		})
	case ir.DomainKind:
		if !p.copiesTablesWhole() {
			return slices.DeleteFunc(needs, func(needed *ir.SchemaObject) bool {
				return needed.ID.Kind == ir.FunctionKind || needed.ID.Kind == ir.SequenceKind
			})
		}
		for _, constraint := range rulesOf(want) {
			needs = append(needs, constraint.Needs...)
		}
	case ir.SequenceKind:
		needs = slices.DeleteFunc(needs, func(needed *ir.SchemaObject) bool { return needed.ID.Kind != ir.NamespaceKind })
		if namespace := p.publisher.namespace(qualifiedName(want).Schema); namespace != nil {
			needs = append(needs, namespace)
		}
	case ir.TableKind:
		t := p.tableOf[want]
		needs = slices.DeleteFunc(needs, func(needed *ir.SchemaObject) bool {
			isOfKeyOrStorage := needed.ID.Kind != ir.NamespaceKind && t != nil && t.isFlat || needed.ID.Kind == ir.AccessMethodKind && !p.copiesTablesWhole()
			return isOfKeyOrStorage || slices.Contains(parentsOf(want), needed)
		})
	case ir.ColumnKind:
		needs = slices.DeleteFunc(needs, func(needed *ir.SchemaObject) bool {
			isOfExpression := needed.ID.Kind == ir.FunctionKind || needed.ID.Kind == ir.OperatorKind
			return needed.ID.Kind == ir.ColumnKind || isOfExpression && p.isSentGenerated(want)
		})
	default:
	}
	return slices.DeleteFunc(needs, func(needed *ir.SchemaObject) bool { return needed == want || needed == want.Parent })
}

func isRelationWithRows(object *ir.SchemaObject) bool {
	return slices.Contains([]ir.SchemaKind{ir.TableKind, ir.ForeignTableKind, ir.ViewKind, ir.MaterializedViewKind}, object.ID.Kind)
}

func (p *planner) isSentGenerated(want *ir.SchemaObject) bool {
	t := p.tableOf[want.Parent]
	return want.Has(ir.PropGeneration) && t != nil && t.byName[ownName(want)] != nil && t.byName[ownName(want)].isSent
}
