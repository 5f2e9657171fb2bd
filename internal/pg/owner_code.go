package pg

import (
	"fmt"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

var plannedOwnersQuery = codeOwnersQuery(ir.PlannedCode)

// CodeOwners are the untrusted roles whose code a statement would run. Their names are quoted.
type CodeOwners []string

// ReadCodeOwners reads whose code the planning of a query runs, for each of the tables that has any.
func ReadCodeOwners(tables []ir.TableName, into map[ir.TableName]CodeOwners) Statement {
	return readCodeOwners(plannedOwnersQuery, tables, into)
}

// readOwnersOfChange is ReadCodeOwners for a statement that changes its tables.
func readOwnersOfChange(s Statement, into map[ir.TableName]CodeOwners) Statement {
	read := readCodeOwners(codeOwnersQuery(s.OwnerCode), s.Uses, into)
	if s.OwnerCode == ir.DefinitionCode || s.OwnerCode == ir.AnyCode {
		read.Args = append(read.Args, Text(s.Retyped))
	}
	return read
}

func readCodeOwners(sql string, tables []ir.TableName, into map[ir.TableName]CodeOwners) Statement {
	var schemas, names []ir.Name
	for _, table := range tables {
		schemas = append(schemas, table.Schema)
		names = append(names, table.Name)
	}
	type row struct {
		Place  int
		Owners []string
	}
	return Query(sql, func(r row) error {
		into[tables[r.Place]] = r.Owners
		return nil
	}, Array(schemas), Array(names))
}

// one returns the only owner, with whose rights the statement is to run. It fails if there are several.
func (owners CodeOwners) one() (string, error) {
	if len(owners) > 1 {
		return "", fmt.Errorf("the statement would run code of the roles %s, and none of them may have another's rights. "+
			"Give the table, its partitions and the functions that they use one owner, with ALTER ... OWNER TO", strings.Join(owners, " and "))
	}
	return owners[0], nil
}
