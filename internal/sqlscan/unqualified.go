package sqlscan

import (
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

const operatorCharacters = "+-*/<>=~!@#%^&|`?"

// operatorsOfKeyword holds the operators that the server looks up for each piece of syntax.
var operatorsOfKeyword = map[string][]ir.Name{
	"in": {"=", "<>"}, "case": {"="}, "nullif": {"="}, "distinct": {"="}, "between": {"<", "<=", ">", ">="},
	"like": {"~~", "!~~"}, "ilike": {"~~*", "!~~*"}, "similar": {"~", "!~"},
}

// Names gives every identifier of an expression, whatever it stands for.
func Names(e ir.Expression) ir.Names {
	var names []ir.Name
	for _, token := range Scan(e) {
		if name := token.Name(); name != "" {
			names = append(names, name)
		}
	}
	return ir.NewNames(names...)
}

// UnqualifiedCalls names the functions and operators that the server looks up by the search_path.
func UnqualifiedCalls(e ir.Expression) ir.Names {
	var names []ir.Name
	tokens := Scan(e)
	for i := 0; i < len(tokens); i++ {
		token, isQualified := tokens[i], tokens.At(i-1).Is(".")
		name := token.Name()
		if token.isOfOperator() {
			for tokens.At(i+1).isOfOperator() && tokens[i+1].Start == tokens[i].End {
				i++
			}
			name = operatorName(string(e[token.Start:tokens[i].End]))
		}
		isSearchedCase := token.Is("case") && tokens.At(i+1).Is("when")
		if token.Kind == Word && !isSearchedCase {
			names = append(names, operatorsOfKeyword[string(name)]...)
		}
		if !isQualified && (token.isOfOperator() || name != "" && tokens.At(i+1).Is("(")) {
			names = append(names, name)
		}
	}
	return ir.NewNames(names...)
}

func (t Token) isOfOperator() bool {
	return t.Kind == Symbol && strings.Trim(t.Text, operatorCharacters) == ""
}

func operatorName(text string) ir.Name {
	if text == "!=" {
		return "<>"
	}
	return ir.Name(text)
}
