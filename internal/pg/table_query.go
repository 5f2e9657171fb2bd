package pg

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// Reading marks a query of users' tables or sequences. Any query that names one must be marked. It is sent unchanged only
// if planning it runs no untrusted code. Otherwise a probe runs with the rights of the code's owner, and any other query
// fails.
func (s Statement) Reading(tables ...ir.TableName) Statement {
	s.Uses, s.OwnerCode = tables, ir.PlannedCode
	return s
}

func (s Statement) readsTables() bool { return s.OwnerCode == ir.PlannedCode }

// quotedText matches a string or a quoted name. Its group is the start of a second name, after a dot.
var quotedText = regexp.MustCompile(`'[^']*'|"[^"]*"(\.(?:U&)?"[^"]*")?`)

// checkMarked fails a statement that names a user's table without being marked, as by Reading. Under builtInPath only a
// schema-qualified name can be a user's table.
func (s Statement) checkMarked() error {
	if s.DDL || s.IsTrial || s.OnlyLocks || s.readsTables() || s.HoldsFilter || !strings.Contains(s.SQL, `".`) {
		return nil
	}
	for _, match := range quotedText.FindAllStringSubmatch(s.SQL, -1) {
		if match[1] != "" {
			return fmt.Errorf("the provider has a fault: it would query %s without looking for its owner's code", match[0])
		}
	}
	return nil
}

const (
	tablesWithCodeSetting = "pgrepl.tables_with_code"
	// enterQueries stops the queries from waiting for locks, since the lock's holder could add code to a table that has
	// already been checked. It also turns row security off, which would run the owner's policies.
	enterQueries = `SELECT set_config('pgrepl.lock_timeout', current_setting('lock_timeout'), true), set_config('lock_timeout', '1', true),
  set_config('row_security', 'off', true)`
	leaveQueries = "SELECT set_config('lock_timeout', current_setting('pgrepl.lock_timeout'), true)"
)

// notedOwnersQuery is plannedOwnersQuery, and also stores in a setting the indexes of the tables with untrusted code, for
// requireNoCode.
var notedOwnersQuery = `WITH found(place, owners) AS MATERIALIZED (` + plannedOwnersQuery + `)
SELECT * FROM found WHERE (SELECT set_config('` + tablesWithCodeSetting + `', COALESCE(array_agg(place), '{}')::text, true) FROM found) IS NOT NULL`

var errCodeAdded = errors.New("a table or a sequence was changed during the run, and reading it now would run another role's code; run again")

func requireNoCode(first, count int) Statement {
	return Require(fmt.Sprintf("NOT current_setting('%s')::int[] && ARRAY(SELECT generate_series(%d, %d))", tablesWithCodeSetting, first, first+count-1), errCodeAdded)
}

// tableQueries are the statements of one round trip that read users' tables.
type tableQueries struct {
	queries []Statement
	owners  map[ir.TableName]CodeOwners
}

// guardTableQueries adds statements by which the server checks for untrusted code just before it plans the queries, in the
// same round trip.
func guardTableQueries(statements []Statement) ([]Statement, tableQueries) {
	found := tableQueries{owners: map[ir.TableName]CodeOwners{}}
	first := slices.IndexFunc(statements, Statement.readsTables)
	if first < 0 {
		return statements, found
	}
	var tables []ir.TableName
	var guarded []Statement
	last := 0
	for _, s := range statements[first:] {
		if s.readsTables() {
			found.queries = append(found.queries, s)
			s.before = []Statement{requireNoCode(len(tables), len(s.Uses))}
			s.Refused = found.unlessUntrustedCode(s)
			tables = append(tables, s.Uses...)
			last = len(guarded)
		}
		guarded = append(guarded, s)
	}
	look := []Statement{readCodeOwners(notedOwnersQuery, tables, found.owners), {SQL: enterQueries}}
	return slices.Concat(statements[:first], look, guarded[:last+1], []Statement{{SQL: leaveQueries}}, guarded[last+1:]), found
}

// unlessUntrustedCode wraps a query's Refused so that it does not receive the error of requireNoCode. runAsOwners retries
// that query.
func (q tableQueries) unlessUntrustedCode(s Statement) func(*Error) {
	if s.Refused == nil {
		return nil
	}
	return func(refusal *Error) {
		if len(ownersOf(s.Uses, q.owners)) == 0 {
			s.Refused(refusal)
		}
	}
}

// runAsOwners retries, with the rights of the code's owner, the queries that requireNoCode stopped. It takes no round trip
// if there are none, and rolls back its temporary objects.
func (t *Tx) runAsOwners(ctx context.Context, q tableQueries) error {
	refused := slices.DeleteFunc(q.queries, func(s Statement) bool { return len(ownersOf(s.Uses, q.owners)) == 0 })
	needed, err := t.withoutRuledOut(ctx, refused)
	if err != nil {
		return err
	}
	var probes, estimates []Statement
	for _, s := range needed {
		owners := ownersOf(s.Uses, q.owners)
		if estimate := s.estimate(); estimate.SQL != "" {
			s.Refused = func(*Error) { estimates = append(estimates, estimate) }
		}
		cursor := Cursor{Name: `"terraform_query"`, Table: s.Uses[0], Owners: owners}
		declare, err := cursor.Declare(s.SQL)
		if err != nil {
			s.Refused(&Error{Message: err.Error(), Statement: s})
			continue
		}
		fetch := cursor.fetch("ALL", s)
		fetch.before = slices.Concat(useTrustedPath(nil), declare, fetch.before)
		probes = append(probes, fetch)
	}
	if err := t.sendAndUndo(ctx, probes); err != nil {
		return err
	}
	return t.Run(ctx, estimates...)
}

// withoutRuledOut drops the queries whose Estimate is false, which saves creating temporary objects for each empty table.
func (t *Tx) withoutRuledOut(ctx context.Context, queries []Statement) ([]Statement, error) {
	var needed, estimates []Statement
	for _, s := range queries {
		if s.Estimate == "" {
			needed = append(needed, s)
			continue
		}
		estimate := Query(s.Estimate, func(row struct{ MayHold bool }) error {
			if row.MayHold {
				needed = append(needed, s)
			}
			return nil
		})
		estimate.Refused, estimate.SkipIfLocked = s.Refused, s.SkipIfLocked
		estimates = append(estimates, estimate)
	}
	err := t.Run(ctx, estimates...)
	return needed, err
}

func (s Statement) estimate() Statement {
	return Statement{SQL: s.Estimate, Refused: s.Refused, SkipIfLocked: s.SkipIfLocked, scan: s.scan, done: s.done}
}

// sendAndUndo sends probes that use asOwner, in a writable transaction or a savepoint that it then rolls back.
func (t *Tx) sendAndUndo(ctx context.Context, probes []Statement) error {
	if len(probes) == 0 {
		return nil
	}
	begin, undo := t.beginWriting(), []Statement{{SQL: "ROLLBACK"}}
	if t.writes {
		begin, undo = []Statement{{SQL: "SAVEPOINT owners"}}, []Statement{{SQL: "ROLLBACK TO owners"}, {SQL: "RELEASE owners"}}
	}
	var b batch
	b.add(slices.Concat(begin, []Statement{keepOwnerFunctions()}, probes, undo)...)
	return t.send(ctx, b)
}

// keepOwnerFunctions is a probe that creates ownerFunctions. It ends by setting the savepoint probe again, so the later
// probes do not roll it back. If it fails, so does each of them.
func keepOwnerFunctions() Statement {
	keep := Statement{SQL: "SAVEPOINT probe", Refused: func(*Error) {}, ranAs: loginRole}
	keep.before = slices.Concat(useTrustedPath(nil), keep.carriedOutBy(loginRole, createOwnerFunctions), []Statement{useBuiltInPath})
	return keep
}
