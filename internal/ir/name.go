// Package ir holds the canonical values that the configuration and the catalog both map onto.
package ir

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// DefaultSchema holds a table that is named without a schema, whatever the search_path.
const DefaultSchema Name = "public"

// Spaces are the characters that the server and libpq take for white space.
const Spaces = " \t\r\n\f\v"

// Name is one identifier, exactly as the catalog has it.
type Name string

// ParseName checks a literal name, as far as that is possible without knowing the database's encoding.
func ParseName(text string) (Name, error) {
	if text == "" {
		return "", errors.New("a name cannot be empty; write one, or leave it out")
	}
	if err := checkLength(text); err != nil {
		return "", err
	}
	return Name(text), CheckText(text)
}

// CheckText refuses what the server cannot store as text.
func CheckText(text string) error {
	if strings.ContainsRune(text, 0) || !utf8.ValidString(text) {
		return errors.New("PostgreSQL cannot store a NUL character or invalid UTF-8; remove it")
	}
	return nil
}

// Abridge shortens text for a message.
func Abridge(text string) string {
	const most = 100
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "..."
}

// ParseDotted splits a dotted name. A part may be double-quoted, and spaces around it are ignored.
func ParseDotted(text string) ([]Name, error) {
	var names []Name
	for rest, more := text, true; more; {
		part, after, err := cutPart(rest)
		if err != nil {
			return nil, fmt.Errorf("%q %w", Abridge(text), err)
		}
		name, err := ParseName(part)
		if err != nil {
			return nil, err
		}
		names = append(names, name)
		rest, more = strings.CutPrefix(after, ".")
	}
	return names, nil
}

// cutPart returns the first part of a dotted name, and the text from the following dot on.
func cutPart(text string) (part, rest string, err error) {
	text = strings.TrimLeft(text, Spaces)
	if strings.HasPrefix(text, `"`) {
		end := ClosingQuote(text, '"', false)
		if end < 0 {
			return "", "", errors.New("has a double quote that is never closed; close it")
		}
		part, rest = strings.ReplaceAll(text[1:end-1], `""`, `"`), strings.TrimLeft(text[end:], Spaces)
		if rest != "" && rest[0] != '.' {
			return "", "", errors.New("has text after a closing quote; put a dot there, or write a quote inside a name twice")
		}
	} else {
		end := strings.IndexByte(text, '.')
		if end < 0 {
			end = len(text)
		}
		part, rest = strings.TrimRight(text[:end], Spaces), text[end:]
		if strings.Contains(part, `"`) {
			return "", "", errors.New("has a double quote inside a name; quote the whole name and write that quote twice")
		}
	}
	if part == "" {
		return "", "", errors.New("has an empty part; put a name on both sides of every dot")
	}
	return part, rest, nil
}

// ClosingQuote returns the offset just past the quote that closes text[0], or -1.
func ClosingQuote(text string, quote byte, backslashEscapes bool) int {
	for i := 1; i < len(text); i++ {
		switch {
		case backslashEscapes && text[i] == '\\':
			i++
		case text[i] != quote:
		case i+1 < len(text) && text[i+1] == quote:
			i++
		default:
			return i + 1
		}
	}
	return -1
}

// Dotted is the inverse of ParseDotted. It is a spelling for people and configurations, not SQL.
func Dotted(names ...Name) string {
	parts := make([]string, len(names))
	for i, name := range names {
		parts[i] = string(name)
		if strings.ContainsAny(parts[i], `."`) || strings.Trim(parts[i], Spaces) != parts[i] {
			parts[i] = `"` + strings.ReplaceAll(parts[i], `"`, `""`) + `"`
		}
	}
	return strings.Join(parts, ".")
}

// TableName is a schema-qualified relation name.
type TableName struct {
	Schema Name
	Name   Name
}

// ParseTableName reads "table" or "schema.table".
func ParseTableName(text string) (TableName, error) {
	parts, err := ParseDotted(text)
	switch {
	case err != nil:
		return TableName{}, err
	case len(parts) == 1:
		return TableName{DefaultSchema, parts[0]}, nil
	case len(parts) == 2:
		return TableName{parts[0], parts[1]}, nil
	}
	return TableName{}, fmt.Errorf("%q has %d parts; write schema.table, with double quotes around a name that holds a dot", Abridge(text), len(parts))
}

func (t TableName) String() string { return Dotted(t.Schema, t.Name) }

// IsZero reports whether t names nothing.
func (t TableName) IsZero() bool { return t == TableName{} }

// Compare orders by schema, then name. Every statement lists tables in this order, so that two cannot deadlock.
func (t TableName) Compare(other TableName) int {
	return cmp.Or(cmp.Compare(t.Schema, other.Schema), cmp.Compare(t.Name, other.Name))
}

// MarshalText lets a table name key a JSON object.
func (t TableName) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText is the inverse of MarshalText.
func (t *TableName) UnmarshalText(text []byte) (err error) {
	*t, err = ParseTableName(string(text))
	return err
}

// SortedTables returns the keys of a map by table in order.
func SortedTables[M ~map[TableName]V, V any](byTable M) []TableName {
	return slices.SortedFunc(maps.Keys(byTable), TableName.Compare)
}

// Names is a set of names, held sorted and without repeats.
type Names []Name

// NewNames makes a set from names in any order.
func NewNames(names ...Name) Names {
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// Has reports whether name is in the set.
func (n Names) Has(name Name) bool {
	_, found := slices.BinarySearch(n, name)
	return found
}

// Without returns the names that are not in other.
func (n Names) Without(other Names) Names {
	var rest Names
	for _, name := range n {
		if !other.Has(name) {
			rest = append(rest, name)
		}
	}
	return rest
}

// Among returns the names that are in other too.
func (n Names) Among(other Names) Names { return n.Without(n.Without(other)) }

// Strings returns the names as plain text.
func (n Names) Strings() []string {
	texts := make([]string, len(n))
	for i, name := range n {
		texts[i] = string(name)
	}
	return texts
}

func (n Names) String() string { return strings.Join(n.Strings(), ", ") }

// ParseKeyword matches text against the allowed keywords in any letter case.
func ParseKeyword[K ~string](text string, allowed ...K) (K, error) {
	quoted := make([]string, len(allowed))
	for i, keyword := range allowed {
		if strings.EqualFold(text, string(keyword)) {
			return keyword, nil
		}
		quoted[i] = fmt.Sprintf("%q", keyword)
	}
	return "", fmt.Errorf("%q is not a value that this argument takes; use one of %s", Abridge(text), strings.Join(quoted, ", "))
}
