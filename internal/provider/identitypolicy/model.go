package identitypolicy

import (
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/provider/base"
	"terraform-provider-postgresql/internal/reconcile/identitypolicy"
)

type model struct {
	base.Common
	Name             types.String   `tfsdk:"name"`
	Include          base.StringSet `tfsdk:"include"`
	Exclude          base.StringSet `tfsdk:"exclude"`
	AppliesTo        types.String   `tfsdk:"applies_to"`
	OnDDL            types.Bool     `tfsdk:"on_ddl"`
	DifferingTables  types.List     `tfsdk:"differing_tables"`
	DifferingObjects base.StringSet `tfsdk:"differing_objects"`
}

func (m *model) KeyValue() types.String { return m.Name }

// policy reads a state.
func (m *model) policy() *ir.IdentityPolicy { return m.parse(base.StateParser()).Desired }

func (m *model) parse(p *base.Parser) identitypolicy.Change {
	return identitypolicy.Change{
		Desired: &ir.IdentityPolicy{
			Name:      p.Name("name", m.Name),
			Include:   p.Patterns("include", m.Include, ir.ParseTablePattern),
			Exclude:   p.Patterns("exclude", m.Exclude, ir.ParseTablePattern),
			AppliesTo: base.ParseString(p, path.Root("applies_to"), m.AppliesTo, ir.ParseAppliesTo),
			OnDDL:     p.Flag("on_ddl", m.OnDDL),
		},
		Waivers: m.ParseCommon(p),
	}
}

// refresh brings the state up to the server. An import starts with only the name.
func (m *model) refresh(live *identitypolicy.Live) {
	prior := *m
	m.Include, m.Exclude = base.NewStringSet(live.Policy.Include.Strings()...), base.NewStringSet(live.Policy.Exclude.Strings()...)
	m.AppliesTo, m.OnDDL = base.Text(live.Policy.AppliesTo), types.BoolValue(live.Policy.OnDDL)
	m.DifferingTables, m.DifferingObjects = base.TableList(live.Differing), base.NewStringSet(live.Flaws...)
	m.keepSpelling(&prior)
}

// keepSpelling gives each argument its prior value where that means the same.
func (m *model) keepSpelling(prior *model) {
	p := base.StateParser()
	is, was := m.parse(p).Desired, prior.policy()
	if p.KnownAndValid("include") && !prior.Include.IsNull() && is.Include.Equal(was.Include) {
		m.Include = prior.Include
	}
	if p.KnownAndValid("exclude") && !prior.Exclude.IsNull() && is.Exclude.Equal(was.Exclude) {
		m.Exclude = prior.Exclude
	}
	if is.AppliesTo == was.AppliesTo {
		m.AppliesTo = prior.AppliesTo
	}
}
