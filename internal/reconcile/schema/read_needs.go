package schema

import (
	"slices"

	"terraform-provider-postgresql/internal/ir"
)

// link fills in what each object needs.
func (r *reading) link() {
	for _, d := range r.dependencies {
		object := r.resolve(d.from)
		if extension := r.objects[d.on]; d.declared && object != nil && extension != nil {
			setOwnProperty(object, ir.PropDependsOn, ir.ListValue(slices.Sorted(slices.Values(append(object.List(ir.PropDependsOn), extension.Spelling)))))
		}
		// Only its constraint can drop the index of a constraint.
		if object != nil && object.ID.Kind == ir.IndexKind && object.Origin == ir.Implied {
			object = object.Parent
		}
		if !r.ofExtension[d.from] {
			need(object, r.resolve(d.on))
		}
	}
	for detail, whole := range r.within {
		switch object := r.objects[detail]; {
		case object == nil:
		case object.ID.Kind == ir.ColumnKind:
			setOwnProperty(object, ir.FactPartitionKey, "true")
		case object.ID.Kind == ir.SequenceKind:
			need(object, r.resolve(whole))
		}
	}
	byID := map[ir.SchemaID]*ir.SchemaObject{}
	for _, object := range r.schema.Objects {
		byID[object.ID] = object
	}
	for _, object := range r.schema.Objects {
		if object.Origin == ir.Inherited {
			linkHeir(object, byID)
		}
		if object.ID.Kind == ir.MembershipKind {
			need(object, byID[ir.SchemaID{Kind: ir.RoleKind, Name: PlainName(object.Spelling)}])
		}
		if object.ID.Kind == ir.IndexAttachmentKind || object.ID.Kind == ir.TriggerKind && object.Origin == ir.Inherited {
			need(object, byID[ir.SchemaID{Kind: ir.AttachmentKind, Name: object.Whole().ID.Name}])
		}
	}
}

// resolve gives the object that has the address, or that it is a detail of. It is nil for what the reading leaves out.
func (r *reading) resolve(at address) *ir.SchemaObject {
	for {
		if object := r.objects[at]; object != nil {
			return object
		}
		whole, isDetail := r.within[at]
		switch {
		case at.Sub != 0:
			at = at.whole()
		case isDetail:
			at = whole
		default:
			return nil
		}
	}
}

func need(object, needed *ir.SchemaObject) {
	if object != nil && needed != nil && object != needed && needed.Parent != object && !slices.Contains(object.Needs, needed) {
		object.Needs = append(object.Needs, needed)
	}
}

// linkHeir makes an inherited part need the part of the same name in each parent table. The catalog does not record that.
func linkHeir(heir *ir.SchemaObject, byID map[ir.SchemaID]*ir.SchemaObject) {
	for _, parent := range heir.Parent.Needs {
		need(heir, byID[ir.SchemaID{Kind: heir.ID.Kind, Name: parent.ID.Name + "." + PlainName(heir.Spelling)}])
	}
}
