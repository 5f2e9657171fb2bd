package pg

import (
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"
)

// prepared is a connection's named statements. Planning a catalog query takes the server several times as long as
// running it, so each is planned once, but only on a direct connection: a pooler may change the backend at any time.
type prepared struct {
	checked, direct bool
	// names holds the statements by their SQL.
	names map[string]string
	count int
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

// check tells a direct connection by its pid, for which a pooler makes up one of its own.
func (p *prepared) check(conn *pgconn.PgConn) Statement {
	return Query("SELECT pg_catalog.pg_backend_pid()", func(row struct{ PID uint32 }) error {
		p.checked, p.direct = true, row.PID == conn.PID()
		return nil
	})
}

// send queues a statement. If it queues a prepare first, it notes the name in the statement.
func (p *prepared) send(pipeline *pgconn.Pipeline, s *Statement) {
	args := make([][]byte, len(s.Args))
	for i, arg := range s.Args {
		args[i] = append([]byte{}, arg...)
	}
	if recurs := (s.Scan != nil || len(args) > 0) && s.Refused == nil; !p.direct || !recurs {
		pipeline.SendQueryParams(s.SQL, args, nil, nil, nil)
		return
	}
	name, known := p.names[s.SQL]
	if !known {
		p.count++
		name = "terraform_" + strconv.Itoa(p.count)
		pipeline.SendPrepare(name, s.SQL, nil)
		s.preparing = name
	}
	pipeline.SendQueryPrepared(name, args, nil, nil)
}

// confirm reads the answer to the statement's prepare, if it had one.
func (p *prepared) confirm(pipeline *pgconn.Pipeline, s Statement) error {
	if s.preparing == "" {
		return nil
	}
	_, err := pipeline.GetResults()
	if err == nil {
		p.names[s.SQL] = s.preparing
	}
	return err
}
