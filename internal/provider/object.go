package provider

import (
	"cmp"
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
)

// object locates something that has a name within a database: a publication, a subscription or a slot.
type object struct {
	Database ir.Name `json:"database" tfsdk:"database"`
	Name     ir.Name `json:"name"     tfsdk:"name"`
}

// objectKind is how messages speak of one type of object.
type objectKind struct {
	resource string
	subject  func(ir.Name) check.Subject
}

// objectKey carries the prior object from the first plan of a replacement to the second, which has no prior state.
// It does not stay in the state, which Terraform writes out whole after each resource.
const objectKey privateKey[object] = "object"

func newObject(database, name types.String) object {
	return object{ir.Name(database.ValueString()), ir.Name(name.ValueString())}
}

func (o object) operation(verb string, kind objectKind) operation {
	return operation{verb: verb, subject: kind.subject(o.Name), resource: kind.resource, id: ir.Dotted(o.Database, o.Name)}
}

// stateOut is the parts of a response that hold a resource's state.
type stateOut struct {
	state    *tfsdk.State
	identity *tfsdk.ResourceIdentity
	private  privateState
}

// save writes the resource identity, and clears objectKey.
func (o object) save(ctx context.Context, diags *diag.Diagnostics, out stateOut) {
	objectKey.set(ctx, diags, out.private, nil)
	diags.Append(out.identity.Set(ctx, o)...)
}

func identitySchema(name, description string) identityschema.Schema {
	return identityschema.Schema{Attributes: map[string]identityschema.Attribute{
		name:       identityschema.StringAttribute{RequiredForImport: true, Description: description},
		"database": identityschema.StringAttribute{OptionalForImport: true, Description: "Defaults to the provider's."},
	}}
}

// importObject takes "name", "database.name" or a resource identity, and leaves the rest of the state to Read.
func (s *session) importObject(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse,
	kind objectKind, list func(context.Context, ir.Name) (ir.Names, error),
) {
	diags := &resp.Diagnostics
	var o object
	if req.ID == "" && req.Identity != nil {
		var database, name types.String
		diags.Append(req.Identity.GetAttribute(ctx, path.Root("database"), &database)...)
		diags.Append(req.Identity.GetAttribute(ctx, path.Root("name"), &name)...)
		o = newObject(database, name)
	} else if parts := importID(diags, req.ID, 2, "name or database.name"); parts != nil {
		o = object{parts[0], parts[1]}
	}
	o.Database = cmp.Or(o.Database, s.Database())
	if !s.query(ctx, diags, o.operation("import", kind), func(ctx context.Context) error {
		names, err := list(ctx, o.Database)
		if err == nil && !names.Has(o.Name) {
			return reconcile.NotFound(o.Database, o.Name, names)
		}
		return err
	}) {
		return
	}
	diags.Append(resp.State.SetAttribute(ctx, path.Root("database"), o.Database)...)
	diags.Append(resp.State.SetAttribute(ctx, path.Root("name"), o.Name)...)
	o.save(ctx, diags, stateOut{&resp.State, resp.Identity, resp.Private})
}

// importID splits an import ID into exactly most parts, with "" for the leading ones that it leaves out.
func importID(diags *diag.Diagnostics, id string, most int, forms string) []ir.Name {
	parts, err := ir.ParseDotted(id)
	if err == nil && len(parts) > most {
		err = fmt.Errorf("%q has too many parts", id)
	}
	if err != nil {
		diags.AddError("Invalid import ID", fmt.Sprintf("%s Write %s, with double quotes around a part that holds a dot.", sentence(err), forms))
		return nil
	}
	return append(make([]ir.Name, most-len(parts), most), parts...)
}
