package subscription

import (
	"cmp"
	"errors"
	"fmt"
	"maps"

	"terraform-provider-postgresql/internal/provider/base"
	"terraform-provider-postgresql/internal/reconcile/subscription"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/conninfo"
	"terraform-provider-postgresql/internal/ir"
)

type model struct {
	base.Common
	Name            types.String   `tfsdk:"name"`
	Publications    base.StringSet `tfsdk:"publications"`
	ConnInfo        types.String   `tfsdk:"conninfo"`
	Server          types.String   `tfsdk:"server"`
	Password        types.String   `tfsdk:"password_wo"`
	PasswordVersion types.Int64    `tfsdk:"password_wo_version"`
	Enabled         types.Bool     `tfsdk:"enabled"`
	Slot            types.String   `tfsdk:"slot_name"`
	Owner           types.String   `tfsdk:"owner"`
	Comment         types.String   `tfsdk:"comment"`

	Binary            types.Bool   `tfsdk:"binary"`
	Streaming         types.String `tfsdk:"streaming"`
	SynchronousCommit types.String `tfsdk:"synchronous_commit"`
	TwoPhase          types.Bool   `tfsdk:"two_phase"`
	DisableOnError    types.Bool   `tfsdk:"disable_on_error"`
	Origin            types.String `tfsdk:"origin"`
	PasswordRequired  types.Bool   `tfsdk:"password_required"`
	RunAsOwner        types.Bool   `tfsdk:"run_as_owner"`
	Failover          types.Bool   `tfsdk:"failover"`
	RetainDeadTuples  types.Bool   `tfsdk:"retain_dead_tuples"`
	MaxRetention      types.String `tfsdk:"max_retention_duration"`
	ReceiverTimeout   types.String `tfsdk:"wal_receiver_timeout"`

	CreateSlot      types.Bool   `tfsdk:"create_slot"`
	CopyData        types.Bool   `tfsdk:"copy_data"`
	RefreshTriggers types.Map    `tfsdk:"refresh_triggers"`
	WaitForSync     types.Bool   `tfsdk:"wait_for_sync"`
	SyncSchema      types.String `tfsdk:"sync_schema"`
	CheckPublisher  types.Bool   `tfsdk:"check_publisher"`
	Publisher       types.String `tfsdk:"publisher"`
	Drain           types.Bool   `tfsdk:"drain"`
	KeepSlot        types.Bool   `tfsdk:"keep_slot"`
	TableCount      types.Int64  `tfsdk:"table_count"`
	Pending         types.List   `tfsdk:"pending"`

	Recopy   types.Map    `tfsdk:"recopy"`
	SkipLSN  types.String `tfsdk:"skip_lsn"`
	StartLSN types.String `tfsdk:"start_lsn"`
}

func (m *model) options() base.OptionFields {
	return base.OptionFields{
		ir.Binary: {Flag: &m.Binary}, ir.Streaming: {Word: &m.Streaming}, ir.SynchronousCommit: {Word: &m.SynchronousCommit},
		ir.TwoPhase: {Flag: &m.TwoPhase}, ir.DisableOnError: {Flag: &m.DisableOnError}, ir.Origin: {Word: &m.Origin},
		ir.PasswordRequired: {Flag: &m.PasswordRequired}, ir.RunAsOwner: {Flag: &m.RunAsOwner}, ir.Failover: {Flag: &m.Failover},
		ir.RetainDeadTuples: {Flag: &m.RetainDeadTuples}, ir.MaxRetention: {Word: &m.MaxRetention}, ir.ReceiverTimeout: {Word: &m.ReceiverTimeout},
	}
}

func (m *model) KeyValue() types.String { return m.Name }

// access reads a state.
func (m *model) access() subscription.PublisherAccess {
	return subscription.PublisherAccess{Entry: m.Publisher.ValueString(), ByConnInfo: m.CheckPublisher.ValueBool()}
}

// subscription reads a state.
func (m *model) subscription() *ir.Subscription { return m.parse(base.StateParser()).Desired }

// conninfo is the argument alone, without password_wo. It is nil when it is null, unknown or invalid.
func (m *model) conninfo(p *base.Parser) ir.ConnInfo {
	return base.ParseString(p, path.Root("conninfo"), m.ConnInfo, func(text string) (ir.ConnInfo, error) {
		info, err := conninfo.Parse(text)
		if err == nil && len(info) == 0 {
			err = errors.New("it is empty; say where the publisher is, as in host=db.example.com dbname=app user=replicator")
		}
		return info, err
	})
}

// parse reads a configuration, in which null means the default.
func (m *model) parse(p *base.Parser) subscription.Change {
	unlessOff := func(name string, value types.Bool) bool { return p.Flag(name, value) || value.IsNull() }
	change := subscription.Change{
		Desired: &ir.Subscription{
			Name:         p.Name("name", m.Name),
			Connection:   m.conninfo(p),
			Server:       p.Name("server", m.Server),
			Publications: p.Names(path.Root("publications"), m.Publications),
			Enabled:      unlessOff("enabled", m.Enabled),
			Slot:         base.ParseString(p, path.Root("slot_name"), m.Slot, parseSubscriptionSlot),
			Owner:        p.Name("owner", m.Owner),
			Comment:      base.ParseString(p, path.Root("comment"), m.Comment, base.ParseText),
			Options:      m.options().Parse(p),
		},
		Waivers:    m.ParseCommon(p),
		CreateSlot: unlessOff("create_slot", m.CreateSlot), CopyData: unlessOff("copy_data", m.CopyData),
		WaitForSync: p.Flag("wait_for_sync", m.WaitForSync), Drain: p.Flag("drain", m.Drain),
		Access: subscription.PublisherAccess{
			Entry: base.ParseString(p, path.Root("publisher"), m.Publisher, parsePublisher), ByConnInfo: p.Flag("check_publisher", m.CheckPublisher),
		},
	}
	change.SyncSchema = base.ParseString(p, path.Root("sync_schema"), m.SyncSchema, ir.ParseSyncMode)
	if change.SyncSchema != "" && m.Publisher.IsNull() && !m.CheckPublisher.IsUnknown() && !change.Access.ByConnInfo {
		p.Fail(path.Root("sync_schema"), errors.New("sync_schema reads the publisher's catalog; set publisher or check_publisher too"))
	}
	if change.Drain && m.Publisher.IsNull() {
		p.Fail(path.Root("drain"), errors.New("drain asks the publisher whether every change has arrived; give the provider an entry in publishers, and name it in publisher"))
	}
	if !m.Publications.IsUnknown() && !m.Publications.IsNull() && len(m.Publications.Elements()) == 0 {
		p.Fail(path.Root("publications"), errors.New("a subscription needs at least one publication; name one, or set enabled = false to pause it"))
	}

	connection := change.Desired.Connection
	password, hasPassword := base.TryString(p, path.Root("password_wo"), m.Password, base.ParseText)
	switch {
	case m.Server.ValueString() != "" && m.ConnInfo.ValueString() != "":
		p.Fail(path.Root("server"), errors.New("a foreign server stands in for conninfo; remove server or conninfo"))
	case m.Server.ValueString() != "" && hasPassword:
		p.Fail(path.Root("password_wo"), errors.New("with server, the password is that of the owner's user mapping; remove password_wo"))
	case m.ConnInfo.IsNull() && hasPassword:
		p.Fail(path.Root("password_wo"), errors.New("password_wo is the password for conninfo; set that too"))
	case m.ConnInfo.IsNull() && m.Server.IsNull() && change.Access.ByConnInfo && m.Publisher.IsNull():
		p.Fail(path.Root("check_publisher"), errors.New("check_publisher connects by conninfo or server; set one of those too"))
	case hasPassword && connection["password"] != "":
		p.Fail(path.Root("password_wo"), errors.New("there is a password in conninfo too; take that one out"))
	case hasPassword && connection != nil:
		connection["password"] = password
	}
	m.parseRepairs(p)
	change.Partial = p.Partial()
	return change
}

func parsePublisher(text string) (string, error) {
	if text == "" {
		return "", errors.New("it is empty; name a key of the provider's publishers, or leave it out")
	}
	return text, nil
}

// The server reads the name none, even in quotes, as no slot at all.
func parseSubscriptionSlot(text string) (ir.Name, error) {
	if text == "none" || text == "NONE" {
		return "", errors.New("a subscription needs a slot; name one, or to destroy it without the publisher set keep_slot = true")
	}
	return ir.ParseSlotName(text)
}

// defaultSlot names the slot after the subscription, as the server would.
func defaultSlot(p *base.Parser, name ir.Name) ir.Name {
	slot, err := parseSubscriptionSlot(string(name))
	if err != nil && name != "" {
		p.Fail(path.Root("name"), fmt.Errorf("the slot is named after the subscription unless slot_name is set, and %w; set slot_name", err))
	}
	return slot
}

// refresh brings the state up to the server's subscription, and fills in what an import leaves null.
func (m *model) refresh(live *subscription.Live) {
	m.Name = base.Text(live.Name)
	m.Publications, m.Enabled = base.NewStringSet(live.Publications...), types.BoolValue(live.Enabled)
	m.Slot, m.Owner, m.Comment = base.TextOrNull(live.Slot), base.Text(live.Owner), base.Text(live.Comment)
	m.TableCount = types.Int64Value(int64(len(live.Tables)))
	m.options().Refresh(live.Options)

	m.Server = base.TextOrNull(live.Server)
	// The server's password never comes into the state. One that has changed shows as the state's going missing.
	if was := m.conninfo(base.StateParser()); live.Server != "" {
		m.ConnInfo = types.StringNull()
	} else if live.Connection != nil {
		secretsHold := len(was.Secrets()) == 0 || maps.Equal(was.Secrets(), live.Connection.Secrets())
		if was == nil || !maps.Equal(was.Public(), live.Connection.Public()) || !secretsHold {
			m.ConnInfo = base.Text(live.Connection.Public().Text())
		}
	}

	// The catalog does not say who made the slot. One with another name than the subscription's was likely made apart.
	if m.CreateSlot.IsNull() {
		m.CreateSlot = types.BoolValue(cmp.Or(live.Slot, live.Name) == live.Name)
	}
	m.fillDefaults()
}

func (m *model) fillDefaults() {
	for field, fallback := range map[*types.Bool]bool{
		&m.Enabled: true, &m.CopyData: true, &m.WaitForSync: false, &m.CheckPublisher: false, &m.Drain: false, &m.KeepSlot: !m.CreateSlot.ValueBool(),
	} {
		if field.IsNull() {
			*field = types.BoolValue(fallback)
		}
	}
	m.PasswordVersion = types.Int64Value(m.PasswordVersion.ValueInt64())
	if m.RefreshTriggers.IsNull() {
		m.RefreshTriggers = types.MapValueMust(types.StringType, nil)
	}
	m.Comment = base.Text(m.Comment.ValueString())
	if m.Pending.IsNull() {
		m.Pending = pendingList(nil)
	}
}

// resolve fills in what the plan left unknown. live is nil when the subscription could not be read.
func (m *model) resolve(live *subscription.Live) {
	if live == nil {
		live = &subscription.Live{Subscription: &ir.Subscription{}}
	}
	if m.Owner.IsUnknown() {
		m.Owner = base.TextOrNull(live.Owner)
	}
	if m.TableCount.IsUnknown() {
		m.TableCount = types.Int64Value(int64(len(live.Tables)))
	}
	m.options().ResolveUnknown(live.Options)
}
