package provider

import (
	"cmp"
	"errors"
	"fmt"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/conninfo"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
)

type subscriptionModel struct {
	ID              types.String `tfsdk:"id"`
	Name            types.String `tfsdk:"name"`
	Database        types.String `tfsdk:"database"`
	Publications    stringSet    `tfsdk:"publications"`
	ConnInfo        types.String `tfsdk:"conninfo"`
	Password        types.String `tfsdk:"password_wo"`
	PasswordVersion types.Int64  `tfsdk:"password_wo_version"`
	Enabled         types.Bool   `tfsdk:"enabled"`
	Slot            types.String `tfsdk:"slot_name"`
	Owner           types.String `tfsdk:"owner"`
	Comment         types.String `tfsdk:"comment"`

	Binary            types.Bool   `tfsdk:"binary"`
	Streaming         types.String `tfsdk:"streaming"`
	SynchronousCommit types.String `tfsdk:"synchronous_commit"`
	TwoPhase          types.Bool   `tfsdk:"two_phase"`
	DisableOnError    types.Bool   `tfsdk:"disable_on_error"`
	Origin            types.String `tfsdk:"origin"`
	PasswordRequired  types.Bool   `tfsdk:"password_required"`
	RunAsOwner        types.Bool   `tfsdk:"run_as_owner"`
	Failover          types.Bool   `tfsdk:"failover"`

	CreateSlot      types.Bool     `tfsdk:"create_slot"`
	CopyData        types.Bool     `tfsdk:"copy_data"`
	RefreshTriggers types.Map      `tfsdk:"refresh_triggers"`
	WaitForSync     types.Bool     `tfsdk:"wait_for_sync"`
	CheckPublisher  types.Bool     `tfsdk:"check_publisher"`
	KeepSlot        types.Bool     `tfsdk:"keep_slot"`
	TableCount      types.Int64    `tfsdk:"table_count"`
	Waive           stringSet      `tfsdk:"waive"`
	Timeouts        timeouts.Value `tfsdk:"timeouts"`
}

func (m *subscriptionModel) options() optionFields {
	return optionFields{
		ir.Binary: {flag: &m.Binary}, ir.Streaming: {word: &m.Streaming}, ir.SynchronousCommit: {word: &m.SynchronousCommit},
		ir.TwoPhase: {flag: &m.TwoPhase}, ir.DisableOnError: {flag: &m.DisableOnError}, ir.Origin: {word: &m.Origin},
		ir.PasswordRequired: {flag: &m.PasswordRequired}, ir.RunAsOwner: {flag: &m.RunAsOwner}, ir.Failover: {flag: &m.Failover},
	}
}

func (m *subscriptionModel) object() object { return newObject(m.Database, m.Name) }

// conninfo is the argument alone, without password_wo. It is nil when it is null, unknown or invalid.
func (m *subscriptionModel) conninfo(p *parser) ir.ConnInfo {
	return parseString(p, path.Root("conninfo"), m.ConnInfo, func(text string) (ir.ConnInfo, error) {
		info, err := conninfo.Parse(text)
		if err == nil && len(info) == 0 {
			err = errors.New("it is empty; say where the publisher is, as in host=db.example.com dbname=app user=replicator")
		}
		return info, err
	})
}

// parse reads a configuration, in which null means the default.
func (m *subscriptionModel) parse(p *parser) reconcile.SubscriptionChange {
	unlessOff := func(name string, value types.Bool) bool { return p.flag(name, value) || value.IsNull() }
	change := reconcile.SubscriptionChange{
		Database: p.name("database", m.Database),
		Desired: &ir.Subscription{
			Name:         p.name("name", m.Name),
			Connection:   m.conninfo(p),
			Publications: p.names(path.Root("publications"), m.Publications),
			Enabled:      unlessOff("enabled", m.Enabled),
			Slot:         parseString(p, path.Root("slot_name"), m.Slot, parseSubscriptionSlot),
			Owner:        p.name("owner", m.Owner),
			Comment:      parseString(p, path.Root("comment"), m.Comment, parseText),
			Options:      m.options().parse(p),
		},
		Waivers:    p.waivers(m.Waive),
		CreateSlot: unlessOff("create_slot", m.CreateSlot), CopyData: unlessOff("copy_data", m.CopyData),
		WaitForSync: p.flag("wait_for_sync", m.WaitForSync), CheckPublisher: p.flag("check_publisher", m.CheckPublisher),
	}
	if !m.Publications.IsUnknown() && !m.Publications.IsNull() && len(m.Publications.Elements()) == 0 {
		p.fail(path.Root("publications"), errors.New("a subscription needs at least one publication; name one, or set enabled = false to pause it"))
	}

	connection := change.Desired.Connection
	password, hasPassword := tryString(p, path.Root("password_wo"), m.Password, parseText)
	switch {
	case m.ConnInfo.IsNull() && hasPassword:
		p.fail(path.Root("password_wo"), errors.New("password_wo is the password for conninfo; set that too"))
	case m.ConnInfo.IsNull() && change.CheckPublisher:
		p.fail(path.Root("check_publisher"), errors.New("check_publisher connects by conninfo; set that too"))
	case hasPassword && connection["password"] != "":
		p.fail(path.Root("password_wo"), errors.New("there is a password in conninfo too; take that one out"))
	case hasPassword && connection != nil:
		connection["password"] = password
	}
	change.Partial = p.partial()
	return change
}

// The server reads the name none, even in quotes, as no slot at all.
func parseSubscriptionSlot(text string) (ir.Name, error) {
	if text == "none" || text == "NONE" {
		return "", errors.New("a subscription needs a slot; name one, or to destroy it without the publisher set keep_slot = true")
	}
	return ir.ParseSlotName(text)
}

// defaultSlot names the slot after the subscription, as the server would.
func defaultSlot(p *parser, name ir.Name) ir.Name {
	slot, err := parseSubscriptionSlot(string(name))
	if err != nil && name != "" {
		p.fail(path.Root("name"), fmt.Errorf("the slot is named after the subscription unless slot_name is set, and %w; set slot_name", err))
	}
	return slot
}

// refresh brings the state up to the server's subscription, and fills in what an import leaves null.
func (m *subscriptionModel) refresh(live *reconcile.LiveSubscription) {
	m.ID, m.Name = objectID(m.Database, live.Name), text(live.Name)
	m.Publications, m.Enabled = newStringSet(live.Publications...), types.BoolValue(live.Enabled)
	m.Slot, m.Owner, m.Comment = textOrNull(live.Slot), text(live.Owner), text(live.Comment)
	m.TableCount = types.Int64Value(int64(live.Tables))
	m.options().refresh(live.Options, false)

	// The server's password never comes into the state. One that has changed shows as the state's going missing.
	if was := m.conninfo(quietParser()); live.Connection != nil {
		secretsHold := len(was.Secrets()) == 0 || maps.Equal(was.Secrets(), live.Connection.Secrets())
		if was == nil || !maps.Equal(was.Public(), live.Connection.Public()) || !secretsHold {
			m.ConnInfo = text(live.Connection.Public().Text())
		}
	}

	// The catalog does not say who made the slot. One with another name than the subscription's was likely made apart.
	if m.CreateSlot.IsNull() {
		m.CreateSlot = types.BoolValue(cmp.Or(live.Slot, live.Name) == live.Name)
	}
	m.fillDefaults()
}

func (m *subscriptionModel) fillDefaults() {
	for field, fallback := range map[*types.Bool]bool{
		&m.Enabled: true, &m.CopyData: true, &m.WaitForSync: false, &m.CheckPublisher: false, &m.KeepSlot: !m.CreateSlot.ValueBool(),
	} {
		if field.IsNull() {
			*field = types.BoolValue(fallback)
		}
	}
	m.PasswordVersion = types.Int64Value(m.PasswordVersion.ValueInt64())
	if m.RefreshTriggers.IsNull() {
		m.RefreshTriggers = types.MapValueMust(types.StringType, nil)
	}
	m.Comment, m.Waive = text(m.Comment.ValueString()), m.Waive.orEmpty()
}

// resolve fills in what the plan left unknown. live is nil when the subscription could not be read.
func (m *subscriptionModel) resolve(live *reconcile.LiveSubscription) {
	if live == nil {
		live = &reconcile.LiveSubscription{Subscription: &ir.Subscription{}}
	}
	if m.Owner.IsUnknown() {
		m.Owner = textOrNull(live.Owner)
	}
	if m.TableCount.IsUnknown() {
		m.TableCount = types.Int64Value(int64(live.Tables))
	}
	m.options().refresh(live.Options, true)
}
