package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/sqlscan"
)

// A probe sees only built-in objects, since planning would run the user's functions. The DDL also sees the trusted
// schemas of the role's search_path, and refuses what is not built in. So where a filter may mean one of the user's
// objects, the server parses it once more, as the DDL will.

var builtInSchemas = ir.NewNames("pg_catalog", "information_schema")

// outsideObjects gives those that a probe would find although they are not built in. Even to parse such a filter can run
// their code, as a domain's constraint on the elements of an array.
func outsideObjects(filter ir.Expression) []sqlscan.QualifiedObject {
	return slices.DeleteFunc(sqlscan.QualifiedObjects(filter), func(o sqlscan.QualifiedObject) bool { return builtInSchemas.Has(o.Schema) })
}

// judgeByName gives the verdict on a filter that is not sent.
func (p *FilterProbe) judgeByName(objects []ir.UserObject) {
	for _, named := range p.outside {
		at := slices.IndexFunc(objects, func(o ir.UserObject) bool {
			return o.Kind == named.Kind && o.Schema == named.Schema && o.Name == named.Name
		})
		if at < 0 {
			message := fmt.Sprintf("%s %s.%s does not exist", named.Kind, named.Schema, named.Name)
			p.Verdict.Error = &ir.ServerError{State: pgerrcode.UndefinedObject, Message: message}
		} else if !slices.Contains(p.Verdict.UserObjects, objects[at]) {
			p.Verdict.UserObjects = append(p.Verdict.UserObjects, objects[at])
		}
	}
}

const userObjectsQuery = `
SELECT o.kind, o.used, COALESCE((SELECT nspname FROM pg_namespace WHERE oid = o.schema), ''), o.name, (pg_identify_object(o.class, o.oid, 0)).identity,
  COALESCE((SELECT extname FROM pg_depend JOIN pg_extension e ON e.oid = refobjid WHERE classid = o.class AND objid = o.oid AND deptype = 'e'), ''),
  o.arguments IS NOT NULL AND ` + pg.FirstUserOID + ` > ALL (o.arguments)
FROM (
  SELECT 'cast', tableoid, oid, castfunc, 0::oid, ''::name, ARRAY[castsource, casttarget] FROM pg_cast WHERE oid >= ` + pg.FirstUserOID + ` AND castfunc >= ` + pg.FirstUserOID + `
  UNION ALL SELECT 'operator', tableoid, oid, oid, oprnamespace, oprname, ARRAY[oprleft, oprright] FROM pg_operator WHERE oid >= ` + pg.FirstUserOID + `
  UNION ALL SELECT 'function', tableoid, oid, oid, pronamespace, proname, proargtypes::oid[] FROM pg_proc WHERE proname = ANY ($1::name[])
  UNION ALL SELECT 'type', tableoid, oid, oid, typnamespace, typname, NULL FROM pg_type WHERE typname = ANY ($1::name[])
  UNION ALL SELECT 'collation', tableoid, oid, oid, collnamespace, collname, NULL FROM pg_collation WHERE collname = ANY ($1::name[])
  UNION ALL SELECT 'text search configuration', tableoid, oid, oid, cfgnamespace, cfgname, NULL FROM pg_ts_config
  UNION ALL SELECT 'text search dictionary', tableoid, oid, oid, dictnamespace, dictname, NULL FROM pg_ts_dict
) o(kind, class, oid, used, schema, name, arguments)
WHERE o.oid >= ` + pg.FirstUserOID + ` ORDER BY o.oid`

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
	var further []ir.Name
	for _, o := range p.suspects {
		if p.Verdict.Error == nil {
			break
		}
		// To read a value of a user's type can run a domain's constraint, and the name tells enough.
		if o.Kind == ir.TypeObject {
			return nil
		}
		// What is missing is looked for off the search_path too, lest the user qualify it only to be refused again.
		further = append(further, o.Schema)
	}
	return []pg.Statement{pg.ParseTree(p.sql.Unplanned(), ir.NewNames(further...), p.chosen)}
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
