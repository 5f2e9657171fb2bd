package pg

import "strings"

// message is the statements of one simple query, which the server reads whole before it runs any of them, and
// abandons at the first error.
type message []Statement

func (m message) join(text func(Statement) string) string {
	texts := make([]string, len(m))
	for i, s := range m {
		texts[i] = text(s)
	}
	return strings.Join(texts, ";\n")
}

// batch is the messages of one round trip.
type batch struct {
	messages []message
	// sealed is set while the last message may take no further statement.
	sealed bool
}

// add appends statements, along with the SET and SAVEPOINT statements that they need. The provider's own queries share a
// message. DDL and probes, which may hold a user's text, start a new one: the server parses a whole message under the
// settings from before it, and logs a whole message.
func (b *batch) add(statements ...Statement) {
	for i, s := range statements {
		var before, after Statement
		if i > 0 {
			before = statements[i-1]
		}
		if i+1 < len(statements) {
			after = statements[i+1]
		}
		if s.needsTrustedPath() && !before.needsTrustedPath() {
			b.join(useTrustedPath(nil)...)
		}
		switch {
		case s.DDL:
			b.seal(message{s})
		case s.Refused != nil:
			b.addProbe(s, before.Refused == nil, after.Refused == nil)
		default:
			b.join(s.before...)
			b.join(s)
		}
		if s.needsTrustedPath() && !after.needsTrustedPath() {
			b.join(useBuiltInPath)
		}
	}
}

// addProbe appends a probe: a statement with Refused, which runs under a savepoint. Each probe first rolls back the
// previous one, which frees its locks and clears its error.
func (b *batch) addProbe(s Statement, first, last bool) {
	undo := Statement{SQL: "ROLLBACK TO probe"}
	if first {
		b.join(Statement{SQL: "SAVEPOINT probe"})
	}
	probe := message{undo}
	if s.SkipIfLocked {
		probe = append(probe, Statement{SQL: setNoWait})
	}
	if s.IsTrial {
		probe = append(probe, useTrustedPath(nil)...)
	}
	probe = append(probe, s.before...)
	b.seal(append(probe, s))
	if last {
		b.join(undo)
		b.join(Statement{SQL: "RELEASE probe"})
	}
}

func (b *batch) join(statements ...Statement) {
	if len(b.messages) == 0 || b.sealed {
		b.messages = append(b.messages, nil)
		b.sealed = false
	}
	last := len(b.messages) - 1
	b.messages[last] = append(b.messages[last], statements...)
}

func (b *batch) seal(messages ...message) {
	b.messages = append(b.messages, messages...)
	b.sealed = true
}
