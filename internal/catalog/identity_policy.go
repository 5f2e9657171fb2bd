package catalog

import (
	"fmt"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/sqlgen"
)

// ReadHasPolicyTrigger reads whether any policy has on_ddl in the database.
func ReadHasPolicyTrigger(into *bool) pg.Statement {
	return pg.Query("SELECT EXISTS (SELECT FROM pg_event_trigger WHERE evtname ^@ $1)", func(row struct{ Exists bool }) error {
		*into = row.Exists
		return nil
	}, pg.Text(ir.PolicyPrefix))
}

// isTrusted tests whether a role could install an event trigger of its own.
func isTrusted(role string) string {
	return `((SELECT rolsuper FROM pg_roles WHERE oid = ` + role + `) OR EXISTS (SELECT FROM pg_roles a
    WHERE a.rolname = ANY ($2::text[] || current_setting('supautils.privileged_role', true)) AND pg_has_role(` + role + `, a.oid, 'MEMBER')))`
}

var policyTriggerQuery = `
SELECT COALESCE(pg_get_userbyid(n.nspowner), ''), ` + isTrusted("n.nspowner") + ` IS TRUE,
  EXISTS (SELECT FROM aclexplode(n.nspacl) WHERE privilege_type = 'CREATE' AND grantee <> n.nspowner),
  COALESCE(has_schema_privilege('public', n.oid, 'USAGE'), false),
  EXISTS (SELECT FROM pg_depend WHERE refclassid = 'pg_namespace'::regclass AND refobjid = n.oid AND deptype = 'n'
    AND NOT (pg_identify_object_as_address(classid, objid, 0)).object_names[2] ^@ $1),
  (SELECT json_agg(json_build_object('Name', evtname, 'Event', evtevent, 'Tags', evttags, 'Always', evtenabled = 'A',
      'Function', (SELECT proname FROM pg_proc WHERE oid = evtfoid AND pronamespace = n.oid)))
    FROM pg_event_trigger WHERE evtname ^@ $1),
  (SELECT json_agg(json_build_object('Name', proname, 'Arguments', pg_get_function_arguments(p.oid), 'Result', pg_get_function_result(p.oid),
      'Settings', proconfig, 'Definer', prosecdef, 'Source', prosrc, 'Signature', p.oid::regprocedure::text,
      'Plain', provolatile = 'v' AND NOT proisstrict AND ` + isTrusted("proowner") + `))
    FROM pg_depend d JOIN pg_proc p ON p.oid = d.objid
    WHERE d.classid = 'pg_proc'::regclass AND d.refclassid = 'pg_namespace'::regclass AND d.refobjid = n.oid AND proname ^@ $1),
  (SELECT relkind = 'r' AND relpersistence = 'u' AND relhasindex AND NOT (relhastriggers OR relhasrules OR relhassubclass OR relrowsecurity OR relchecks > 0)
      AND ` + isTrusted("relowner") + ` AND has_table_privilege('public', c.oid, 'SELECT')
      AND NOT EXISTS (SELECT FROM aclexplode(relacl) WHERE privilege_type <> 'SELECT' AND grantee <> relowner)
      AND (SELECT count(*) FROM pg_index WHERE indrelid = c.oid) = 1
      AND ARRAY(SELECT attname || ' ' || atttypid::regtype FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 ORDER BY attnum)
        = ARRAY['relation regclass', 'identity "char"']
    FROM pg_class c WHERE relname = $1::name AND relnamespace = n.oid),
  pg_is_in_recovery()
FROM (SELECT) one LEFT JOIN pg_namespace n ON n.nspname = '` + string(ir.OwnSchema) + `'`

type policyTriggerRow struct {
	SchemaOwner                                       ir.Name
	SchemaTrusted, OthersCreate, AllUse, SchemaShared bool
	EventTriggers                                     []eventTriggerRow
	Functions                                         []functionRow
	// MarksIntact is nil without the table.
	MarksIntact *bool
	Standby     bool
}

type eventTriggerRow struct {
	sqlgen.EventTrigger
	Always bool
}

type functionRow struct {
	sqlgen.Function
	Signature string
	Plain     bool
}

// ReadPolicyTrigger reads the objects of a policy's on_ddl, and compares them with those that the provider installs.
func ReadPolicyTrigger(policy ir.Name, into *ir.PolicyTrigger) pg.Statement {
	return pg.Query(policyTriggerQuery, func(row policyTriggerRow) error {
		*into = row.trigger(policy)
		return nil
	}, pg.Text(ir.PolicyStem(policy)), pg.Array(adminRoles))
}

func (row policyTriggerRow) trigger(policy ir.Name) ir.PolicyTrigger {
	marksIntact := row.MarksIntact != nil && *row.MarksIntact
	trigger := ir.PolicyTrigger{
		Policy: row.policy(policy), HasMarks: row.MarksIntact != nil, MarksReadable: marksIntact && row.AllUse && !row.Standby,
		SchemaOwner: row.SchemaOwner, SchemaTrusted: row.SchemaTrusted, SchemaShared: row.SchemaShared,
	}
	for _, live := range row.EventTriggers {
		trigger.EventTriggers = ir.NewNames(append(trigger.EventTriggers, live.Name)...)
	}
	for _, live := range row.Functions {
		trigger.Functions = append(trigger.Functions, live.Signature)
	}
	slices.Sort(trigger.Functions)
	if !trigger.Exists() {
		return trigger
	}

	trigger.Flaws = slices.Concat(row.eventTriggerFlaws(policy), row.functionFlaws(policy, trigger.Policy))
	if !marksIntact {
		trigger.Flaws = append(trigger.Flaws, "table "+sqlgen.MarksTable(policy))
	}
	if !row.SchemaTrusted || row.OthersCreate || !row.AllUse {
		trigger.Flaws = append(trigger.Flaws, "schema "+string(ir.OwnSchema))
	}
	slices.Sort(trigger.Flaws)
	trigger.Flaws = slices.Compact(trigger.Flaws)
	return trigger
}

func (row policyTriggerRow) policy(name ir.Name) *ir.IdentityPolicy {
	for _, function := range row.Functions {
		firstLine, _, _ := strings.Cut(function.Source, "\n")
		policy, err := ir.ParseRule(name, strings.TrimPrefix(firstLine, sqlgen.RulePrefix))
		if err == nil && function.Name == ir.PolicyStem(name)+sqlgen.RuleFunction {
			return policy
		}
	}
	return nil
}

func (row policyTriggerRow) eventTriggerFlaws(policy ir.Name) []string {
	var flaws []string
	missing, extra := unpaired(sqlgen.PolicyEventTriggers(policy), row.EventTriggers, sameEventTrigger)
	for _, wanted := range missing {
		flaws = append(flaws, "event trigger "+string(wanted.Name))
	}
	for _, live := range extra {
		flaws = append(flaws, "event trigger "+string(live.Name))
	}
	return flaws
}

func (row policyTriggerRow) functionFlaws(name ir.Name, policy *ir.IdentityPolicy) []string {
	flaw := func(function ir.Name) string { return fmt.Sprintf("function %s.%s", ir.OwnSchema, function) }
	if policy == nil {
		return []string{flaw(ir.PolicyStem(name) + sqlgen.RuleFunction)}
	}
	same := func(wanted sqlgen.Function, live functionRow) bool {
		return sameFunction(wanted, live.Function) && live.Plain
	}
	var flaws []string
	missing, extra := unpaired(sqlgen.PolicyFunctions(policy), row.Functions, same)
	for _, wanted := range missing {
		flaws = append(flaws, flaw(wanted.Name))
	}
	for _, live := range extra {
		flaws = append(flaws, flaw(live.Name))
	}
	return flaws
}

// unpaired gives those of each side that have no like on the other.
func unpaired[Wanted, Live any](wanted []Wanted, live []Live, same func(Wanted, Live) bool) (missing []Wanted, extra []Live) {
	extra = slices.Clone(live)
	for _, one := range wanted {
		if i := slices.IndexFunc(extra, func(other Live) bool { return same(one, other) }); i >= 0 {
			extra = slices.Delete(extra, i, i+1)
		} else {
			missing = append(missing, one)
		}
	}
	return missing, extra
}

// ReadMarks reads those of a policy's marks that still hold.
func ReadMarks(policy ir.Name, into ir.Marks) pg.Statement {
	type row struct {
		ir.TableName
		Identity string
	}
	return pg.Query(`
SELECT (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace), c.relname, c.relreplident::text
FROM `+sqlgen.MarksTable(policy)+` m, LATERAL (SELECT * FROM pg_class WHERE oid = m.relation OFFSET 0) c WHERE c.relreplident = m.identity`, func(r row) error {
		into[r.TableName] = identityModes[r.Identity]
		return nil
	})
}

// ReadCannotSilence reads whether the database has event triggers that a policy's must keep from firing, and the role may
// not. Managed services allow the setting in ways of their own, so only trying it tells.
func ReadCannotSilence(into *bool) []pg.Statement {
	var hasOthers bool
	try := pg.Statement{SQL: "SET LOCAL session_replication_role TO DEFAULT", Refused: func(*pg.Error) { *into = hasOthers }}
	return []pg.Statement{pg.Query("SELECT EXISTS (SELECT FROM pg_event_trigger WHERE evtenabled = 'O')", func(row struct{ Exists bool }) error {
		hasOthers = row.Exists
		return nil
	}), try}
}
