package base

import (
	"cmp"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/ir"
)

// OptionField is the field of a model that holds an option. One of its pointers is set.
type OptionField struct {
	Flag *types.Bool
	Word *types.String
	Set  *StringSet
}

// OptionFields is a model's table of options.
type OptionFields map[ir.Option]OptionField

func (f OptionField) value() attr.Value {
	switch {
	case f.Flag != nil:
		return *f.Flag
	case f.Word != nil:
		return *f.Word
	}
	return *f.Set
}

// setting returns the field's value, or "" unless it is known and valid.
func (f OptionField) setting(p *Parser, option ir.Option) ir.Setting {
	at := path.Root(string(option))
	switch {
	case f.Word != nil:
		return ParseString(p, at, *f.Word, option.Parse)
	case f.Set != nil:
		return option.Combine(ParseSet(p, at, *f.Set, option.Parse))
	case p.Given(at, *f.Flag):
		return ir.OnOff(f.Flag.ValueBool())
	}
	return ""
}

func (f OptionField) copyFrom(other OptionField) {
	switch {
	case f.Flag != nil:
		*f.Flag = *other.Flag
	case f.Word != nil:
		*f.Word = *other.Word
	default:
		*f.Set = *other.Set
	}
}

func (f OptionField) store(setting ir.Setting) {
	switch {
	case f.Word != nil:
		*f.Word = TextOrNull(setting)
	case f.Set != nil:
		*f.Set = NewStringSet(setting.Values()...)
	case setting == "":
		*f.Flag = types.BoolNull()
	default:
		*f.Flag = types.BoolValue(setting == ir.On)
	}
}

// Parse reads the options that are set.
func (fields OptionFields) Parse(p *Parser) map[ir.Option]ir.Setting {
	settings := map[ir.Option]ir.Setting{}
	for option, field := range fields {
		if setting := field.setting(p, option); setting != "" {
			settings[option] = setting
		}
	}
	return settings
}

// KeepSpelling gives each option its prior value where that means the same.
func (fields OptionFields) KeepSpelling(prior OptionFields) {
	p := StateParser()
	wanted, had := fields.Parse(p), prior.Parse(p)
	for option, field := range fields {
		if p.KnownAndValid(string(option)) && wanted[option] != "" && wanted[option] == had[option] {
			field.copyFrom(prior[option])
		}
	}
}

// KeepUnset gives each option that the configuration does not set its prior value.
func (fields OptionFields) KeepUnset(config, prior OptionFields) {
	for option, field := range fields {
		if config[option].value().IsNull() {
			field.copyFrom(prior[option])
		}
	}
}

// Refresh takes the server's setting for every option that differs.
func (fields OptionFields) Refresh(live map[ir.Option]ir.Setting) {
	had := fields.Parse(StateParser())
	for option, field := range fields {
		setting := cmp.Or(live[option], option.Implied())
		if setting != had[option] || field.value().IsNull() || field.value().IsUnknown() {
			field.store(setting)
		}
	}
}

// ResolveUnknown takes the server's setting for every option that the plan left unknown.
func (fields OptionFields) ResolveUnknown(live map[ir.Option]ir.Setting) {
	for option, field := range fields {
		if field.value().IsUnknown() {
			field.store(cmp.Or(live[option], option.Implied()))
		}
	}
}
