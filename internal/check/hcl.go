package check

import (
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

var hclEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\t", `\t`, "${", "$${", "%{", "%%{")

// HCL quotes text as a string in a configuration.
func HCL[S ~string](text S) string {
	return `"` + ir.EscapeUnprintable(hclEscaper.Replace(string(text)), `\u%04X`) + `"`
}

// HCLList writes the items as a list of strings in a configuration.
func HCLList[S ~string](items []S) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = HCL(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
