package pg_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/connect"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/sqlgen"
)

// serverEncodings holds all but MULE_INTERNAL, to which no client can speak UTF-8.
var serverEncodings = strings.Fields(`UTF8 SQL_ASCII LATIN1 EUC_JP EUC_CN EUC_KR EUC_TW EUC_JIS_2004
	LATIN2 LATIN3 LATIN4 LATIN5 LATIN6 LATIN7 LATIN8 LATIN9 LATIN10 WIN866 WIN874 WIN1250 WIN1251 WIN1252 WIN1253 WIN1254
	WIN1255 WIN1256 WIN1257 WIN1258 KOI8R KOI8U ISO_8859_5 ISO_8859_6 ISO_8859_7 ISO_8859_8`)

// In each of these a backslash can be the second byte of a character.
var hostileClientEncodings = []string{"SJIS", "BIG5", "GBK", "SHIFT_JIS_2004"}

var hostileTexts = []string{
	"", "it's", `\`, `\'; SELECT 1/0; --`, `"`, "$1 $2 $0 $99", "$$", "$v$", "$v", "$v$ $v1$ $v2", "a\nb\r", "'\n'", "\t\x1b[2J\u0085\u202e",
	`{"a",NULL}`, "NULL", "*/ /*", "é€", `ぁ\'; SELECT 1/0; --`, "ぁ_'", `¥'‾`, "¦", "か゚",
	"a\x00b", "\xe9", "\xc3'", "\xbf\\'", "caf\U0010FFE9", "\U0010FFC3\U0010FFA9", "\U0010FFE2\U0010FFC3\U0010FFA9\U0010FFA9", "\U0010FF27\U0010FF5C", "\U0010FFBF\\'",
}

// fuzzWorld is a server with a database of each encoding, and a role for each set of hostile defaults.
type fuzzWorld struct {
	server   *pgtest.Server
	created  map[string]bool
	clusters map[[2]string]*pg.Cluster
}

func newFuzzWorld(f *testing.F) *fuzzWorld {
	f.Setenv("PGCLIENTENCODING", "SJIS")
	f.Setenv("PGOPTIONS", "-c client_encoding=SJIS -c backslash_quote=on")
	w := &fuzzWorld{pgtest.NewServer(f, pgtest.Options{}), map[string]bool{}, map[[2]string]*pg.Cluster{}}
	f.Cleanup(func() {
		for _, cluster := range w.clusters {
			cluster.Close()
		}
	})
	for i, role := range hostileClientEncodings {
		conforming := []string{"on", w.server.OldStringLiterals()}[i%2]
		w.server.Database("postgres").For(f).Exec(fmt.Sprintf(`CREATE ROLE "%[1]s" LOGIN PASSWORD %[2]s;
			ALTER ROLE "%[1]s" SET client_encoding = '%[1]s'; ALTER ROLE "%[1]s" SET standard_conforming_strings = %[3]s`,
			role, pgtest.Literal(pgtest.Password), conforming))
	}

	// The first four encodings are one of each kind: the client's own, none, one byte and several bytes.
	for _, text := range hostileTexts {
		for i := range uint8(8) {
			f.Add(text, i/2, i%2)
		}
	}
	return w
}

// cluster connects to the database that is named after its encoding.
func (w *fuzzWorld) cluster(t *testing.T, encodingNumber, roleNumber uint8) *pg.Cluster {
	encoding := serverEncodings[int(encodingNumber)%len(serverEncodings)]
	role := hostileClientEncodings[int(roleNumber)%len(hostileClientEncodings)]
	if !w.created[encoding] {
		admin := w.server.Database("postgres").For(t)
		admin.Exec(fmt.Sprintf(`CREATE DATABASE "%s" ENCODING '%[1]s' TEMPLATE template0`, encoding))
		admin.Exec(fmt.Sprintf(`ALTER DATABASE "%s" SET client_encoding = GBK`, encoding))
		w.created[encoding] = true
	}
	key := [2]string{encoding, role}
	if w.clusters[key] == nil {
		params := paramsOf(w.server.Database(encoding).Endpoint())
		params["user"] = role
		server, err := connect.Own(params, connect.Access{})
		must(t, err)
		cluster := pg.New(pg.Settings{Server: server, MaxConnections: 1, LockTimeout: time.Minute, Log: func(context.Context, string, string) {}})
		w.clusters[key] = cluster
		// Statements are prepared only once the connection is known to be direct.
		answers(t, cluster, "SELECT current_setting('server_encoding')", encoding)
	}
	return w.clusters[key]
}

// echoes requires that a query of one text column gives one row with the text, or fails for a character that the
// database lacks. A probe has its arguments inline, as every statement does behind a pooler.
func echoes(t *testing.T, cluster *pg.Cluster, text string, asProbe bool, sql string, args ...pg.Arg) {
	t.Helper()
	var rows []string
	var refusal error
	statement := pg.Query(sql, func(row struct{ Text string }) error {
		rows = append(rows, row.Text)
		return nil
	}, args...)
	if asProbe {
		statement.Refused = func(err *pg.Error) { refusal = err }
	}
	err := cluster.Read(t.Context(), cluster.Database(), func(tx *pg.Tx) error { return tx.Run(t.Context(), statement) })
	err = errors.Join(err, refusal)
	if err == nil && len(rows) == 1 && rows[0] == text {
		return
	}

	state := pg.State(err)
	refusedClearly := state == pgerrcode.UntranslatableCharacter || state == pgerrcode.CharacterNotInRepertoire
	if refusedClearly && ir.CheckText(text) != nil {
		return
	}
	// A few characters of the East Asian encodings are stored as another, which a plan finds as this does.
	var stored map[string]pg.StoredText
	must(t, cluster.Read(t.Context(), cluster.Database(), func(tx *pg.Tx) (err error) {
		stored, err = tx.Measure(t.Context(), []string{text})
		return err
	}))
	sameButForThose := err == nil && len(rows) == 1 && onlyASCII(rows[0]) == onlyASCII(text)
	if stored[text].Lacks == "" || ir.IsASCII(text) || !refusedClearly && !sameButForThose {
		t.Fatalf("in %s, %q gave %+q, %v; want %+q", cluster.Database(), sql, rows, err, text)
	}
}

func onlyASCII(text string) string {
	return strings.Map(func(letter rune) rune {
		if letter > 0x7f {
			return '?'
		}
		return letter
	}, text)
}

func FuzzArgumentsStayValues(f *testing.F) {
	pgtest.AlsoOn(f, 19)
	world := newFuzzWorld(f)
	for i := range serverEncodings {
		f.Add(`\'$1`, uint8(i), uint8(i))
		f.Add(`é\'`, uint8(i), uint8(i))
	}
	f.Fuzz(func(t *testing.T, text string, encoding, role uint8) {
		cluster := world.cluster(t, encoding, role)
		for _, asProbe := range []bool{false, true} {
			echoes(t, cluster, text, asProbe, `SELECT $1::text AS "$2" WHERE $2::text = '$' || '1' AND '$1' = $2::text`, pg.Text(text), pg.Text("$1"))
			echoes(t, cluster, text, asProbe, `SELECT a[2] FROM (SELECT $1::text[]) t(a) WHERE a = ARRAY['x', a[2], a[2]]`, pg.Array([]string{"x", text, text}))
		}
	})
}

func FuzzQuotedTextStaysText(f *testing.F) {
	pgtest.AlsoOn(f, 19)
	world := newFuzzWorld(f)
	f.Fuzz(func(t *testing.T, text string, encoding, role uint8) {
		cluster := world.cluster(t, encoding, role)
		queries := []string{"SELECT " + sqlgen.Literal(text) + "::text"}
		// A name that the database would cut short is refused before it is quoted.
		if name, err := ir.ParseName(text); err == nil && name.MostBytes() <= ir.MaxNameBytes {
			queries = append(queries, "SELECT json_object_keys(row_to_json(t.*)) FROM (SELECT 1 AS "+sqlgen.Ident(name)+") t")
		}
		for _, sql := range queries {
			// A probe is read under the provider's settings, and any other statement under the role's.
			echoes(t, cluster, text, true, sql)
			echoes(t, cluster, text, false, sql)
			if cluster.Database() == "UTF8" && ir.CheckText(text) == nil {
				printed := sqlgen.Printable(sql)
				equal(t, strings.ContainsFunc(printed, ir.IsUnprintable), false)
				echoes(t, cluster, text, false, printed)
			}
		}
	})
}

// Any function that the server runs in the provider's session can change the setting.
func TestClientEncodingThatIsChangedInTheSession(t *testing.T) {
	t.Parallel()
	db := pgtest.NewDB(t)
	cluster := open(t, paramsOf(db.Endpoint()), func(s *pg.Settings) { s.MaxConnections = 1 })
	change := pg.Statement{SQL: "SELECT set_config('client_encoding', 'SJIS', false), set_config('backslash_quote', 'on', false)"}
	const attack = `ぁ\' || 1/0 --`

	var lengths []int
	sameRoundTrip := pg.Query("SELECT length($1::text)", func(row struct{ Length int }) error {
		lengths = append(lengths, row.Length)
		return nil
	}, pg.Text(attack))
	sameRoundTrip.Refused = func(err *pg.Error) { t.Error(err) }
	must(t, write(t.Context(), cluster, change, sameRoundTrip))
	equal(t, len(lengths), 1)

	answers(t, cluster, "SELECT "+sqlgen.Literal(attack), attack)
}
