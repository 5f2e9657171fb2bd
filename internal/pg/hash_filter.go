package pg

import (
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
)

// hashFunction is immutable and built in, so a row filter may call it. It evaluates the partition key of whichever table it is given.
const hashFunction = "satisfies_hash_partition"

var noUntrustedKey = `NOT EXISTS (SELECT FROM pg_partitioned_table JOIN pg_class keyed ON keyed.oid = partrelid
  WHERE partexprs IS NOT NULL AND NOT ` + trusted("keyed.relowner", loginRole) + `)`

// filterTree selects the parse tree of the row filter from pg_publication_rel. It also works on PostgreSQL 14, which lacks
// the column.
const filterTree = "to_jsonb(pg_publication_rel) ->> 'prqual'"

var errHashFilter = errors.New("a row filter calls " + hashFunction + ", which could run the expression in a less privileged role's partition key; " +
	"use another function, such as hashint8, or give the tables that are partitioned by an expression to the provider's login")

// guardFilters makes each query whose row filter calls hashFunction fail if an untrusted role owns a table that is
// partitioned by an expression.
func guardFilters(statements []Statement) []Statement {
	guarded := slices.Clone(statements)
	for i, s := range statements {
		if !s.HoldsFilter || !strings.Contains(strings.ToLower(s.SQL), hashFunction) {
			continue
		}
		guarded[i].before = append([]Statement{Require(noUntrustedKey, errHashFilter)}, s.before...)
		guarded[i].Refused = func(refusal *Error) {
			if refusal.State == pgerrcode.DivisionByZero {
				refusal.Message = errHashFilter.Error()
			}
			s.Refused(refusal)
		}
	}
	return guarded
}

// Decoding marks a query that runs pgoutput, and so evaluates the publications' row filters in the provider's session. It
// gets the same guard as in guardFilters.
func (s Statement) Decoding() Statement {
	callsIt := `EXISTS (SELECT FROM pg_publication_rel WHERE ` + filterTree + ` LIKE '%:funcid ' || '` + hashFunction + `'::regproc::oid || ' %')`
	s.before = []Statement{Require(noUntrustedKey+" OR NOT "+callsIt, errHashFilter)}
	return s
}
