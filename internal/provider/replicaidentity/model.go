package replicaidentity

import (
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/provider/base"
	"terraform-provider-postgresql/internal/reconcile/replicaidentity"
)

type model struct {
	base.Common
	Table      types.String   `tfsdk:"table"`
	Mode       types.String   `tfsdk:"mode"`
	Index      types.String   `tfsdk:"index"`
	Partitions types.Bool     `tfsdk:"include_partitions"`
	Differing  base.StringSet `tfsdk:"differing_partitions"`
}

func (m *model) KeyValue() types.String { return m.Table }

// identity reads a state.
func (m *model) identity() ir.ReplicaIdentity { return m.parse(base.StateParser()).Desired }

func (m *model) parse(p *base.Parser) replicaidentity.Change {
	change := replicaidentity.Change{
		Desired: ir.ReplicaIdentity{
			Table: base.ParseString(p, path.Root("table"), m.Table, ir.ParseTableName),
			Identity: ir.Identity{
				Mode:  base.ParseString(p, path.Root("mode"), m.Mode, ir.ParseIdentityMode),
				Index: p.Name("index", m.Index),
			},
			Partitions: p.Flag("include_partitions", m.Partitions),
		},
		Waivers: m.ParseCommon(p),
	}
	switch mode := change.Desired.Identity.Mode; {
	case mode == ir.IdentityIndex && m.Index.IsNull():
		p.Fail(path.Root("mode"), errors.New(`this mode needs the index argument; name a unique index of the table there`))
	case mode != ir.IdentityIndex && mode != "" && change.Desired.Identity.Index != "":
		p.Fail(path.Root("index"), errors.New(`an index is used only with mode = "index"; set that, or remove index`))
	}
	return change
}

// refresh brings the state up to the server's identity. An import starts with little but the table.
func (m *model) refresh(live *replicaidentity.Live) {
	was, identity := m.identity().Identity, live.Identity
	// No configuration can ask for an index that is gone, and the server treats that as NOTHING.
	if identity.Dangling() && was.Mode != ir.IdentityIndex {
		identity.Mode = ir.IdentityNothing
	}
	if identity.Mode != was.Mode {
		m.Mode = base.Text(identity.Mode)
	}
	if m.Partitions.IsNull() {
		m.Partitions = types.BoolValue(len(live.Differing) == 0)
	}
	var differing []string
	if m.Partitions.ValueBool() {
		for _, partition := range live.Differing {
			differing = append(differing, partition.String())
		}
	}
	m.Index, m.Differing = base.TextOrNull(identity.Index), base.NewStringSet(differing...)
}
