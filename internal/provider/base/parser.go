package base

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/conninfo"
	"terraform-provider-postgresql/internal/ir"
)

// Parser reads arguments into the IR. It leaves out what is null, unknown or invalid, and notes which arguments
// had unknown or invalid parts.
type Parser struct {
	diags            *diag.Diagnostics
	unknown, invalid map[string]bool
	failures         int
	readsState       bool
	nonASCII         []nonASCIIText
}

// NewParser makes a parser for a configuration.
func NewParser(diags *diag.Diagnostics) *Parser {
	return &Parser{diags: diags, unknown: map[string]bool{}, invalid: map[string]bool{}}
}

// StateParser makes a parser that discards its errors. It is for state, which may hold values that the server allows and a
// configuration may not.
func StateParser() *Parser {
	p := NewParser(&diag.Diagnostics{})
	p.readsState = true
	return p
}

// ReadsState reports whether p is a StateParser.
func (p *Parser) ReadsState() bool { return p.readsState }

// Partial reports whether any argument so far had an unknown part.
func (p *Parser) Partial() bool { return len(p.unknown) > 0 }

// Unknown reports whether the argument had an unknown part.
func (p *Parser) Unknown(name string) bool { return p.unknown[name] }

// Disregard makes Partial and Unknown disregard the arguments.
func (p *Parser) Disregard(names ...string) {
	for _, name := range names {
		delete(p.unknown, name)
	}
}

// KnownAndValid reports whether every part of the argument was known and valid.
func (p *Parser) KnownAndValid(name string) bool { return !p.unknown[name] && !p.invalid[name] }

func argumentOf(at path.Path) string { return at.Steps()[0].String() }

// secretArguments get diagnostics without an attribute path, because Terraform prints the line of configuration that a
// path leads to.
var secretArguments = []string{
	"password", "connection_string", "sslkey", "sslpassword", "clientcert", "conninfo", "password_wo", "publishers",
	"bastion", "proxy", "password_command", "gcp_credentials", "reverse_conninfo", "reverse_password_wo",
}

// Fail reports an invalid argument.
func (p *Parser) Fail(at path.Path, err error) {
	name := argumentOf(at)
	p.invalid[name] = true
	const mostReported = 20
	p.failures++
	_, holdsSecret := errors.AsType[*conninfo.StraySecretError](err)
	switch {
	case p.failures > mostReported:
	case holdsSecret || slices.Contains(secretArguments, name):
		p.diags.AddError("Invalid "+name, Sentence(err))
	default:
		p.diags.AddAttributeError(at, "Invalid "+name, Sentence(err))
	}
}

// Report adds the framework's diagnostics to the parser's.
func (p *Parser) Report(diags diag.Diagnostics) { p.diags.Append(diags...) }

// Warn reports an argument that is valid but probably not meant.
func (p *Parser) Warn(summary, detail string) { p.diags.AddWarning(summary, detail) }

// Given reports whether the value is known and not null.
func (p *Parser) Given(at path.Path, value attr.Value) bool {
	if value.IsUnknown() {
		p.unknown[argumentOf(at)] = true
	}
	return !value.IsUnknown() && !value.IsNull()
}

// Flag reads a boolean, which is false unless it is given.
func (p *Parser) Flag(name string, value types.Bool) bool {
	return p.Given(path.Root(name), value) && value.ValueBool()
}

// ParseString reads a string, or gives the zero value.
func ParseString[T any](p *Parser, at path.Path, value types.String, parse func(string) (T, error)) T {
	parsed, _ := TryString(p, at, value, parse)
	return parsed
}

// TryString is ParseString, and reports whether there was a value.
func TryString[T any](p *Parser, at path.Path, value types.String, parse func(string) (T, error)) (parsed T, ok bool) {
	if !p.Given(at, value) {
		return parsed, false
	}
	result, err := parse(value.ValueString())
	if err != nil {
		p.Fail(at, err)
		return parsed, false
	}
	p.noteNonASCII(at, result)
	return result, true
}

var errNullElement = errors.New("an element is null; remove it, for instance with compact()")

// ParseSet reads the elements that are known and valid.
func ParseSet[T any](p *Parser, at path.Path, set Collection, parse func(string) (T, error)) []T {
	if !p.Given(at, set) {
		return nil
	}
	var parsed []T
	for _, element := range stringsOf(set) {
		if element.IsNull() {
			p.Fail(at, errNullElement)
		} else if item, ok := TryString(p, at, element, parse); ok {
			parsed = append(parsed, item)
		}
	}
	return parsed
}

// Duration reads a duration, which must lie between least and 24 hours. It returns fallback if none is given.
func (p *Parser) Duration(name string, value types.String, least, fallback time.Duration) time.Duration {
	if !p.Given(path.Root(name), value) {
		return fallback
	}
	const most = 24 * time.Hour
	duration, err := time.ParseDuration(value.ValueString())
	if err != nil {
		p.Fail(path.Root(name), errors.New(`write a duration with its unit, such as "500ms", "2s" or "5m"`))
	} else if duration < least || duration > most {
		p.Fail(path.Root(name), fmt.Errorf("%s is out of range; use a duration from %s to 24h", duration, least))
	}
	return duration
}

// Name reads a literal name.
func (p *Parser) Name(argument string, value types.String) ir.Name {
	return ParseString(p, path.Root(argument), value, ir.ParseName)
}

// Names reads a set of literal names.
func (p *Parser) Names(at path.Path, set StringSet) ir.Names {
	return ir.NewNames(ParseSet(p, at, set, ir.ParseName)...)
}

// Patterns reads a set of patterns of tables or of columns.
func (p *Parser) Patterns(argument string, set StringSet, parse func(string) (ir.Pattern, error)) ir.Patterns {
	return ir.NewPatterns(ParseSet(p, path.Root(argument), set, parse)...)
}

// Waivers reads the waive argument.
func (p *Parser) Waivers(set StringSet) check.Waivers {
	return ParseSet(p, path.Root("waive"), set, check.ParseWaiver)
}

// ParseText takes any text that the server can store.
func ParseText(text string) (string, error) { return text, ir.CheckText(text) }
