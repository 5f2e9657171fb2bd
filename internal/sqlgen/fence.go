package sqlgen

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
)

const (
	passSetting = "pgrepl.pass_fence"
	// PassFence lets the rest of a transaction write to those fenced tables that its role owns.
	PassFence = "SET LOCAL " + passSetting + " TO on"
	// fencingSetting is on while the provider or the event trigger puts a trigger on, and keeps the event trigger from running.
	fencingSetting = "pgrepl.fencing"
	// CoversEveryWrite tests a row of pg_trigger. The tgtype 62 is a statement trigger BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE.
	CoversEveryWrite = "tgtype = 62 AND tgqual IS NULL AND tgattr = ''::int2vector"
	// WatchSuffix follows the stem in the name of the event trigger's function.
	WatchSuffix = "_on_ddl"
)

// fenceFunction makes a function that stores a value in its first line.
func fenceFunction[Stored ir.FenceRecord | ir.FenceRule](name ir.Name, result, file string, stored Stored, placeholders ...string) Function {
	function := Function{
		Name: name, Result: result, Settings: []string{pinnedSearchPath},
		Source: functionSource("fence/"+file, FenceVersion, strings.NewReplacer(placeholders...)),
	}
	storedJSON, _ := json.Marshal(stored) // Strings and booleans always encode.
	return function.withStoredJSON(string(storedJSON))
}

// GateFunction gives the function that a fence's triggers call.
func GateFunction(stem ir.Name, record ir.FenceRecord) Function {
	if record.Gate == ir.GateOpen {
		return fenceFunction(stem, "trigger", "open.sql", record)
	}
	reason, hint := "this database is not the primary", fmt.Sprintf("Write to the %s.", record.Side.Other())
	if record.Gate == ir.GatePaused {
		reason = "the primary is being switched"
		hint = fmt.Sprintf("Try again, here or on the %s. If neither takes writes after max_pause, run terraform apply.", record.Side.Other())
	}
	detail := fmt.Sprintf("It is the %s of subscription %s, and a postgresql_switchover has fenced it.", record.Side, record.Subscription)
	until := "NULL"
	if record.Until != 0 {
		until = strconv.FormatInt(int64(record.Until), 10)
	}
	return fenceFunction(stem, "trigger", "closed.sql", record, "{{.Pass}}", passSetting, "{{.Until}}", until, "{{.ReadOnly}}", strconv.FormatBool(record.ReadOnly),
		"{{.Reason}}", Literal(reason), "{{.Detail}}", Literal(detail), "{{.Hint}}", Literal(hint))
}

// FenceEventFunction gives the function of a fence's event trigger. subscription is empty on the publisher.
func FenceEventFunction(stem ir.Name, rule ir.FenceRule, subscription ir.Name) Function {
	schemas := join(rule.Schemas, func(schema ir.Name) string { return Literal(string(schema)) })
	function := fenceFunction(stem+WatchSuffix, "event_trigger", "watch.sql", rule,
		"{{.Stem}}", string(stem), "{{.Subscription}}", Literal(string(subscription)),
		"{{.AllTables}}", strconv.FormatBool(rule.AllTables), "{{.Schemas}}", "ARRAY["+schemas+"]::name[]",
		"{{.Schema}}", string(ir.OwnSchema), "{{.Fencing}}", fencingSetting, "{{.CoversEveryWrite}}", CoversEveryWrite,
		"{{.CreateTrigger}}", createTrigger(stem, "%1$I", "%2$s"), "{{.EnableTrigger}}", enableTrigger("%1$I", "%2$s"))
	// lock_timeout is below the default deadlock_timeout, so the trigger gives up before the server cancels a transaction.
	function.Settings = append(function.Settings, "lock_timeout=500", "jit=off")
	return function
}

// FenceEventTrigger gives a fence's event trigger.
func FenceEventTrigger(stem ir.Name) EventTrigger {
	tags := []string{"CREATE TABLE", "CREATE TABLE AS", "SELECT INTO", "CREATE SCHEMA", "ALTER TABLE", "ALTER SUBSCRIPTION", "CREATE TRIGGER"}
	return EventTrigger{Name: stem, Event: "ddl_command_end", Function: stem + WatchSuffix, Tags: tags}
}

func createTrigger(stem ir.Name, trigger, table string) string {
	return fmt.Sprintf("CREATE OR REPLACE TRIGGER %s BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON %s FOR EACH STATEMENT EXECUTE FUNCTION %s.%s()",
		trigger, table, ir.OwnSchema, stem)
}

// enableTrigger has a trigger fire whatever session_replication_role is.
func enableTrigger(trigger, table string) string {
	return fmt.Sprintf("ALTER TABLE ONLY %s ENABLE ALWAYS TRIGGER %s", table, trigger)
}

// fenceTable gives the transaction for one table. It replaces a trigger in place, so that the table is never without one.
func fenceTable(step diff.FenceTables, table ir.TableName) []Statement {
	locking := func(sql string) Statement { return Statement{SQL: sql, Tables: []ir.TableName{table}, Exclusive: true} }
	existing := step.Existing[table]
	if step.Remove {
		var statements []Statement
		for _, trigger := range existing {
			statements = append(statements, locking(fmt.Sprintf("DROP TRIGGER IF EXISTS %s ON %s", Ident(trigger), Table(table))))
		}
		return statements
	}
	trigger := Ident(step.Trigger)
	if len(existing) > 0 {
		trigger = Ident(existing[0])
	}
	return []Statement{
		{SQL: "SET LOCAL " + fencingSetting + " TO on"},
		locking(createTrigger(step.Fence, trigger, Table(table))),
		locking(enableTrigger(trigger, Table(table))),
	}
}

// LiftFence drops the fence that a destroy has left on a former primary. It gives up on a busy table, whose readers would queue behind it.
func LiftFence(stem ir.Name) string {
	return fmt.Sprintf(`-- If this gives up on a busy table, run it again.
DO $$ BEGIN
  SET LOCAL lock_timeout TO '200ms';
  DROP FUNCTION IF EXISTS %[1]s.%[2]s%[3]s(), %[1]s.%[2]s() CASCADE;
END $$;`, ir.OwnSchema, stem, WatchSuffix)
}

// fenceSQL gives the statements of a fence's step, and nil for any other step.
func fenceSQL(step diff.Step) []Statement {
	switch s := step.(type) {
	case diff.ShareOwnSchema:
		return plain("CREATE SCHEMA IF NOT EXISTS " + string(ir.OwnSchema))
	case diff.SetGate:
		return plain(setGate(s)...)
	case diff.DropGate:
		return plain(dropGate(s)...)
	case diff.SetEventTrigger:
		statements := []string{
			"DROP EVENT TRIGGER IF EXISTS " + string(s.Fence),
			createFunction(FenceEventFunction(s.Fence, s.Rule, s.Subscription)),
			// Whoever creates a table must be able to put the trigger on it.
			fmt.Sprintf("GRANT USAGE ON SCHEMA %s TO PUBLIC", ir.OwnSchema),
			fmt.Sprintf("GRANT EXECUTE ON FUNCTION %s.%s() TO PUBLIC", ir.OwnSchema, s.Fence),
		}
		return plain(append(statements, createEventTrigger(FenceEventTrigger(s.Fence))...)...)
	case diff.DropEventTrigger:
		return plain("DROP EVENT TRIGGER IF EXISTS "+string(s.Fence), fmt.Sprintf("DROP FUNCTION IF EXISTS %s.%s%s()", ir.OwnSchema, s.Fence, WatchSuffix))
	case diff.FenceTables:
		var statements []Statement
		for _, table := range s.Tables {
			statements = append(statements, fenceTable(s, table)...)
		}
		return statements
	case diff.PauseWrites:
		return fenceSQL(s.Gate)
	case diff.CloseForGood:
		return fenceSQL(s.Gate)
	case diff.OpenAlone:
		return fenceSQL(s.Open)
	case diff.TakeOver:
		return append(fenceSQL(s.Open), Statements(s.Alongside())...)
	}
	return nil
}

func plain(texts ...string) []Statement {
	statements := make([]Statement, len(texts))
	for i, text := range texts {
		statements[i] = Statement{SQL: text}
	}
	return statements
}
