package pg

import (
	"context"
	"errors"
	"math"
	"slices"
)

// hidingSettings keep the text of a statement out of the server's log, pg_stat_activity and the extensions that record it.
const hidingSettings = `(VALUES ('log_statement', 'none'), ('log_min_error_statement', 'panic'), ('log_min_duration_statement', '-1'),
    ('log_min_duration_sample', '-1'), ('log_transaction_sample_rate', '0'), ('track_activities', 'off'),
    ('debug_print_parse', 'off'), ('debug_print_rewritten', 'off'), ('debug_print_plan', 'off'),
    ('pg_stat_statements.track', 'none'), ('pg_stat_statements.track_utility', 'off'), ('pg_stat_monitor.pgsm_track', 'none'),
    ('pgaudit.log', 'none')) settings(name, value)`

// forEachHidingSetting writes a block that tries a command, given as a format, on each. Managed services allow settings in
// ways of their own, so only trying tells which the role may change.
func forEachHidingSetting(command string) Statement {
	return Statement{SQL: `DO $$DECLARE setting record; BEGIN
  FOR setting IN SELECT * FROM ` + hidingSettings + ` LOOP
    BEGIN
      CONTINUE WHEN current_setting(setting.name, true) IS NULL;
      EXECUTE format('` + command + `', setting.name, setting.value);
    EXCEPTION WHEN insufficient_privilege THEN NULL;
    END;
  END LOOP;
END$$`}
}

// asEachRole makes transactions that run the block under the role that the session starts with, the login and the provider's
// role, since any of them may be the one that has the rights. A role that may not use PL/pgSQL changes no setting, and goes on.
func (t *Tx) asEachRole(block Statement) []message {
	block.Refused = func(*Error) {}
	messages := []message{{useBuiltInPath, block}, {useBuiltInPath, {SQL: "SET LOCAL ROLE NONE"}, block}}
	if role := t.cluster.settings.Role; role != "" {
		messages = append(messages, message{useBuiltInPath, setRole(role), block})
	}
	return messages
}

// hide changes the session, and not a transaction: a failure would undo that before the statements behind it are logged,
// and the server samples a transaction as it begins.
func (t *Tx) hide() []message { return t.asEachRole(forEachHidingSetting("SET %s TO %L")) }

func (t *Tx) reveal() []message { return t.asEachRole(forEachHidingSetting("RESET %s")) }

// secrecy is what a transaction has done to keep its statements from being recorded.
type secrecy struct{ tried, hidden bool }

func (t *Tx) readHidden() Statement {
	// Either of the two settings of pg_stat_statements will do.
	const sql = `SELECT count(*) FILTER (WHERE name !~ '^pg_stat_statements') = 0 AND count(*) < 2
FROM ` + hidingSettings + ` WHERE current_setting(name, true) <> value`
	return Query(sql, func(row struct{ Hidden bool }) error {
		t.secrecy.hidden = row.Hidden
		return nil
	})
}

// waitOutLocks lets a statement that the server would log on failure wait as long as all of its tries would together. It takes no
// lock for which the application's queries would queue.
func (t *Tx) waitOutLocks(isLocal bool) Statement {
	wait := max(t.cluster.settings.LockTimeout, t.cluster.settings.LockRetryFor)
	return Statement{
		SQL:  "SELECT set_config('lock_timeout', $1, $2::bool) WHERE current_setting('log_min_error_statement') <> 'panic'",
		Args: []Arg{Int(int(min(wait.Milliseconds(), math.MaxInt32))), Bool(isLocal)},
	}
}

func (s Statement) holdsSecret() bool { return len(s.Secrets) > 0 }

// BeginHidden starts a transaction that is to hold a secret, and reports whether the role could keep the server from recording
// its statements. Run does the same for a caller that need not know. The statements alongside travel in the same round trip.
func (t *Tx) BeginHidden(ctx context.Context, alongside ...Statement) (hidden bool, err error) {
	t.secrecy.tried = true
	b := batch{}
	b.seal(t.hide()...)
	b.add(slices.Concat(t.begin(beginWrite), []Statement{t.readHidden()}, alongside)...)
	err = t.send(ctx, b)
	return t.secrecy.hidden, err
}

var errNotHidden = errors.New("the provider has a fault: it would send a password in a transaction that the server may record")
