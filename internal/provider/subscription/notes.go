package subscription

import (
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile/follow"
	"terraform-provider-postgresql/internal/reconcile/subscription"
)

// notes is what a subscription keeps in private state. The JSON keys are a stored format.
type notes struct {
	History history `json:"progress,omitzero"`
	// Tables holds the subscribed tables, and Recreated the tables that left the subscription because another table took the name.
	Tables    ir.OIDs `json:"tables,omitempty"`
	Recreated ir.OIDs `json:"recreated,omitempty"`
	// FoundEmpty, StoppedAt and ReadUnder are, with Tables, a subscription.Past.
	FoundEmpty bool     `json:"found_empty,omitempty"`
	StoppedAt  string   `json:"stopped_at,omitempty"`
	ReadUnder  ir.Names `json:"read_under,omitempty"`
	StrictCopy bool     `json:"strict_copy,omitempty"`
	// Overlapped holds the tables in which the publications are known to overlap, so that a pause needs no waiver for them.
	Overlapped []ir.TableName `json:"overlapped,omitempty"`
	Ledger     ir.Ledger      `json:"ledger,omitzero"`
	Schema     *follow.Notes  `json:"schema,omitempty"`
	// MadeSlot is the slot that the create has made.
	MadeSlot ir.Name `json:"made_slot,omitempty"`
	// Heir is the create of a replacement, if that copies nothing.
	Heir *subscription.Heir `json:"heir,omitempty"`
	// CopiesInto is the database into which a replacement's create may copy rows. It is empty while that is unknown, and
	// nil if the create copies none.
	CopiesInto *ir.Name `json:"copies_into,omitempty"`
	// CopiesFrom holds that create's publications, and Copies its tables if they are known.
	CopiesFrom ir.Names       `json:"copies_from,omitempty"`
	Copies     []ir.TableName `json:"copies,omitempty"`
}

func (n notes) ForState() notes {
	return notes{
		History: n.History, Tables: n.Tables, Recreated: n.Recreated, Overlapped: n.Overlapped, Ledger: n.Ledger, MadeSlot: n.MadeSlot,
		FoundEmpty: n.FoundEmpty, StoppedAt: n.StoppedAt, ReadUnder: n.ReadUnder, StrictCopy: n.StrictCopy, Schema: n.Schema,
	}
}

func (n notes) schema() follow.Notes {
	if n.Schema == nil {
		return follow.Notes{}
	}
	return *n.Schema
}

func (n *notes) setSchema(schema follow.Notes) {
	n.Schema = nil
	if len(schema.Tables) > 0 {
		n.Schema = &schema
	}
}

func (n notes) past() subscription.Past {
	return subscription.Past{Tables: n.Tables, FoundEmpty: n.FoundEmpty, StoppedAt: n.StoppedAt, ReadUnder: n.ReadUnder}
}

func (n *notes) setPast(past subscription.Past) {
	n.Tables, n.FoundEmpty, n.StoppedAt, n.ReadUnder = past.Tables, past.FoundEmpty, past.StoppedAt, past.ReadUnder
}

// history is what earlier runs have done or left undone, as far as the catalog cannot show it.
type history struct {
	// Imported is set from an import until the first apply.
	Imported bool `json:"imported,omitempty"`
	// RefreshPending is set if a refresh was asked for while the subscription was disabled, or has failed.
	RefreshPending bool `json:"refresh_owed,omitempty"`
	// Unfinished is set by a create that failed part-way, and by a wait_for_sync that failed.
	Unfinished bool `json:"unfinished,omitempty"`
	// Paused tells a subscription that an apply has disabled from one that disable_on_error has disabled.
	Paused bool `json:"paused,omitempty"`
	// Held is set if the last refresh found the subscription held by a switchover.
	Held bool `json:"held,omitempty"`
	// Repointed is set from a change of the connection outside Terraform until the next apply. The state's conninfo may then
	// name a server that the configuration does not, to which a refresh must not connect.
	Repointed bool `json:"repointed,omitempty"`
	// Emptied holds the tables that a failed recopy has left without a copy.
	Emptied []ir.TableName `json:"emptied,omitempty"`
	// Recopying is set until an apply has seen the copies of a recopy finish.
	Recopying bool `json:"recopying,omitempty"`
}

// noteApply keeps how far an apply has got, for the next change.
func (n *notes) noteApply(request subscription.Change, result subscription.Result) {
	if request.Prior == nil && request.CreateSlot {
		n.MadeSlot = request.Desired.Slot
	}
	n.setPast(result.Past)
	n.StrictCopy, n.Overlapped = result.StrictCopy, result.Overlapped
	n.setSchema(result.SchemaNotes)
	if result.Applied {
		n.Ledger = result.Ledger
	}
	if result.Refreshed {
		n.Recreated = nil
	}
	n.History = history{
		Held:           n.History.Held,
		Repointed:      n.History.Repointed && !result.Applied,
		RefreshPending: (request.Refresh || result.RefreshesFirst) && (!result.Applied || !request.Desired.Enabled),
		Emptied:        result.Emptied, Recopying: result.Recopying,
		// Otherwise the next apply would take the entries of recopy for new ones, and start_lsn for one that has been used.
		Imported: request.Repair.Imported && !result.Applied && (len(request.Repair.Recopy) > 0 || request.Repair.Start != 0),
	}
}
