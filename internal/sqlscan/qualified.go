package sqlscan

import (
	"slices"

	"terraform-provider-postgresql/internal/ir"
)

// QualifiedObject is a function, a type, an operator or a collation that an expression names with its schema.
type QualifiedObject struct {
	Kind         ir.ObjectKind
	Schema, Name ir.Name
}

// QualifiedObjects returns the objects that an expression names with their schemas. A name in the form U&"..." keeps its
// escapes as they are written.
func QualifiedObjects(e ir.Expression) []QualifiedObject {
	var objects []QualifiedObject
	tokens := joinEscapedNames(Scan(e))
	for dot, token := range tokens {
		schema := tokens.At(dot - 1).Name()
		if !token.Is(".") || schema == "" || tokens.At(dot+2).Is(".") {
			continue
		}
		first := dot - 1
		for tokens.At(first - 1).Is(".") {
			first -= 2
		}
		object := QualifiedObject{Schema: schema, Name: tokens.At(dot + 1).Name()}
		before, after := tokens.At(first-1), tokens.At(dot+2)
		switch {
		case before.Is("(") && tokens.At(first-2).Is("operator"):
			object.Kind = ir.OperatorObject
			for _, symbol := range tokens[dot+1 : tokens.Closing(first-1)] {
				object.Name += ir.Name(symbol.Text)
			}
		case before.Is("collate"):
			object.Kind = ir.CollationObject
		case slices.ContainsFunc(beforeType, before.Is) || startsString(tokens, dot+2):
			object.Kind = ir.TypeObject
		case after.Is("("):
			object.Kind = ir.FunctionObject
		default:
			continue // It is a column, or a field of one.
		}
		objects = append(objects, object)
	}
	return objects
}

var beforeType = []string{"::", "as", "returning", "setof"}

// startsString reports whether a literal starts at token i, with or without the prefix U&.
func startsString(tokens Tokens, i int) bool {
	return tokens.At(i).Kind == Literal || tokens.At(i).Is("u") && tokens.At(i+1).Is("&") && tokens.At(i+2).Kind == Literal
}

// joinEscapedNames leaves only the quoted part of each U&"..." UESCAPE '...'.
func joinEscapedNames(tokens Tokens) Tokens {
	var joined Tokens
	for i := 0; i < len(tokens); i++ {
		prefix, sign, name := tokens[i], tokens.At(i+1), tokens.At(i+2)
		if !prefix.Is("u") || !sign.Is("&") || name.Kind != QuotedName || prefix.End != sign.Start || sign.End != name.Start {
			joined = append(joined, prefix)
			continue
		}
		i += 2
		if tokens.At(i + 1).Is("uescape") {
			// Any character may then be the escape, so the name need not be what it looks like.
			name.Text = `"` + prefix.Text + sign.Text + name.Text[1:]
			i += 2
		}
		joined = append(joined, name)
	}
	return joined
}
