package connect

import (
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

var (
	// pemMarker matches only the BEGIN and END lines. Matching the text between them would take about 50 ms for a bundle of roots.
	pemMarker = ir.LazyRegexp(`-----(?:BEGIN|END) [A-Z0-9 ]+-----`)
	// pemHeader matches the headers of a key that has the legacy PEM encryption.
	pemHeader       = ir.LazyRegexp(`(?:Proc-Type|DEK-Info): \S+`)
	escapedLineEnds = strings.NewReplacer(`\r`, " ", `\n`, " ")
)

// cleanPEM gives the blocks of PEM text as encoding/pem wants them. Editors, heredocs and web forms add a byte-order
// mark or indentation, and turn line ends into spaces or escapes. Text without a block is returned as it is.
func cleanPEM(text string) string {
	var lines []string
	markers := pemMarker().FindAllStringIndex(text, -1)
	for i := 1; i < len(markers); i++ {
		first, second := markers[i-1], markers[i]
		begin, body, end := text[first[0]:first[1]], text[first[1]:second[0]], text[second[0]:second[1]]
		if strings.HasPrefix(begin, "-----BEGIN") && strings.HasPrefix(end, "-----END") {
			lines = append(lines, begin)
			lines = append(lines, bodyLines(body)...)
			lines = append(lines, end)
		}
	}
	if lines == nil {
		return text
	}
	return strings.Join(lines, "\n") + "\n"
}

func bodyLines(body string) []string {
	body = escapedLineEnds.Replace(body)
	if !strings.Contains(body, ":") {
		return strings.Fields(body)
	}
	headers := pemHeader().FindAllString(body, -1)
	encoded := strings.Fields(pemHeader().ReplaceAllString(body, ""))
	return slices.Concat(headers, []string{""}, encoded)
}
