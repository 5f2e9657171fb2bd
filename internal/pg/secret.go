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

// forEachHidingSetting writes a DO block that tries a command on each of hidingSettings. The command is a format for the
// setting's name and value. Each managed service has its own way to allow settings, so only trying tells which ones the
// role may change.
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

// asEachRole returns transactions that run the block as the session's initial role, as the login role and as the
// provider's role, since any of them may be the one with the rights. Errors are ignored, so a role that may not use
// PL/pgSQL just changes no setting.
func (t *Tx) asEachRole(block Statement) []message {
	block.Refused = func(*Error) {}
	messages := []message{{useBuiltInPath, block}, {useBuiltInPath, {SQL: "SET LOCAL ROLE NONE"}, block}}
	if role := t.cluster.settings.Role; role != "" {
		messages = append(messages, message{useBuiltInPath, setRole(role), block})
	}
	return messages
}

// hide sets hidingSettings for the session. SET LOCAL would not do: an error would undo it before the statements that
// follow are logged, and the server decides whether to sample a transaction as it begins.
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

// extendLockTimeout is for a statement with a secret, which the server would log if it timed out. It lets one try wait as
// long as all retries would together. Such a statement takes no lock that the application's queries would queue for.
func (t *Tx) extendLockTimeout(isLocal bool) Statement {
	wait := max(t.cluster.settings.LockTimeout, t.cluster.settings.LockRetryFor)
	return Statement{
		SQL:  "SELECT set_config('lock_timeout', $1, $2::bool) WHERE current_setting('log_min_error_statement') <> 'panic'",
		Args: []Arg{Int(int(min(wait.Milliseconds(), math.MaxInt32))), Bool(isLocal)},
	}
}

func (s Statement) holdsSecret() bool { return len(s.Secrets) > 0 }

// BeginHidden starts a transaction that will hold a secret, and reports whether the role could stop the server from
// recording its statements. Run does the same by itself, for a caller that does not need the answer. The statements of
// alongside are sent in the same round trip.
func (t *Tx) BeginHidden(ctx context.Context, alongside ...Statement) (hidden bool, err error) {
	t.secrecy.tried = true
	b := batch{}
	b.seal(t.hide()...)
	b.add(slices.Concat(t.beginWriting(), []Statement{t.readHidden()}, alongside)...)
	err = t.send(ctx, b)
	return t.secrecy.hidden, err
}

var errNotHidden = errors.New("the provider has a fault: it would send a password in a transaction that the server may record")
