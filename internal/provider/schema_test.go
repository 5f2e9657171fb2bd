package provider_test

import (
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-postgresql/internal/provider"
)

func readSchemas(t *testing.T) *tfprotov6.GetProviderSchemaResponse {
	t.Helper()
	schemas, err := provider.New("test").Server().GetProviderSchema(t.Context(), &tfprotov6.GetProviderSchemaRequest{})
	if err != nil {
		t.Fatal(err)
	}
	for _, diagnostic := range schemas.Diagnostics {
		t.Fatalf("%s: %s", diagnostic.Summary, diagnostic.Detail)
	}
	return schemas
}

// schemasByBlock keys each schema by the words that open its block in a configuration.
func schemasByBlock(schemas *tfprotov6.GetProviderSchemaResponse) map[string]*tfprotov6.Schema {
	blocks := map[string]*tfprotov6.Schema{"provider": schemas.Provider}
	for name, schema := range schemas.ResourceSchemas {
		blocks["resource "+name] = schema
	}
	for name, schema := range schemas.DataSourceSchemas {
		blocks["data "+name] = schema
	}
	for name, schema := range schemas.ListResourceSchemas {
		blocks["list "+name] = schema
	}
	for name, action := range schemas.ActionSchemas {
		blocks["action "+name] = action.Schema
	}
	return blocks
}

// attributeTypes gives a nested attribute a dotted name of its own, so that an object may gain attributes.
func attributeTypes(object tftypes.Type) map[string]string {
	spelled := map[string]string{}
	for name, attribute := range object.(tftypes.Object).AttributeTypes {
		spelling, nested := spellType(attribute)
		spelled[name] = spelling
		if nested == nil {
			continue
		}
		for inner, innerSpelling := range attributeTypes(nested) {
			spelled[name+"."+inner] = innerSpelling
		}
	}
	return spelled
}

// spellType also returns the object that the type is or holds, if any.
func spellType(valueType tftypes.Type) (spelling string, object tftypes.Type) {
	switch valueType := valueType.(type) {
	case tftypes.Object:
		return "object", valueType
	case tftypes.List:
		spelling, object = spellType(valueType.ElementType)
		return "list(" + spelling + ")", object
	case tftypes.Set:
		spelling, object = spellType(valueType.ElementType)
		return "set(" + spelling + ")", object
	case tftypes.Map:
		spelling, object = spellType(valueType.ElementType)
		return "map(" + spelling + ")", object
	}
	return strings.ToLower(strings.TrimPrefix(valueType.String(), "tftypes.")), nil
}

func TestReleasedAttributesKeepTheirTypes(t *testing.T) {
	blocks := schemasByBlock(readSchemas(t))
	for block, released := range releasedAttributes {
		t.Run(block, func(t *testing.T) {
			if blocks[block] == nil {
				t.Fatal("it is gone")
			}
			current := attributeTypes(blocks[block].ValueType())
			for name, want := range released {
				if current[name] != want {
					t.Errorf("%s has the type %q, and was released as %q", name, current[name], want)
				}
			}
		})
	}
}

// The framework knows tables as a list, and only the server's wrapper makes it a set.
func TestTablesIsASetInTheProtocol(t *testing.T) {
	blocks := schemasByBlock(readSchemas(t))
	for _, block := range []string{"resource postgresql_publication", "data postgresql_publication"} {
		got := attributeTypes(blocks[block].ValueType())["tables"]
		if got != "set(string)" {
			t.Errorf("%s: tables is %s", block, got)
		}
	}
}

func TestResourceSchemasHaveVersionTwo(t *testing.T) {
	for name, schema := range readSchemas(t).ResourceSchemas {
		if schema.Version != 2 {
			t.Errorf("%s has version %d", name, schema.Version)
		}
	}
}
