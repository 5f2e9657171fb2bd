package schema

import (
	"slices"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlscan"
)

// callGraph knows what the server runs and reads when it makes an object. The catalog does not record what a function's body names.
type callGraph struct {
	// byName holds what a body can name, by its name without the schema, since a search_path may lead to any.
	byName map[ir.Name][]*ir.SchemaObject
	// namedBy holds what the body of each function that has been read names.
	namedBy map[*ir.SchemaObject][]*ir.SchemaObject
}

func newCallGraph(schema *ir.Schema) callGraph {
	graph := callGraph{byName: map[ir.Name][]*ir.SchemaObject{}, namedBy: map[*ir.SchemaObject][]*ir.SchemaObject{}}
	for _, object := range schema.Objects {
		if namedInBodyAs[object.ID.Kind] != "" {
			name := sqlscan.ScanPrinted(object.Spelling).At(2).Name()
			graph.byName[name] = append(graph.byName[name], object)
		}
	}
	return graph
}

var namedInBodyAs = map[ir.SchemaKind]ir.ObjectKind{
	ir.FunctionKind: ir.FunctionObject, ir.AggregateKind: ir.FunctionObject, ir.TypeKind: ir.TypeObject, ir.DomainKind: ir.TypeObject,
	ir.TableKind: ir.RelationObject, ir.ViewKind: ir.RelationObject, ir.MaterializedViewKind: ir.RelationObject, ir.SequenceKind: ir.RelationObject,
}

// usedToMake gives what the expressions of an object reach through functions and views. It leaves out the object's own relation.
func (g callGraph) usedToMake(object *ir.SchemaObject) []*ir.SchemaObject {
	switch object.ID.Kind {
	case ir.TableKind, ir.ColumnKind, ir.IndexKind, ir.NamedConstraintKind, ir.MaterializedViewKind:
		return slices.DeleteFunc(reach(object.Needs, g.uses), func(used *ir.SchemaObject) bool {
			return used.Whole() == object.Whole() || slices.Contains(object.Needs, used)
		})
	default:
		return nil
	}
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

func (g callGraph) namedInBody(function *ir.SchemaObject) []*ir.SchemaObject {
	named, known := g.namedBy[function]
	if known {
		return named
	}
	for _, name := range sqlscan.BodyNames(sqlscan.PrintedBody(function.Properties[ir.PropSource])) {
		for _, candidate := range g.byName[name.Name] {
			inSchema := name.Schema == "" || name.Schema == sqlscan.ScanPrinted(candidate.Spelling).At(0).Name()
			if inSchema && namedInBodyAs[candidate.ID.Kind] == name.Kind {
				named = append(named, candidate)
			}
		}
	}
	g.namedBy[function] = named
	return named
}
