package catalog

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/sqlgen"
	"terraform-provider-postgresql/internal/sqlscan"
)

// A probe sees only built-in objects, since planning would run the user's functions. The DDL sees the role's
// search_path, and refuses what is not built in. So where a filter may mean one of the user's objects, the server
// parses it once more, as the DDL will.

const userObjectsQuery = `
SELECT o.kind, o.used, COALESCE((SELECT nspname FROM pg_namespace WHERE oid = o.schema), ''), o.name, (pg_identify_object(o.class, o.oid, 0)).identity,
  COALESCE((SELECT extname FROM pg_depend JOIN pg_extension e ON e.oid = refobjid WHERE classid = o.class AND objid = o.oid AND deptype = 'e'), ''),
  o.arguments IS NOT NULL AND ` + firstUserOID + ` > ALL (o.arguments)
FROM (
  SELECT 'cast', tableoid, oid, castfunc, 0::oid, ''::name, ARRAY[castsource, casttarget] FROM pg_cast WHERE oid >= ` + firstUserOID + ` AND castfunc >= ` + firstUserOID + `
  UNION ALL SELECT 'operator', tableoid, oid, oid, oprnamespace, oprname, ARRAY[oprleft, oprright] FROM pg_operator WHERE oid >= ` + firstUserOID + `
  UNION ALL SELECT 'function', tableoid, oid, oid, pronamespace, proname, proargtypes::oid[] FROM pg_proc WHERE proname = ANY ($1::name[])
  UNION ALL SELECT 'type', tableoid, oid, oid, typnamespace, typname, NULL FROM pg_type WHERE typname = ANY ($1::name[])
  UNION ALL SELECT 'collation', tableoid, oid, oid, collnamespace, collname, NULL FROM pg_collation WHERE collname = ANY ($1::name[])
  UNION ALL SELECT 'text search configuration', tableoid, oid, oid, cfgnamespace, cfgname, NULL FROM pg_ts_config
  UNION ALL SELECT 'text search dictionary', tableoid, oid, oid, dictnamespace, dictname, NULL FROM pg_ts_dict
) o(kind, class, oid, used, schema, name, arguments)
WHERE o.oid >= ` + firstUserOID + ` ORDER BY o.oid`

// readUserObjects reads those that the filters may mean.
func readUserObjects(probes []*FilterProbe, into *[]ir.UserObject) pg.Statement {
	var names []ir.Name
	for _, p := range probes {
		names = append(names, objectNames(p.Filter)...)
	}
	return pg.Query(userObjectsQuery, func(object ir.UserObject) error {
		*into = append(*into, object)
		return nil
	}, pg.Array(ir.NewNames(names...)))
}

// objectNames gives the names that stand where a function, a type or a collation may.
func objectNames(filter ir.Expression) ir.Names {
	var names []ir.Name
	tokens := sqlscan.Scan(filter)
	for i, token := range tokens {
		first := i
		for tokens.At(first - 1).Is(".") {
			first -= 2
		}
		before, after := tokens.At(first-1), tokens.At(i+1)
		if token.Name() != "" && (before.Is("::") || before.Is("as") || before.Is("collate") || after.Is("(") || after.Kind == sqlscan.Literal) {
			names = append(names, token.Name())
		}
	}
	return ir.NewNames(names...)
}

// impliedOperators are those that IN, BETWEEN, LIKE, != and the like stand for.
var impliedOperators = ir.NewNames("=", "<>", "<", "<=", ">", ">=", "~", "!~", "~~", "!~~", "~~*", "!~~*")

// findSuspects gives the objects that could account for the probe's error or, without one, displace a built-in object.
func (p *FilterProbe) findSuspects(objects []ir.UserObject) []ir.UserObject {
	names, failed := objectNames(p.Filter), p.Verdict.Error != nil
	return slices.DeleteFunc(slices.Clone(objects), func(o ir.UserObject) bool {
		mayBeChosen := failed || o.TakesBuiltIns
		switch o.Kind {
		case ir.CastObject:
			return !mayBeChosen
		case ir.OperatorObject:
			return !mayBeChosen || !impliedOperators.Has(o.Name) && !strings.Contains(string(p.Filter), string(o.Name))
		case ir.FunctionObject:
			return !mayBeChosen || !names.Has(o.Name)
		case ir.TypeObject, ir.CollationObject:
			return !names.Has(o.Name)
		case ir.SearchConfigObject, ir.DictionaryObject:
		}
		return !p.missed(o)
	})
}

// missed reports whether the probe failed for want of something of the object's kind and bare name. It knows only the
// server's English, and other languages leave the server's own message standing.
func (p *FilterProbe) missed(o ir.UserObject) bool {
	refusal := p.Verdict.Error
	if refusal == nil || refusal.State != pgerrcode.UndefinedObject {
		return false
	}
	if quoted := `"` + string(o.Name); !strings.Contains(refusal.Message, quoted+`"`) && !strings.Contains(refusal.Message, quoted+`[]"`) {
		return false
	}
	return strings.HasPrefix(refusal.Message, string(o.Kind))
}

// askWhichObjects asks nothing about a filter that has no suspects.
func (p *FilterProbe) askWhichObjects(objects []ir.UserObject) []pg.Statement {
	p.suspects, p.chosen = p.findSuspects(objects), map[uint32]bool{}
	if len(p.suspects) == 0 || len(p.Verdict.Refused) > 0 {
		return nil
	}
	// What is missing is looked for off the search_path too, lest the user qualify it only to be refused again.
	var further []string
	for _, o := range p.suspects {
		if schema := sqlgen.Ident(o.Schema); p.Verdict.Error != nil && o.Schema != "" && !slices.Contains(further, schema) {
			further = append(further, schema)
		}
	}
	return []pg.Statement{pg.ParseTree(p.sql.Unplanned(), further, p.chosen)}
}

// usedObjects goes by name where the server's answer cannot show an object: one that is named in a string, an array
// of a type, or any in a filter that has a further fault.
func (p *FilterProbe) usedObjects() []ir.UserObject {
	used := slices.DeleteFunc(slices.Clone(p.suspects), func(o ir.UserObject) bool { return !p.chosen[o.OID] })
	if len(used) > 0 {
		return used
	}
	return slices.DeleteFunc(p.suspects, func(o ir.UserObject) bool { return !p.missed(o) })
}
