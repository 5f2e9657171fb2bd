package schema

import (
	"slices"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlscan"
)

// callGraph guesses what the server runs and reads when it makes an object. The catalog does not record what a function's body
// needs, so each name in a body is taken for any object that has it.
type callGraph struct {
	// byName holds each object that a body can name twice: with its schema, and without.
	byName map[qualifiedName][]*ir.SchemaObject
	// namedBy holds what the body of each function that has been read names.
	namedBy map[*ir.SchemaObject][]*ir.SchemaObject
}

type qualifiedName struct{ schema, name ir.Name }

func nameOf(object *ir.SchemaObject) qualifiedName {
	tokens := sqlscan.ScanPrinted(object.Spelling)
	return qualifiedName{tokens.At(0).Name(), tokens.At(2).Name()}
}

func newCallGraph(schema *ir.Schema) callGraph {
	graph := callGraph{byName: map[qualifiedName][]*ir.SchemaObject{}, namedBy: map[*ir.SchemaObject][]*ir.SchemaObject{}}
	for _, object := range schema.Objects {
		switch object.ID.Kind {
		case ir.FunctionKind, ir.AggregateKind, ir.TypeKind, ir.DomainKind, ir.TableKind, ir.ViewKind, ir.MaterializedViewKind, ir.SequenceKind:
			full := nameOf(object)
			for _, key := range []qualifiedName{full, {name: full.name}} {
				graph.byName[key] = append(graph.byName[key], object)
			}
		default:
		}
	}
	return graph
}

// NamedInBodies gives a function that guesses which of the database's objects the body of one of its functions names.
func NamedInBodies(schema *ir.Schema) func(function *ir.SchemaObject) []*ir.SchemaObject {
	return newCallGraph(schema).namedInBody
}

// usedToMake gives what the expressions of an object reach through functions and views, each after what it uses in turn. It
// leaves out the object's own relation.
func (g callGraph) usedToMake(object *ir.SchemaObject) []*ir.SchemaObject {
	kind := object.ID.Kind
	if kind != ir.TableKind && kind != ir.IndexKind && kind != ir.NamedConstraintKind && kind != ir.MaterializedViewKind && !object.Has(ir.PropGeneration) {
		return nil
	}
	var used []*ir.SchemaObject
	visited := map[*ir.SchemaObject]bool{}
	var visit func([]*ir.SchemaObject)
	visit = func(others []*ir.SchemaObject) {
		for _, other := range others {
			if !visited[other] && other.Whole() != object.Whole() {
				visited[other] = true
				visit(g.uses(other))
				used = append(used, other)
			}
		}
	}
	visit(object.Needs)
	return used
}

func (g callGraph) uses(object *ir.SchemaObject) []*ir.SchemaObject {
	switch object.ID.Kind {
	case ir.FunctionKind:
		return slices.Concat(object.Needs, g.namedInBody(object))
	case ir.AggregateKind, ir.OperatorKind, ir.ViewKind, ir.MaterializedViewKind:
		return object.Needs
	case ir.ColumnKind:
		// A query needs the columns of the view that it reads, rather than the view.
		return []*ir.SchemaObject{object.Parent}
	default:
		return nil
	}
}

// namedInBody looks for a name without a schema in the function's own first, since a database may have a like schema for each tenant.
func (g callGraph) namedInBody(function *ir.SchemaObject) []*ir.SchemaObject {
	named, known := g.namedBy[function]
	if known {
		return named
	}
	own, body := nameOf(function).schema, sqlscan.ScanPrinted(sqlscan.PrintedBody(function.Properties[ir.PropSource]))
	for i, token := range body {
		inOwnSchema := g.byName[qualifiedName{own, token.Name()}]
		switch {
		case body.At(i - 1).Is("."):
			named = append(named, g.byName[qualifiedName{body.At(i - 2).Name(), token.Name()}]...)
		case len(inOwnSchema) > 0:
			named = append(named, inOwnSchema...)
		default:
			named = append(named, g.byName[qualifiedName{name: token.Name()}]...)
		}
	}
	g.namedBy[function] = named
	return named
}
