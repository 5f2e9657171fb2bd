package catalog

import (
	"encoding/json"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/sqlgen"
)

const ownSchemaOID = "(SELECT oid FROM pg_namespace WHERE nspname = '" + string(ir.OwnSchema) + "')"

// parseFirstLine leaves into alone unless the function's source starts as the provider writes it.
func parseFirstLine[Value ir.FenceRecord | ir.FenceRule](source string, into *Value) {
	line, _, _ := strings.Cut(source, "\n")
	var value Value
	if json.Unmarshal([]byte(strings.TrimPrefix(line, sqlgen.RulePrefix)), &value) == nil {
		*into = value
	}
}

// parseRecord passes over the other side's record, which a copy of its schema brings along.
func parseRecord(source string, side ir.Side) ir.FenceRecord {
	var record ir.FenceRecord
	parseFirstLine(source, &record)
	if record.Side != side {
		return ir.FenceRecord{}
	}
	return record
}

// ReadFenceRecord reads only the record of a side's fence, which is zero if there is none.
func ReadFenceRecord(stem ir.Name, side ir.Side, into *ir.FenceRecord) pg.Statement {
	*into = ir.FenceRecord{}
	return pg.Query("SELECT prosrc FROM pg_proc WHERE proname = $1 AND pronargs = 0 AND pronamespace = "+ownSchemaOID, func(row struct{ Source string }) error {
		*into = parseRecord(row.Source, side)
		return nil
	}, pg.Text(stem))
}

// ReadFenceRecords is ReadFenceRecord for every fence of the database.
func ReadFenceRecords(side ir.Side, into *map[ir.Name]ir.FenceRecord) pg.Statement {
	*into = map[ir.Name]ir.FenceRecord{}
	type row struct {
		Stem   ir.Name
		Source string
	}
	return pg.Query("SELECT proname, prosrc FROM pg_proc WHERE proname ~ '^switchover_' AND pronargs = 0 AND pronamespace = "+ownSchemaOID, func(r row) error {
		(*into)[r.Stem] = parseRecord(r.Source, side)
		return nil
	})
}

var fenceQuery = `
WITH functions AS (SELECT * FROM pg_proc WHERE proname IN ($1::name, $3::name) AND pronargs = 0 AND pronamespace = ` + ownSchemaOID + `)
SELECT n.oid IS NOT NULL, COALESCE(has_schema_privilege(n.oid, 'CREATE') AND has_schema_privilege(n.oid, 'USAGE'), false),
  EXISTS (SELECT FROM pg_depend WHERE refclassid = 'pg_namespace'::regclass AND refobjid = n.oid AND deptype = 'n' AND objid NOT IN (SELECT oid FROM functions)),
  COALESCE((SELECT pg_get_userbyid(holder) FROM (SELECT n.nspowner UNION SELECT proowner FROM functions) holders(holder)
    WHERE NOT pg_has_role(holder, (SELECT oid FROM pg_roles WHERE rolname = current_user), 'MEMBER') AND NOT ` + isTrusted("holder") + `
      AND (current_setting('is_superuser')::bool OR NOT pg_has_role(holder, 'USAGE')) LIMIT 1), ''),
  COALESCE((SELECT pg_get_userbyid(proowner) FROM functions WHERE proname = $1), ''), (SELECT bool_and(pg_has_role(proowner, 'USAGE')) FROM functions) IS NOT FALSE,
  (SELECT json_agg(json_build_object('Name', proname, 'Result', pg_get_function_result(oid), 'Settings', proconfig, 'Definer', prosecdef, 'Source', prosrc)) FROM functions),
  (SELECT json_build_object('Name', evtname, 'Event', evtevent, 'Tags', evttags, 'Always', evtenabled = 'A',
    'Function', (SELECT proname FROM functions WHERE oid = evtfoid)) FROM pg_event_trigger WHERE evtname = $1),
  COALESCE((SELECT has_schema_privilege('public', n.oid, 'USAGE') AND has_function_privilege('public', oid, 'EXECUTE') FROM functions WHERE proname = $1), false)
FROM (SELECT) one LEFT JOIN pg_namespace n ON n.nspname = '` + string(ir.OwnSchema) + `'`

type fenceRow struct {
	HasSchema, MayCreateInSchema, SchemaShared bool
	Stranger, Owner                            ir.Name
	Owned                                      bool
	Functions                                  []sqlgen.Function
	Watch                                      *eventTriggerRow
	AllMayCall                                 bool
}

// 62 is a statement trigger BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE.
const fenceTriggersQuery = `
SELECT (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace), c.relname,
  t.tgtype = 62 AND t.tgenabled = 'O' AND t.tgqual IS NULL AND t.tgattr = ''::int2vector
    AND EXISTS (SELECT FROM pg_proc WHERE oid = t.tgfoid AND proname = $1 AND pronamespace = ` + ownSchemaOID + `)
FROM pg_trigger t JOIN pg_class c ON c.oid = t.tgrelid WHERE t.tgname = $1`

const otherFencesQuery = `
SELECT (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace), c.relname, p.proname
FROM pg_proc p JOIN pg_trigger t ON t.tgfoid = p.oid JOIN pg_class c ON c.oid = t.tgrelid
WHERE p.proname <> $1 AND p.proname ~ '^switchover_[a-z0-9_]*$' AND p.pronamespace = ` + ownSchemaOID + `
  AND t.tgenabled <> 'D' AND p.prosrc LIKE '%RAISE read_only_sql_transaction%'`

// ReadFence reads a side's fence, and compares it with what the provider installs.
func ReadFence(switchover *ir.Switchover, side ir.Side, into *ir.Fence) []pg.Statement {
	*into = ir.Fence{Triggers: map[ir.TableName]bool{}, ClosedByOthers: map[ir.TableName]ir.Name{}}
	stem := switchover.Stem()
	type triggerRow struct {
		ir.TableName
		Intact bool
	}
	type otherRow struct {
		ir.TableName
		Stem ir.Name
	}
	return []pg.Statement{
		pg.Query(otherFencesQuery, func(row otherRow) error {
			into.ClosedByOthers[row.TableName] = row.Stem
			return nil
		}, pg.Text(stem)),
		pg.Query(fenceQuery, func(row fenceRow) error {
			row.fill(switchover, side, into)
			return nil
		}, pg.Text(stem), pg.Array(adminRoles), pg.Text(stem+sqlgen.WatchSuffix)),
		pg.Query(fenceTriggersQuery, func(row triggerRow) error {
			into.Triggers[row.TableName] = row.Intact
			return nil
		}, pg.Text(stem)),
	}
}

func (row fenceRow) fill(switchover *ir.Switchover, side ir.Side, fence *ir.Fence) {
	fence.HasSchema, fence.MayCreateInSchema, fence.SchemaShared = row.HasSchema, row.MayCreateInSchema, row.SchemaShared
	fence.Stranger, fence.Owner, fence.Owned, fence.HasWatch = row.Stranger, row.Owner, row.Owned, row.Watch != nil
	stem := switchover.Stem()
	var subscription ir.Name
	if side == ir.SubscriberSide {
		subscription = switchover.Subscription
	}
	for _, function := range row.Functions {
		if function.Name == stem {
			fence.HasFunction, fence.Record = true, parseRecord(function.Source, side)
			fence.FunctionIntact = sameFunction(sqlgen.GateFunction(stem, fence.Record), function)
			continue
		}
		parseFirstLine(function.Source, &fence.Rule)
		fence.HasWatch = true
		fence.WatchIntact = row.Watch != nil && sameEventTrigger(sqlgen.WatchTrigger(stem), *row.Watch) && row.AllMayCall &&
			sameFunction(sqlgen.WatchFunction(stem, fence.Rule, subscription), function)
	}
}

func sameFunction(wanted, live sqlgen.Function) bool {
	return live.Name == wanted.Name && live.Arguments == wanted.Arguments && live.Result == wanted.Result &&
		slices.Equal(live.Settings, wanted.Settings) && live.Definer == wanted.Definer && live.Source == wanted.Source
}

func sameEventTrigger(wanted sqlgen.EventTrigger, live eventTriggerRow) bool {
	return live.Name == wanted.Name && live.Event == wanted.Event && live.Function == wanted.Function && slices.Equal(live.Tags, wanted.Tags) && live.Always
}
