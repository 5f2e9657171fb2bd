package subscription

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/provider/base"
	"terraform-provider-postgresql/internal/reconcile/subscription"
)

// repairArguments are the arguments that act once, when they are set or changed.
type repairArguments struct {
	// recopy may hold unknown values.
	recopy      map[ir.TableName]attr.Value
	skip, start ir.LSN
}

func (m *model) parseRepairs(p *base.Parser) repairArguments {
	arguments := repairArguments{
		recopy: map[ir.TableName]attr.Value{},
		skip:   base.ParseString(p, path.Root("skip_lsn"), m.SkipLSN, ir.ParsePosition),
		start:  base.ParseString(p, path.Root("start_lsn"), m.StartLSN, ir.ParsePosition),
	}
	root := path.Root("recopy")
	if !p.Given(root, m.Recopy) {
		return arguments
	}
	entries, spellings := m.Recopy.Elements(), map[ir.TableName]string{}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		table, ok := base.TryString(p, root.AtMapKey(key), base.Text(key), ir.ParseTableName)
		if first, twice := spellings[table]; ok && twice {
			p.Fail(root.AtMapKey(key), fmt.Errorf("%q and %q are the same table; keep one", first, key))
		}
		if ok && !entries[key].IsNull() {
			arguments.recopy[table], spellings[table] = entries[key], key
		}
	}
	return arguments
}

// parseRepair gives what is new since the state. A new subscription has nothing to repair.
func parseRepair(change base.Change[*model], earlier history) subscription.Repair {
	wanted := change.Config.parseRepairs(base.StateParser())
	if change.Prior == nil {
		return subscription.Repair{Start: wanted.start}
	}
	had := change.Prior.parseRepairs(base.StateParser())
	repair := subscription.Repair{Emptied: earlier.Emptied, Recopying: earlier.Recopying, Imported: earlier.Imported}
	for _, table := range ir.SortedTables(wanted.recopy) {
		if !wanted.recopy[table].Equal(had.recopy[table]) {
			repair.Recopy = append(repair.Recopy, table)
		}
	}
	if wanted.skip != had.skip {
		repair.Skip = wanted.skip
	}
	// A create that was interrupted comes back into use by an import or an untaint, and may not have moved the origin yet.
	if earlier.Imported || earlier.Unfinished && wanted.start == had.start {
		repair.Start = wanted.start
	}
	return repair
}

// PlanWithoutServer names a repair that is asked for. After an import, the entries of recopy are only recorded.
func (feature) PlanWithoutServer(call *base.Call[notes], change base.Change[*model]) (actions []string) {
	repair := parseRepair(change, call.Notes.History)
	if len(repair.Recopy) > 0 && !repair.Imported {
		actions = append(actions, "recopy")
	}
	// Storing a skip_lsn would have the next apply take it for done.
	if repair.Skip != 0 {
		actions = append(actions, "skip_lsn")
	}
	return actions
}

// checkStart is only for a create, since start_lsn means nothing later.
func checkStart(p *base.Parser, config, planned *model) {
	if config.StartLSN.IsNull() || config.StartLSN.IsUnknown() {
		return
	}
	at := path.Root("start_lsn")
	if planned.CreateSlot.ValueBool() {
		p.Fail(at, errors.New("a new slot starts at the present, so start_lsn needs one that is older than the clone; set create_slot = false, and name it in slot_name"))
	}
	if planned.CopyData.ValueBool() {
		p.Fail(at, errors.New("start_lsn is for tables that hold their rows up to there, which a copy would add again; set copy_data = false"))
	}
	if config.Publisher.IsNull() && !planned.CheckPublisher.IsUnknown() && !planned.CheckPublisher.ValueBool() {
		p.Fail(at, errors.New("a slot that is past start_lsn would lose changes in silence, and only the publisher can tell; set publisher or check_publisher"))
	}
}
