package base

import (
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
)

func TestImportIDs(t *testing.T) {
	name, table := NameKey(""), TableKey()
	for _, test := range []struct {
		key  Key
		id   string
		want ObjectRef
	}{
		{name, "Orders", ObjectRef{"", "Orders"}},
		{name, "shop.p", ObjectRef{"shop", "p"}},
		{name, `"a.b"`, ObjectRef{"", "a.b"}},
		{name, `"my.db"."say ""hi"""`, ObjectRef{"my.db", `say "hi"`}},
		{table, "orders", ObjectRef{"", "public.orders"}},
		{table, `"sales" . orders`, ObjectRef{"", "sales.orders"}},
		{table, "shop.sales.orders", ObjectRef{"shop", "sales.orders"}},
		{table, `"my.db"."a.b"."c.d"`, ObjectRef{"my.db", `"a.b"."c.d"`}},
	} {
		t.Run(test.id, func(t *testing.T) {
			var diags diag.Diagnostics
			got := test.key.importTarget(t.Context(), &diags, resource.ImportStateRequest{ID: test.id})
			wantEqual(t, diags, nil)
			wantEqual(t, got, test.want)
			if test.want.Database != "" {
				wantEqual(t, test.key.id(got), test.id)
			}
		})
	}
}

func TestInvalidImportIDs(t *testing.T) {
	for _, test := range []struct {
		key      Key
		id, want string
	}{
		{NameKey(""), "a.b.c", "has too many parts. Write name or database.name,"},
		{TableKey(), "a.b.c.d", "has too many parts. Write schema.table or database.schema.table,"},
		{NameKey(""), "", "has an empty part"},
		{TableKey(), "a..b", "has an empty part"},
		{NameKey(""), `"open`, "never closed"},
		{NameKey(""), strings.Repeat("n", 64), "is 64 bytes long"},
	} {
		var diags diag.Diagnostics
		test.key.importTarget(t.Context(), &diags, resource.ImportStateRequest{ID: test.id})
		if diags.ErrorsCount() != 1 || !strings.Contains(diags[0].Detail(), test.want) {
			t.Errorf("%q: got %v, want %q", test.id, diags, test.want)
		}
	}
}
