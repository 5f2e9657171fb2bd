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
	// Digest sums up what the model asks of the server, apart from spelling and secrets.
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

// providersDatabase is how a configuration for cyrilgdn/postgresql may leave the database to the provider.
var providersDatabase = types.StringValue("")

// database is "" while it is not known. Terraform has a plan repeat providersDatabase, so then only the ID tells.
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

// NewCommon is for an object that no configuration has spelled yet.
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
