package base

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
)

// Key is the argument that names an object within its database.
type Key struct {
	attribute, description string
	// parts is the number of dotted parts in the name. form shows how an import ID spells them, such as schema.table.
	parts int
	form  string
	// within, if it is set, is the argument that gives the name's first part. attribute then gives the others.
	within string
}

// NameKey is the argument name, which holds a literal name.
func NameKey(description string) Key {
	return Key{attribute: "name", description: description, parts: 1, form: "name"}
}

// SubscriptionKey is the argument subscription, for a resource of which each subscription has at most one.
func SubscriptionKey() Key {
	return Key{attribute: "subscription", description: "The subscription's name.", parts: 1, form: "subscription"}
}

// TableKey is the argument table, which holds a table's name in any of its spellings.
func TableKey() Key {
	return Key{attribute: "table", description: "The table, as `schema.table`.", parts: 2, form: "schema.table"}
}

// MemberKey is the two arguments publication and table. A model's KeyValue must join them with MemberKeyValue.
func MemberKey() Key {
	key := TableKey()
	key.within, key.parts, key.form = "publication", 3, "publication.schema.table"
	return key
}

// MemberKeyValue joins a publication and a table into one dotted name. It is unknown unless both arguments are known and valid.
func MemberKeyValue(p *Parser, publication, table types.String) types.String {
	name, tableName := p.Name("publication", publication), TableKey().canonical(p, table)
	if name == "" || tableName == "" {
		return types.StringUnknown()
	}
	return Text(ir.Dotted(name) + "." + tableName)
}

// ObjectRef locates an object.
type ObjectRef struct {
	Database ir.Name `json:"database"`
	// Name is the key in its one canonical spelling.
	Name string `json:"name"`
}

func (o ObjectRef) known() bool { return o.Database != "" && o.Name != "" }

// canonical returns the key's one canonical spelling, or "" for a value that is not known or not valid.
func (k Key) canonical(p *Parser, value types.String) string {
	if k.parts == 1 {
		return string(p.Name(k.attribute, value))
	}
	if k.within != "" {
		return value.ValueString()
	}
	table, ok := TryString(p, path.Root(k.attribute), value, ir.ParseTableName)
	if !ok {
		return ""
	}
	return table.String()
}

func (k Key) objectOf(model Model) ObjectRef {
	return ObjectRef{model.Shared().database(), k.canonical(StateParser(), model.KeyValue())}
}

// id returns the object's import ID.
func (k Key) id(object ObjectRef) string {
	if k.parts == 1 {
		return ir.Dotted(object.Database, ir.Name(object.Name))
	}
	return ir.Dotted(object.Database) + "." + object.Name
}

// parseID leaves the database empty where the ID has none.
func (k Key) parseID(id string) (ObjectRef, error) {
	parts, err := ir.ParseDotted(id)
	if err != nil {
		return ObjectRef{}, err
	}
	if len(parts) > k.parts+1 {
		return ObjectRef{}, fmt.Errorf("%q has too many parts", id)
	}
	if k.within != "" && len(parts) == 1 {
		return ObjectRef{}, fmt.Errorf("%q has too few parts", id)
	}
	if k.within != "" && len(parts) == 2 {
		parts = slices.Insert(parts, 1, ir.DefaultSchema)
	}
	parts = append(make([]ir.Name, k.parts+1-len(parts)), parts...)
	if k.parts == 1 {
		return ObjectRef{parts[0], string(parts[1])}, nil
	}
	parts[1] = cmp.Or(parts[1], ir.DefaultSchema)
	return ObjectRef{parts[0], ir.Dotted(parts[1:]...)}, nil
}

// arguments gives the value of each argument that names the object.
func (k Key) arguments(object ObjectRef) map[string]string {
	values := map[string]string{"database": string(object.Database), k.attribute: object.Name}
	if k.within != "" {
		parts, _ := ir.ParseDotted(object.Name) // The key is canonical.
		values[k.within], values[k.attribute] = string(parts[0]), ir.Dotted(parts[1:]...)
	}
	return values
}

func (k Key) identitySchema() identityschema.Schema {
	attributes := map[string]identityschema.Attribute{
		k.attribute: identityschema.StringAttribute{RequiredForImport: true, Description: k.description},
		"database":  identityschema.StringAttribute{OptionalForImport: true, Description: "Defaults to the provider's."},
	}
	if k.within != "" {
		attributes[k.within] = identityschema.StringAttribute{RequiredForImport: true, Description: "The " + k.within + "'s name."}
	}
	return identityschema.Schema{Attributes: attributes}
}

func (k Key) setIdentity(identity *tfsdk.ResourceIdentity, object ObjectRef) {
	attributeTypes, values := map[string]tftypes.Type{}, map[string]tftypes.Value{}
	for name, value := range k.arguments(object) {
		attributeTypes[name], values[name] = tftypes.String, tftypes.NewValue(tftypes.String, value)
	}
	identity.Raw = tftypes.NewValue(tftypes.Object{AttributeTypes: attributeTypes}, values)
}

// importTarget reads an import's ID or resource identity.
func (k Key) importTarget(ctx context.Context, diags *diag.Diagnostics, req resource.ImportStateRequest) ObjectRef {
	if req.ID == "" && req.Identity != nil {
		var database, name types.String
		diags.Append(req.Identity.GetAttribute(ctx, path.Root("database"), &database)...)
		diags.Append(req.Identity.GetAttribute(ctx, path.Root(k.attribute), &name)...)
		if k.within != "" {
			var within types.String
			diags.Append(req.Identity.GetAttribute(ctx, path.Root(k.within), &within)...)
			name = MemberKeyValue(NewParser(diags), within, name)
		}
		return ObjectRef{ir.Name(database.ValueString()), k.canonical(NewParser(diags), name)}
	}
	object, err := k.parseID(req.ID)
	if err != nil {
		diags.AddError("Invalid import ID", fmt.Sprintf("%s Write %s or database.%[2]s, with double quotes around a part that holds a dot.", Sentence(err), k.form))
	}
	return object
}

// FindName fails unless names lists the object. The error suggests a similar name, if there is one.
func FindName(ctx context.Context, client *reconcile.Client, object ObjectRef, names NameLister) error {
	existing, err := names(ctx, client, object.Database)
	if err == nil && !existing.Has(ir.Name(object.Name)) {
		return reconcile.NotFound(object.Database, ir.Name(object.Name), existing)
	}
	return err
}

// NameLister names a database's objects of one kind.
type NameLister func(ctx context.Context, client *reconcile.Client, database ir.Name) (ir.Names, error)
