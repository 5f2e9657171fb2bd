package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/ir"
)

// optionField is the field of a model that holds an option. One of its two pointers is set.
type optionField struct {
	flag *types.Bool
	word *types.String
}

// optionFields are a model's options, each of which is left alone when the configuration does not set it.
type optionFields map[ir.Option]optionField

func (f optionField) value() attr.Value {
	if f.flag != nil {
		return *f.flag
	}
	return *f.word
}

// setting is "" unless the field is known and valid.
func (f optionField) setting(p *parser, option ir.Option) ir.Setting {
	at := path.Root(string(option))
	switch {
	case f.word != nil:
		return parseString(p, at, *f.word, option.Parse)
	case p.given(at, *f.flag):
		return ir.OnOff(f.flag.ValueBool())
	}
	return ""
}

func (f optionField) copy(from optionField) {
	if f.flag != nil {
		*f.flag = *from.flag
	} else {
		*f.word = *from.word
	}
}

func (f optionField) set(setting ir.Setting) {
	switch {
	case f.word != nil:
		*f.word = textOrNull(setting)
	case setting == "":
		*f.flag = types.BoolNull()
	default:
		*f.flag = types.BoolValue(setting == ir.On)
	}
}

func (fields optionFields) parse(p *parser) map[ir.Option]ir.Setting {
	settings := map[ir.Option]ir.Setting{}
	for option, field := range fields {
		if setting := field.setting(p, option); setting != "" {
			settings[option] = setting
		}
	}
	return settings
}

// keep plans the prior value of each option that the configuration leaves alone or only spells otherwise.
func (fields optionFields) keep(config, prior optionFields) {
	wanted, had := config.parse(quietParser()), prior.parse(quietParser())
	for option, field := range fields {
		if config[option].value().IsNull() || wanted[option] != "" && wanted[option] == had[option] {
			field.copy(prior[option])
		}
	}
}

// refresh takes the server's settings: for every option that differs or, after an apply, for those still unknown.
func (fields optionFields) refresh(live map[ir.Option]ir.Setting, onlyUnknown bool) {
	had := fields.parse(quietParser())
	for option, field := range fields {
		setting, has := live[option]
		if !has {
			setting = option.Implied()
		}
		if field.value().IsUnknown() || !onlyUnknown && setting != had[option] {
			field.set(setting)
		}
	}
}
