package ir

import (
	"cmp"
	"slices"
)

// The options of publications.
const (
	Publish          Option = "publish"
	PublishViaRoot   Option = "publish_via_partition_root"
	PublishGenerated Option = "publish_generated_columns"
)

// publicationOption ties an option to the field of a Publication that the checks read.
type publicationOption struct {
	option Option
	optionRule
	get func(*Publication) Setting
	set func(*Publication, Setting)
}

var publicationOptions = []publicationOption{
	{
		Publish, optionRule{OldestMajor, []Setting{"insert", "update", "delete", "truncate"}, ""},
		func(p *Publication) Setting { return Setting(p.Publish.String()) },
		func(p *Publication, s Setting) { p.Publish = actionsNamed(s.Values()) },
	},
	{
		PublishViaRoot, optionRule{OldestMajor, []Setting{On, Off}, Off},
		func(p *Publication) Setting { return OnOff(p.ViaRoot) },
		func(p *Publication, s Setting) { p.ViaRoot = s == On },
	},
	{
		PublishGenerated, optionRule{GeneratedColumns.Since, []Setting{Setting(GeneratedNone), Setting(GeneratedStored)}, Setting(GeneratedNone)},
		func(p *Publication) Setting { return Setting(cmp.Or(p.Generated, GeneratedNone)) },
		func(p *Publication, s Setting) { p.Generated = Generated(s) },
	},
}

// PublicationOptions lists the options of publications, in the order that statements give them.
func PublicationOptions() []Option {
	options := make([]Option, len(publicationOptions))
	for i, row := range publicationOptions {
		options[i] = row.option
	}
	return options
}

// Options gives the setting of each option.
func (p *Publication) Options() map[Option]Setting {
	settings := make(map[Option]Setting, len(publicationOptions))
	for _, row := range publicationOptions {
		settings[row.option] = row.get(p)
	}
	return settings
}

// SetOptions sets every option. An option that settings lacks gets its Implied value.
func (p *Publication) SetOptions(settings map[Option]Setting) {
	for _, row := range publicationOptions {
		row.set(p, cmp.Or(settings[row.option], row.implied))
	}
}

func (p *Publication) optionFeatures() []Feature {
	var features []Feature
	for _, row := range publicationOptions {
		if row.since > OldestMajor && row.get(p) != row.implied {
			features = append(features, Feature{Argument: string(row.option), Value: string(row.get(p)), Since: row.since})
		}
	}
	return features
}

func actionsNamed(names []string) Actions {
	var actions Actions
	for i, name := range actionNames {
		if slices.Contains(names, name) {
			actions |= 1 << i
		}
	}
	return actions
}
