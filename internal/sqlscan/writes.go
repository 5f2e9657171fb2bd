package sqlscan

import (
	"slices"

	"terraform-provider-postgresql/internal/ir"
)

// writingWords holds the words that a statement which changes rows cannot do without, and those that run other code.
var writingWords = []string{"insert", "update", "delete", "merge", "truncate", "copy", "create", "alter", "drop", "refresh", "execute", "call", "do"}

// BodyWrites reports whether the body of a SQL or PL/pgSQL function may itself change rows. If not, it gives every name
// that the body may call.
func BodyWrites(body string) (mayWrite bool, calls []ir.Name) {
	tokens, err := scan(parameter().ReplaceAllString(body, " parameter"))
	if err != nil {
		return true, nil
	}
	for i, token := range tokens {
		if slices.ContainsFunc(writingWords, token.Is) {
			return true, nil
		}
		if token.Name() != "" && tokens.At(i+1).Is("(") {
			calls = append(calls, token.Name())
		}
	}
	return false, calls
}
