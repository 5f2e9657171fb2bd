package catalog

import (
	"encoding/json"
	"slices"

	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/sqlgen"
)

const ownSchemaOID = "(SELECT oid FROM pg_namespace WHERE nspname = '" + string(ir.OwnSchema) + "')"

// parseStoredJSON gives the zero value if the function's first line is not as the provider writes it.
func parseStoredJSON[Value ir.FenceRecord | ir.FenceRule](function sqlgen.Function) Value {
	var value, zero Value
	if json.Unmarshal([]byte(function.StoredJSON()), &value) != nil {
		return zero
	}
	return value
}

// parseRecord ignores a record of the other side, which gets into a database when the schema is copied from there.
func parseRecord(function sqlgen.Function, side ir.Side) ir.FenceRecord {
	record := parseStoredJSON[ir.FenceRecord](function)
	if record.Side != side {
		return ir.FenceRecord{}
	}
	return record
}

type functionSourceRow struct {
	Name   ir.Name
	Source string
}

func (row functionSourceRow) function() sqlgen.Function {
	return sqlgen.Function{Name: row.Name, Source: row.Source}
}

const functionSourceQuery = "SELECT proname, prosrc FROM pg_proc WHERE pronargs = 0 AND pronamespace = " + ownSchemaOID

// ReadFenceRecord reads only the record of a side's fence, which is zero if there is none. It fails if a later release has
// installed the fence.
func ReadFenceRecord(stem ir.Name, side ir.Side, into *ir.FenceRecord) pg.Statement {
	*into = ir.FenceRecord{}
	return pg.Query(functionSourceQuery+" AND proname = $1", func(row functionSourceRow) error {
		*into = parseRecord(row.function(), side)
		return rejectNewerVersion(row.function(), sqlgen.FenceVersion)
	}, pg.Text(stem))
}

// ReadFenceRecords reads the record of every fence in the database, by its stem. Every version of the fence keeps the
// meaning of a record's Side and Gate, so that one subscription's newer fence does not stop the plans of the others.
func ReadFenceRecords(side ir.Side, into *map[ir.Name]ir.FenceRecord) pg.Statement {
	*into = map[ir.Name]ir.FenceRecord{}
	return pg.Query(functionSourceQuery+" AND proname ~ '^switchover_'", func(row functionSourceRow) error {
		(*into)[row.Name] = parseRecord(row.function(), side)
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

// ofAFence tests a row of pg_trigger for one of the provider's own triggers.
const ofAFence = "EXISTS (SELECT FROM pg_proc WHERE oid = tgfoid AND pronamespace = " + ownSchemaOID + ")"

// A fence's triggers have various names, and are known by their function.
const fenceTriggersQuery = `
SELECT (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace), c.relname, tgname, tgenabled = 'A' AND ` + sqlgen.CoversEveryWrite + `
FROM pg_trigger, LATERAL (SELECT relnamespace, relname FROM pg_class WHERE oid = tgrelid OFFSET 0) c
WHERE tgfoid = (SELECT oid FROM pg_proc WHERE proname = $1 AND pronargs = 0 AND pronamespace = ` + ownSchemaOID + `) ORDER BY tgname`

const otherFencesQuery = `
SELECT (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace), c.relname, p.proname
FROM pg_proc p JOIN pg_trigger t ON t.tgfoid = p.oid JOIN pg_class c ON c.oid = t.tgrelid
WHERE p.proname <> $1 AND p.proname ~ '^switchover_[a-z0-9_]*$' AND p.pronamespace = ` + ownSchemaOID + `
  AND t.tgenabled <> 'D' AND split_part(p.prosrc, chr(10), 1) ~ '"gate":"(closed|paused)"'`

// ReadFence reads a side's fence, and compares it with what the provider installs. It fails if a later release has
// installed the fence.
func ReadFence(switchover *ir.Switchover, side ir.Side, into *ir.Fence) []pg.Statement {
	*into = ir.Fence{Triggers: map[ir.TableName]bool{}, TriggerNames: map[ir.TableName]ir.Names{}, ClosedByOthers: map[ir.TableName]ir.Name{}}
	stem := switchover.Stem()
	type triggerRow struct {
		ir.TableName
		Trigger ir.Name
		Intact  bool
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
			for _, function := range row.Functions {
				if err := rejectNewerVersion(function, sqlgen.FenceVersion); err != nil {
					return err
				}
			}
			row.fill(switchover, side, into)
			return nil
		}, pg.Text(stem), pg.Array(adminRoles), pg.Text(stem+sqlgen.WatchSuffix)),
		pg.Query(fenceTriggersQuery, func(row triggerRow) error {
			into.Triggers[row.TableName] = into.Triggers[row.TableName] || row.Intact
			into.TriggerNames[row.TableName] = append(into.TriggerNames[row.TableName], row.Trigger)
			return nil
		}, pg.Text(stem)),
	}
}

func (row fenceRow) fill(switchover *ir.Switchover, side ir.Side, fence *ir.Fence) {
	fence.HasSchema, fence.MayCreateInSchema, fence.SchemaShared = row.HasSchema, row.MayCreateInSchema, row.SchemaShared
	fence.UntrustedOwner, fence.Owner, fence.Owned, fence.HasEventTrigger = row.Stranger, row.Owner, row.Owned, row.Watch != nil
	stem := switchover.Stem()
	var subscription ir.Name
	if side == ir.SubscriberSide {
		subscription = switchover.Subscription
	}
	isCurrent := func(function sqlgen.Function) bool { return function.Version() == sqlgen.FenceVersion }
	fence.Outdated = len(row.Functions) > 0 && !slices.ContainsFunc(row.Functions, isCurrent)
	for _, function := range row.Functions {
		if function.Name == stem {
			fence.HasFunction, fence.Record = true, parseRecord(function, side)
			fence.FunctionIntact = sqlgen.GateFunction(stem, fence.Record).SameDefinition(function)
			continue
		}
		fence.Rule = parseStoredJSON[ir.FenceRule](function)
		fence.HasEventTrigger = true
		fence.EventTriggerIntact = row.Watch != nil && isIntactEventTrigger(sqlgen.FenceEventTrigger(stem), *row.Watch) && row.AllMayCall &&
			sqlgen.FenceEventFunction(stem, fence.Rule, subscription).SameDefinition(function)
	}
}

// TryEventTrigger tries whether the server lets the role create an event trigger, which needs a transaction that may write.
// The server checks that right before it looks for the function, so the trial names none that exists, and creates nothing.
func TryEventTrigger(accepted *bool) pg.Statement {
	*accepted = false
	return pg.Statement{
		SQL: "CREATE EVENT TRIGGER terraform_trial ON ddl_command_end EXECUTE FUNCTION pg_catalog.terraform_trial()", IsTrial: true,
		Refused: func(refusal *pg.Error) { *accepted = refusal.State == pgerrcode.UndefinedFunction },
	}
}
