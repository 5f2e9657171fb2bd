package ir

import (
	"maps"
	"slices"
	"strings"
)

// Option is an option of a publication, a subscription or a slot. Its argument has the same name.
type Option string

// Setting is an option's value in its one canonical spelling.
type Setting string

// The values of every boolean option, and of some others.
const (
	On       Setting = "on"
	Off      Setting = "off"
	Parallel Setting = "parallel"
)

// OnOff is the setting for a boolean.
func OnOff(on bool) Setting {
	if on {
		return On
	}
	return Off
}

type optionRule struct {
	since Major
	// values is nil for a duration.
	values []Setting
	// implied is how a server without the option behaves, where that is the same as one of its values.
	implied Setting
}

func (o Option) rule() optionRule {
	for _, row := range publicationOptions {
		if row.option == o {
			return row.optionRule
		}
	}
	return subscriptionOptions[o]
}

// Feature returns the server version that the option needs.
func (o Option) Feature() Feature { return Feature{Argument: string(o), Since: o.rule().since} }

// Implied is the value that describes how a server without the option behaves, or "" if no value does.
func (o Option) Implied() Setting { return o.rule().implied }

// Parse reads a value in any letter case. The server stores synchronous_commit as it was written, booleans included.
func (o Option) Parse(text string) (Setting, error) {
	if o.rule().values == nil {
		return o.parseDuration(text)
	}
	if o.rule().values[0] == On {
		switch strings.ToLower(text) {
		case "true", "yes", "1":
			return On, nil
		case "false", "no", "0":
			return Off, nil
		}
	}
	return ParseKeyword(text, o.rule().values...)
}

// Combine makes one setting of an option's values. Only a list, such as publish, has more or fewer than one.
func (o Option) Combine(values []Setting) Setting {
	var ordered []string
	for _, value := range o.rule().values {
		if slices.Contains(values, value) {
			ordered = append(ordered, string(value))
		}
	}
	return Setting(strings.Join(ordered, ", "))
}

// Values is the inverse of Combine.
func (s Setting) Values() []string {
	if s == "" {
		return nil
	}
	return strings.Split(string(s), ", ")
}

// IsBoolean reports whether the option takes only On and Off.
func (o Option) IsBoolean() bool { return slices.Equal(o.rule().values, []Setting{On, Off}) }

// SortedOptions returns the keys of options in order.
func SortedOptions[V any](options map[Option]V) []Option { return slices.Sorted(maps.Keys(options)) }
