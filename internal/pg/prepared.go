package pg

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// prepared holds a connection's prepared statements. Planning a catalog query takes several times as long as running it,
// so each is prepared once. That is done only on a direct connection, since a pooler may change the backend at any time.
type prepared struct {
	checked, direct bool
	// readOnlyByFence holds the answer to ReadOnlyByFence, once readOnlyAsked is set.
	readOnlyAsked, readOnlyByFence bool
	// names holds the statements by their SQL.
	names map[string]string
	count int
	// ownerFunctionCreations counts how often the connection has sent createOwnerFunctions.
	ownerFunctionCreations int
}

func preparedOn(conn *pgconn.PgConn) *prepared {
	const slot = "prepared"
	p, exists := conn.CustomData()[slot].(*prepared)
	if !exists {
		p = &prepared{names: map[string]string{}}
		conn.CustomData()[slot] = p
	}
	return p
}

// check finds out whether the connection is direct. A pooler reports a made-up pid at login, which differs from pg_backend_pid.
func (p *prepared) check(conn *pgconn.PgConn) Statement {
	return Query("SELECT pg_catalog.pg_backend_pid()", func(row struct{ PID uint32 }) error {
		p.checked, p.direct = true, row.PID == conn.PID()
		return nil
	})
}

// inline returns the statement with its arguments written into its text, preceded by a PREPARE if it needs one. pending
// holds the SQL that this round trip already prepares. An error may skip that PREPARE, so later uses in the same round
// trip are sent unprepared.
func (p *prepared) inline(s Statement, pending map[string]bool) []Statement {
	recurs := (s.scan != nil || len(s.Args) > 0) && s.Refused == nil
	s.Redacted = s.String()
	if !p.direct || !recurs || pending[s.SQL] {
		s.SQL = withLiterals(s.SQL, s.Args)
		return []Statement{s}
	}

	var statements []Statement
	sql := s.SQL
	name, known := p.names[sql]
	if !known {
		pending[sql] = true
		p.count++
		name = "terraform_" + strconv.Itoa(p.count)
		statements = append(statements, Statement{SQL: "PREPARE " + name + " AS " + sql, done: func() { p.names[sql] = name }})
	}
	s.SQL = "EXECUTE " + name
	if len(s.Args) > 0 {
		literals := make([]string, len(s.Args))
		for i, arg := range s.Args {
			literals[i] = arg.literal()
		}
		s.SQL += "(" + strings.Join(literals, ", ") + ")"
	}
	return append(statements, s)
}

// A quoted name, a string or a comment may hold what looks like a placeholder. A quote inside quotes is written twice.
var placeholderOrText = regexp.MustCompile(`\$[0-9]+|"[^"]*"|'[^']*'|--.*`)

// withLiterals puts each argument in the place of its placeholder. It leaves one without an argument for the server to refuse.
func withLiterals(sql string, args []Arg) string {
	if len(args) == 0 {
		return sql
	}
	return placeholderOrText.ReplaceAllStringFunc(sql, func(match string) string {
		number, err := strconv.Atoi(strings.TrimPrefix(match, "$"))
		if err != nil || number < 1 || number > len(args) {
			return match
		}
		return args[number-1].literal()
	})
}
