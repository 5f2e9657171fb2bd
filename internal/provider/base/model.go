package base

import (
	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// Model is a pointer to a struct that embeds Common, and has a field for each of the resource's own attributes.
type Model interface {
	Shared() *Common
	// KeyValue is the argument that names the object.
	KeyValue() types.String
	// Digest is a hash of the definition that the model asks for. Spelling and secrets do not affect it.
	Digest() Digest
}

// Common holds the attributes that every resource has.
type Common struct {
	ID       types.String   `tfsdk:"id"`
	Database types.String   `tfsdk:"database"`
	Waive    StringSet      `tfsdk:"waive"`
	Timeouts timeouts.Value `tfsdk:"timeouts"`
}

// Shared gives the lifecycle the embedded struct.
func (c *Common) Shared() *Common { return c }

// providersDatabase is the empty string, by which a configuration for cyrilgdn/postgresql means the provider's database.
var providersDatabase = types.StringValue("")

// database is "" while it is not known. Terraform requires the state to repeat a configured providersDatabase, so in that
// case the name comes from the ID.
func (c *Common) database() ir.Name {
	if !c.Database.Equal(providersDatabase) {
		return ir.Name(c.Database.ValueString())
	}
	parts, err := ir.ParseDotted(c.ID.ValueString())
	if err != nil {
		return ""
	}
	return parts[0]
}

// NewCommon gives the attributes of an object that has no configuration yet.
func NewCommon(database ir.Name, name ...ir.Name) Common {
	entries := map[string]attr.Type{"create": types.StringType, "read": types.StringType, "update": types.StringType, "delete": types.StringType}
	return Common{ID: ObjectID(database, name...), Database: Text(database), Waive: NewStringSet[string](), Timeouts: timeouts.Value{Object: types.ObjectNull(entries)}}
}

// ParseCommon checks the database and reads the waivers.
func (c *Common) ParseCommon(p *Parser) check.Waivers {
	if !c.Database.Equal(providersDatabase) {
		p.Name("database", c.Database)
	}
	return p.Waivers(c.Waive)
}

// UnknownName stands in messages for a name that another resource will supply.
const UnknownName ir.Name = "(known after apply)"

// Text makes an attribute's value of any string type.
func Text[S ~string](value S) types.String { return types.StringValue(string(value)) }

// TextOrNull is Text, with null for an empty string.
func TextOrNull[S ~string](value S) types.String {
	if value == "" {
		return types.StringNull()
	}
	return Text(value)
}

// TableList makes a list of tables, each spelled in full.
func TableList(tables []ir.TableName) types.List {
	elements := make([]attr.Value, len(tables))
	for i, table := range tables {
		elements[i] = Text(table.String())
	}
	return types.ListValueMust(types.StringType, elements)
}

// ObjectID joins a database and the parts of a name.
func ObjectID(database ir.Name, name ...ir.Name) types.String {
	return Text(ir.Dotted(append([]ir.Name{database}, name...)...))
}
