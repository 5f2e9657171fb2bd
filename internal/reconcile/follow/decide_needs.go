package follow

import (
	"cmp"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile/schema"
	"terraform-provider-postgresql/internal/sqlgen"
)

// This file finds what an object of the publisher's needs.

// needsOf gives what must exist before the subscriber's like of an object can be made and used.
func (p *planner) needsOf(want *ir.SchemaObject) []*ir.SchemaObject {
	needs := slices.Concat(want.Needs, p.castsIn(want))
	switch want.ID.Kind {
	case ir.NamedConstraintKind:
		// The catalog also has a foreign key need each partition that it refers to, which the server sees to by itself.
		needs = slices.DeleteFunc(needs, func(needed *ir.SchemaObject) bool {
			other := needed.Whole()
			return want.IsForeignKey() && other != want.Parent && other.IsPartition() && !refersTo(want, other)
		})
	case ir.OperatorKind:
		needs = append(needs, p.linkedOperators(want)...)
	case ir.FunctionKind:
		needs = append(needs, slices.DeleteFunc(slices.Clone(p.namedInBody(want)), isRelationWithRows)...)
		needs = append(needs, p.sequencesInBody(want)...)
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
			needs = slices.Concat(needs, constraint.Needs, p.castsIn(constraint))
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

// expressionsOf gives the texts of an object that can hold an expression.
func expressionsOf(object *ir.SchemaObject) string {
	return strings.Join([]string{object.Definition, object.Properties[ir.PropDefault], object.Properties[ir.PropGeneration], object.Properties[ir.PropSource]}, "\n")
}

// castsIn gives the users' casts that an object's expressions may use. The catalog records at most the function of one.
func (p *planner) castsIn(want *ir.SchemaObject) []*ir.SchemaObject {
	if len(p.publisher.casts) == 0 || want.ID.Kind == ir.CastKind || want.ID.Kind == ir.DomainKind && !p.copiesTablesWhole() || p.isSentGenerated(want) {
		return nil
	}
	used := slices.Clone(want.Needs)
	for _, needed := range want.Needs {
		if needed.ID.Kind == ir.ColumnKind {
			used = append(used, needed.Needs...)
		}
	}
	text := expressionsOf(want)
	return slices.DeleteFunc(slices.Clone(p.publisher.casts), func(cast *ir.SchemaObject) bool {
		_, target, _ := strings.Cut(strings.TrimSuffix(cast.Spelling, ")"), " AS ")
		lacksNeed := slices.ContainsFunc(cast.Needs, func(needed *ir.SchemaObject) bool {
			return needed.ID.Kind == ir.FunctionKind && !slices.Contains(used, needed)
		})
		sharesNeed := slices.ContainsFunc(cast.Needs, func(needed *ir.SchemaObject) bool { return slices.Contains(used, needed) })
		return lacksNeed || !sharesNeed || !strings.Contains(text, "::"+target)
	})
}

// linkedOperators gives an operator's commutator and negator. Without them the server makes placeholders, which fail in a query.
func (p *planner) linkedOperators(want *ir.SchemaObject) []*ir.SchemaObject {
	var linked []*ir.SchemaObject
	for _, other := range p.publisher.operators {
		if name, _, _ := strings.Cut(other.Spelling, " ("); strings.Contains(want.Definition, "OPERATOR("+name+")") {
			linked = append(linked, other)
		}
	}
	return linked
}

var sequenceCall = ir.LazyRegexp(`(?i)\b(?:next|curr|set)val\s*\(\s*'([^']+)'`)

// sequencesInBody gives the sequences that a function names in a string, as nextval takes them.
func (p *planner) sequencesInBody(function *ir.SchemaObject) []*ir.SchemaObject {
	var sequences []*ir.SchemaObject
	ownSchema := schema.PlainName(sqlgen.Ident(qualifiedName(function).Schema))
	for _, match := range sequenceCall().FindAllStringSubmatch(function.Properties[ir.PropSource], -1) {
		for _, prefix := range []string{"", ownSchema + ".", string(ir.DefaultSchema) + "."} {
			sequence := p.publisher.byID[ir.SchemaID{Kind: ir.SequenceKind, Name: prefix + schema.PlainName(match[1])}]
			// That of an identity comes with its column.
			if sequence != nil && !sequence.IsIdentity() {
				sequences = append(sequences, sequence)
			}
		}
	}
	return sequences
}
