package pg

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// ParseTree makes the server parse a query with a row filter under the search_path of DDL, followed by those of
// extraSchemas that are trusted. It records the OIDs of the operators, functions, types and collations that the server
// chose, or none if the query is invalid. Only debug_print_parse shows them without running DDL, and it writes to the
// server's log too.
func ParseTree(query string, extraSchemas ir.Names, into map[uint32]bool) Statement {
	return Statement{
		SQL: query, HoldsFilter: true, Refused: func(*Error) {},
		before: slices.Concat(useTrustedPath(extraSchemas), []Statement{
			{SQL: "SET LOCAL client_min_messages = log"}, {SQL: "SET LOCAL debug_pretty_print = off"}, {SQL: "SET LOCAL debug_print_parse = on"},
		}),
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
