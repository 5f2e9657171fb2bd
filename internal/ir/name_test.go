package ir

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
)

var tableSpellings = map[string]TableName{
	"orders":                 {"public", "orders"},
	"sales.OrderLines":       {"sales", "OrderLines"},
	`public."Nat2"`:          {"public", "Nat2"},
	`"a.b".t`:                {"a.b", "t"},
	` "a.b" . t `:            {"a.b", "t"},
	"\tsales .\norders\r\n":  {"sales", "orders"},
	`" padded "`:             {"public", " padded "},
	`"say ""hi"""`:           {"public", `say "hi"`},
	"my schema.my-table":     {"my schema", "my-table"},
	"select.t; DROP TABLE t": {"select", "t; DROP TABLE t"},
	strings.Repeat("é", 63):  {"public", Name(strings.Repeat("é", 63))},
}

var malformedTables = map[string]string{
	"":                      "empty part",
	" ":                     "empty part",
	"a.":                    "empty part",
	".a":                    "empty part",
	"a..b":                  "empty part",
	`"".t`:                  "empty part",
	"db.a.b":                "write schema.table",
	`"a.b`:                  "never closed",
	`"a""`:                  "never closed",
	`"a"b`:                  "after a closing quote",
	`a"b"`:                  "quote inside a name",
	strings.Repeat("x", 64): "64 bytes",
	strings.Repeat("é", 64): "64 bytes",
	strings.Repeat("表", 32): "at least 64 bytes",
	strings.Repeat("😀", 16): "64 bytes",
	"a\x00b":                "NUL",
	"a\xffb":                "invalid UTF-8",
}

func TestParseTableName(t *testing.T) {
	for text, want := range tableSpellings {
		if got, err := ParseTableName(text); err != nil || got != want {
			t.Errorf("%q: got %#v, %v; want %#v", text, got, err, want)
		}
	}
	for text, want := range malformedTables {
		if _, err := ParseTableName(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", text, err, want)
		}
	}
}

func TestSingleNamesAreLiteral(t *testing.T) {
	for _, text := range []string{"My-Pub", "a.b", `"quoted"`, " padded "} {
		if got, err := ParseName(text); err != nil || string(got) != text {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}

func TestTableNamesKeyJSON(t *testing.T) {
	want := map[TableName]bool{}
	for _, name := range tableSpellings {
		want[name] = true
	}
	data, err := json.Marshal(want)
	var got map[TableName]bool
	if err == nil {
		err = json.Unmarshal(data, &got)
	}
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v from %s", got, err, data)
	}
}

func TestNamesAreASet(t *testing.T) {
	set := NewNames("b", "a", "B", "b")
	if !slices.Equal(set, Names{"B", "a", "b"}) || !set.Has("B") || set.Has("A") {
		t.Errorf("got %q", set)
	}
	if rest := set.Without(NewNames("a", "z")); !slices.Equal(rest, Names{"B", "b"}) {
		t.Errorf("got %q", rest)
	}
}

func TestKeywordsTakeAnyCase(t *testing.T) {
	if got, err := ParseAction("UpDate"); err != nil || got != Update {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := PublishGenerated.Parse("STORED"); err != nil || got != "stored" {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := ParseIdentityMode("key"); err == nil || !strings.Contains(err.Error(), `"default", "full", "index", "nothing"`) {
		t.Errorf("got %v, want the four modes", err)
	}
}

// FuzzParseTableName holds that what parses is storable, and that every storable name has a spelling that gives it back.
func FuzzParseTableName(f *testing.F) {
	for text := range tableSpellings {
		f.Add(text, "t")
	}
	for text := range malformedTables {
		f.Add(text, text)
	}
	f.Fuzz(func(t *testing.T, text, other string) {
		var names []TableName
		if parsed, err := ParseTableName(text); err == nil {
			names = append(names, parsed)
		}
		schema, schemaErr := ParseName(text)
		table, tableErr := ParseName(other)
		if schemaErr == nil && tableErr == nil {
			names = append(names, TableName{schema, table})
		}
		for _, name := range names {
			for _, part := range []Name{name.Schema, name.Name} {
				if part == "" || checkLength(string(part)) != nil || CheckText(string(part)) != nil {
					t.Fatalf("%q gives the part %q, which the server would not keep", text, part)
				}
			}
			if again, err := ParseTableName(name.String()); err != nil || again != name {
				t.Fatalf("%#v is spelled %s, which gives %#v, %v", name, name, again, err)
			}
		}
	})
}
