package pg

import (
	"regexp"
	"strconv"
	"strings"
)

// ParseTree has the server parse a query under the role's own search_path, as it parses DDL, with further quoted
// schemas behind that. It gives the OIDs of the operators, functions, types and collations that the server chose, or
// none if it refuses the query. Only debug_print_parse shows those without DDL, and it writes to the server's log too.
func ParseTree(query string, further []string, into map[uint32]bool) Statement {
	path := Text(strings.Join(append([]string{""}, further...), ", "))
	return Statement{
		SQL: `SET LOCAL search_path TO DEFAULT;
SELECT pg_catalog.set_config('search_path', pg_catalog.textcat(pg_catalog.current_setting('search_path'), ` + path.literal() + `), true);
SET LOCAL client_min_messages = log; SET LOCAL debug_pretty_print = off; SET LOCAL debug_print_parse = on;
` + query,
		Refused: func(*Error) {},
		notice: func(tree string) {
			for _, match := range objectFields.FindAllStringSubmatch(tree, -1) {
				for digits := range strings.FieldsSeq(match[1]) {
					oid, _ := strconv.ParseUint(digits, 10, 32) // The server prints an OID there.
					into[uint32(oid)] = true
				}
			}
		},
	}
}

var objectFields = regexp.MustCompile(`:(?:opno|opnos\s+\(o|funcid|consttype|resulttype|array_typeid|row_typeid|collation|collOid)((?:\s+\d+)+)`)
