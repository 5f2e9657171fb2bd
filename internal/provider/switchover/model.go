package switchover

import (
	"cmp"
	"errors"
	"maps"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/conninfo"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/provider/base"
	"terraform-provider-postgresql/internal/reconcile/switchover"
)

type model struct {
	base.Common
	Subscription    types.String `tfsdk:"subscription"`
	Publisher       types.String `tfsdk:"publisher"`
	Primary         types.String `tfsdk:"primary"`
	MaxPause        types.String `tfsdk:"max_pause"`
	CompareRows     types.String `tfsdk:"compare_rows"`
	MoveClients     types.Bool   `tfsdk:"move_clients"`
	ReverseConnInfo types.String `tfsdk:"reverse_conninfo"`
	Password        types.String `tfsdk:"reverse_password_wo"`
	PasswordVersion types.Int64  `tfsdk:"reverse_password_wo_version"`
	Writable        types.String `tfsdk:"writable"`
	LastPause       types.String `tfsdk:"last_pause"`
	Pending         types.List   `tfsdk:"pending"`
}

func (m *model) KeyValue() types.String { return m.Subscription }

// switchover parses a model that comes from the state.
func (m *model) switchover(database ir.Name) *ir.Switchover {
	definition := m.parse(base.StateParser()).Desired
	definition.Database = database
	return definition
}

// reverse parses reverse_conninfo, without reverse_password_wo. It gives nil if the argument is empty, null, unknown or invalid.
func (m *model) reverse(p *base.Parser) ir.ConnInfo {
	info := base.ParseString(p, path.Root("reverse_conninfo"), m.ReverseConnInfo, conninfo.Parse)
	if len(info) == 0 {
		return nil
	}
	return info
}

// primary is empty where it is unset.
func (m *model) primary(p *base.Parser) ir.Side {
	return base.ParseString(p, path.Root("primary"), m.Primary, func(text string) (ir.Side, error) {
		return ir.ParseKeyword(text, ir.PublisherSide, ir.SubscriberSide)
	})
}

func (m *model) compareRows(p *base.Parser) ir.RowComparison {
	if m.CompareRows.IsNull() {
		return ir.CompareQuick
	}
	return base.ParseString(p, path.Root("compare_rows"), m.CompareRows, func(text string) (ir.RowComparison, error) {
		return ir.ParseKeyword(text, ir.CompareQuick, ir.CompareAll)
	})
}

// parse reads a configuration, in which null means the default.
func (m *model) parse(p *base.Parser) switchover.Change {
	const shortestPause, usualPause = 100 * time.Millisecond, 10 * time.Second
	change := switchover.Change{
		Desired: &ir.Switchover{
			Subscription: p.Name("subscription", m.Subscription),
			Publisher:    base.ParseString(p, path.Root("publisher"), m.Publisher, base.ParseText),
			Primary:      m.primary(p),
			MaxPause:     p.Duration("max_pause", m.MaxPause, shortestPause, usualPause),
			Reverse:      m.reverse(p),
			CompareRows:  m.compareRows(p),
			MoveClients:  p.Flag("move_clients", m.MoveClients),
		},
		Waivers: m.ParseCommon(p),
	}
	reverse := change.Desired.Reverse
	password, hasPassword := base.TryString(p, path.Root("reverse_password_wo"), m.Password, base.ParseText)
	switch {
	case !hasPassword || !p.KnownAndValid("reverse_conninfo"):
	case reverse == nil:
		p.Fail(path.Root("reverse_password_wo"), errors.New("reverse_password_wo is the password for reverse_conninfo; set that too"))
	case reverse["password"] != "":
		p.Fail(path.Root("reverse_password_wo"), errors.New("there is a password in reverse_conninfo too; take that one out"))
	default:
		reverse["password"] = password
	}
	change.Partial = p.Partial()
	return change
}

// refresh brings the state up to the servers, and fills in what an import leaves null.
func (m *model) refresh(live *switchover.Live) {
	if m.primary(base.StateParser()) != live.Primary && (!live.Undecided || m.Primary.IsNull()) {
		m.Primary, m.LastPause = base.Text(live.Primary), pauseText(0)
	}
	switch {
	case live.BothSidesRead:
		m.Writable, m.Pending = base.Text(cmp.Or(live.Writable, "none")), textList(live.Pending)
	case live.Undecided:
		m.Writable, m.Pending = base.Text("none"), types.ListValueMust(types.StringType, m.Pending.Elements())
	case m.Writable.ValueString() != "none":
		m.Writable, m.Pending = base.Text(live.Primary), types.ListValueMust(types.StringType, m.Pending.Elements())
	}
	if live.FailedOver || live.LastPause != 0 {
		m.LastPause = pauseText(live.LastPause)
	}
	// The server's password never comes into the state.
	if live.Reverse != nil && live.Reverse.Connection != nil && !maps.Equal(m.reverse(base.StateParser()).Public(), live.Reverse.Connection.Public()) {
		m.ReverseConnInfo = base.Text(live.Reverse.Connection.Public().Text())
	}
	m.fillDefaults()
}

// fillDefaults gives each argument that is null its default.
func (m *model) fillDefaults() {
	m.MaxPause = base.Text(cmp.Or(m.MaxPause.ValueString(), defaultMaxPause))
	m.CompareRows = base.Text(cmp.Or(m.CompareRows.ValueString(), string(ir.CompareQuick)))
	m.MoveClients = types.BoolValue(m.MoveClients.ValueBool())
	m.ReverseConnInfo, m.PasswordVersion = base.Text(m.ReverseConnInfo.ValueString()), types.Int64Value(m.PasswordVersion.ValueInt64())
}

func pauseText(pause time.Duration) types.String {
	if pause == 0 {
		return types.StringNull()
	}
	return base.Text(pause.String())
}

func textList(texts []string) types.List {
	elements := make([]attr.Value, len(texts))
	for i, text := range texts {
		elements[i] = base.Text(text)
	}
	return types.ListValueMust(types.StringType, elements)
}
