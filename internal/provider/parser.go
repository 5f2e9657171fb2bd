package provider

import (
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlscan"
)

// parser reads arguments into the IR. It leaves out what is null, unknown or invalid, and notes which arguments
// had unknown or invalid parts.
type parser struct {
	diags            *diag.Diagnostics
	unknown, invalid map[string]bool
	failures         int
	filter           func(string) (ir.Expression, error)
}

func newParser(diags *diag.Diagnostics) *parser {
	return &parser{diags: diags, unknown: map[string]bool{}, invalid: map[string]bool{}, filter: sqlscan.ParseFilter}
}

// quietParser is for state, which may hold what the server allows and a configuration may not.
func quietParser() *parser {
	p := newParser(&diag.Diagnostics{})
	p.filter = sqlscan.ParseStoredFilter
	return p
}

func (p *parser) partial() bool { return len(p.unknown) > 0 }

// whole reports whether all of the argument was read.
func (p *parser) whole(name string) bool { return !p.unknown[name] && !p.invalid[name] }

func argumentOf(at path.Path) string { return at.Steps()[0].String() }

// secretArguments are never pointed at, because Terraform prints the line of configuration that a diagnostic points at.
var secretArguments = []string{"password", "connection_string", "sslkey", "conninfo", "password_wo"}

func (p *parser) fail(at path.Path, err error) {
	name := argumentOf(at)
	p.invalid[name] = true
	const mostReported = 20
	switch p.failures++; {
	case p.failures > mostReported:
	case slices.Contains(secretArguments, name):
		p.diags.AddError("Invalid "+name, sentence(err))
	default:
		p.diags.AddAttributeError(at, "Invalid "+name, sentence(err))
	}
}

// given reports whether the value is known and not null.
func (p *parser) given(at path.Path, value attr.Value) bool {
	if value.IsUnknown() {
		p.unknown[argumentOf(at)] = true
	}
	return !value.IsUnknown() && !value.IsNull()
}

func (p *parser) flag(name string, value types.Bool) bool {
	return p.given(path.Root(name), value) && value.ValueBool()
}

func parseString[T any](p *parser, at path.Path, value types.String, parse func(string) (T, error)) T {
	parsed, _ := tryString(p, at, value, parse)
	return parsed
}

func tryString[T any](p *parser, at path.Path, value types.String, parse func(string) (T, error)) (parsed T, ok bool) {
	if !p.given(at, value) {
		return parsed, false
	}
	result, err := parse(value.ValueString())
	if err != nil {
		p.fail(at, err)
		return parsed, false
	}
	return result, true
}

var errNullElement = errors.New("an element is null; remove it, for instance with compact()")

func parseSet[T any](p *parser, at path.Path, set collection, parse func(string) (T, error)) []T {
	if !p.given(at, set) {
		return nil
	}
	var parsed []T
	for _, element := range stringsOf(set) {
		if element.IsNull() {
			p.fail(at, errNullElement)
		} else if item, ok := tryString(p, at, element, parse); ok {
			parsed = append(parsed, item)
		}
	}
	return parsed
}

func (p *parser) name(argument string, value types.String) ir.Name {
	return parseString(p, path.Root(argument), value, ir.ParseName)
}

func (p *parser) names(at path.Path, set stringSet) ir.Names {
	return ir.NewNames(parseSet(p, at, set, ir.ParseName)...)
}

func (p *parser) waivers(set stringSet) check.Waivers {
	return parseSet(p, path.Root("waive"), set, check.ParseWaiver)
}

func parseText(text string) (string, error) { return text, ir.CheckText(text) }

// sentence sets an error as a diagnostic's text. A first word that may be an argument's name keeps its case.
func sentence(err error) string {
	text := err.Error()
	if first, _, _ := strings.Cut(text, " "); !strings.Contains(first, "_") && !strings.HasPrefix(first, "ssl") {
		letter, size := utf8.DecodeRuneInString(text)
		text = string(unicode.ToUpper(letter)) + text[size:]
	}
	if strings.Contains(text, "\n") || strings.HasSuffix(text, ".") || strings.HasSuffix(text, "?)") {
		return text
	}
	return text + "."
}
