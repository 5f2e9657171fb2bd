package check

import (
	"fmt"
	"strings"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// startsAsSQL tells SQL from the HCL, settings and commands of other remedies, none of which starts with a capital.
var startsAsSQL = ir.LazyRegexp(`^(?:[A-Z]|--|')`)

// printableCode escapes the unprintable characters in a remedy's code. SQL keeps its meaning. In any other code, HCL and
// ShellWord have escaped the names already.
func printableCode(code string) string {
	if startsAsSQL().MatchString(code) {
		return sqlgen.Printable(code)
	}
	return ir.PrintableLines(code)
}

// ShellWord quotes text as one argument of a command.
func ShellWord(text string) string {
	if !strings.ContainsFunc(text, ir.IsUnprintable) {
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	var escaped strings.Builder
	for _, letter := range text {
		if !ir.IsUnprintable(letter) && letter != '\\' && letter != '\'' {
			escaped.WriteRune(letter)
			continue
		}
		for _, b := range []byte(string(letter)) {
			fmt.Fprintf(&escaped, `\%03o`, b)
		}
	}
	return "$'" + escaped.String() + "'"
}
