package sqlscan

import (
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// SplitNameList reads names separated by commas as the server does, folding those without quotes. It returns nil for
// text that is no such list.
func SplitNameList(text string) ir.Names {
	var names []ir.Name
	for more := true; more; {
		token := Token{Kind: Word}
		text = strings.TrimLeft(text, ir.Spaces)
		end := strings.IndexAny(text+",", ","+ir.Spaces)
		if strings.HasPrefix(text, `"`) {
			token.Kind, end = QuotedName, ir.ClosingQuote(text, '"', false)
		}
		if end <= 0 {
			return nil
		}
		token.Text = text[:end]
		names = append(names, token.Name())
		text, more = strings.CutPrefix(strings.TrimLeft(text[end:], ir.Spaces), ",")
		if !more && text != "" {
			return nil
		}
	}
	return ir.NewNames(names...)
}
