package publishing

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
	"terraform-provider-postgresql/internal/sqlscan"
)

// usesUserObject gives the problem and the remedy for a filter that depends on objects that are not built in.
func usesUserObject(verdict ir.FilterVerdict) (string, check.Fix) {
	var barred []string
	for _, object := range verdict.UserObjects {
		if object.IsSearchObject() {
			continue
		}
		phrase := fmt.Sprintf("the %s %s", object.Kind, object.Identity)
		if object.Extension != "" {
			phrase += " of extension " + string(object.Extension)
		}
		barred = append(barred, phrase)
	}
	if len(barred) == 0 {
		object := verdict.UserObjects[0]
		return fmt.Sprintf("names the %s %s without its schema", object.Kind, object.Identity),
			check.Fix{Text: "A row filter cannot use the search_path to find it. Write it so:", Code: sqlgen.Literal(object.Identity)}
	}

	remedy := "Use built-in ones only, or keep the answer in a column of the table."
	if verdict.Error == nil {
		remedy += " Where the server prefers yours to its own, name its own, as in pg_catalog.lower(a) or a OPERATOR(pg_catalog.=) b."
	}
	return fmt.Sprintf("uses %s, and a row filter cannot use what is not built in", strings.Join(barred, " and ")), check.Fix{Text: remedy}
}

// namesNothing reports whether the server says that an object or a schema of the filter does not exist.
func namesNothing(verdict ir.FilterVerdict) bool {
	states := []string{pgerrcode.UndefinedObject, pgerrcode.UndefinedFunction, pgerrcode.InvalidSchemaName}
	return verdict.Error != nil && slices.Contains(states, verdict.Error.State)
}

// cutName finds a name in the filter that the server has cut down to that of a column that it reads.
func (f filterText) cutName(read ir.Names) (written string, column ir.Name) {
	for i, token := range f.tokens {
		written = token.Spelling()
		isColumn := slices.ContainsFunc(read, func(name ir.Name) bool { return strings.EqualFold(string(name), written) })
		if isColumn || f.tokens.At(i+1).Is(".") || f.tokens.At(i+1).Is("(") {
			continue
		}
		for _, name := range read {
			if token.MayBeCutTo(name) && !slices.ContainsFunc(f.tokens, func(t sqlscan.Token) bool { return t.Spelling() == string(name) }) {
				return written, name
			}
		}
	}
	return "", ""
}
