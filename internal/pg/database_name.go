package pg

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// The server stores the name of a database or a role in the encoding of the database from which it was created. It does
// not convert the names in a login: it cuts them to nameBytes and compares them byte for byte.
const nameBytes = 63

const databaseColumn = "database_name_in_hex"

// DatabaseName writes a select-list item for an expression that holds a database's name. The item is read as a
// configuration spells that name. Selected directly, the name would be converted as if it were in the current database's
// encoding.
func DatabaseName(expression string) string { return inHex(expression) + " AS " + databaseColumn }

func inHex(name string) string {
	return "encode(decode(replace((" + name + ")::text, chr(92), repeat(chr(92), 2)), 'escape'), 'hex')"
}

func (c *Cluster) databaseName(digits []byte) string {
	stored, _ := hex.DecodeString(string(digits)) // The server wrote them.
	name := escapeBytes(string(stored))
	for written, login := range c.loginNames.Range {
		if login == string(stored) {
			name, _ = written.(string)
		}
	}
	return name
}

// loginName returns the bytes that a login must send for a database: those that borrowByName has found, or else the name itself.
func (c *Cluster) loginName(database string) string {
	stored, _ := c.loginNames.Load(database)
	if login, found := stored.(string); found {
		return login
	}
	return database
}

func isASCII(text string) bool { return utf8.RuneCountInString(text) == len(text) }

// borrowByName is borrow for a database whose name may be stored in another encoding than UTF-8.
func (c *Cluster) borrowByName(ctx context.Context, database string) (*pgx.Conn, func(), error) {
	var missing error
	if login := c.loginName(database); len(login) <= nameBytes {
		conn, giveBack, err := c.borrow(ctx, login)
		if !errors.Is(err, ErrNoDatabase) || isASCII(database) {
			return conn, giveBack, explainLogin(err)
		}
		missing = err
	}

	login, fits, err := c.findDatabase(ctx, database)
	tooLong := fmt.Sprintf("is %d bytes long in UTF8 and PostgreSQL keeps only %d; use a shorter name", len(database), nameBytes)
	switch {
	case login != "":
		c.loginNames.Store(database, login)
		return c.borrow(ctx, login)
	case err != nil && !isPermanentLoginError(err):
		return nil, nil, err
	case missing != nil:
		return nil, nil, missing
	case fits:
		return nil, nil, fmt.Errorf("%w: %q, which %s", ErrNoDatabase, database, tooLong)
	}
	return nil, nil, fmt.Errorf("the database name %q %s", database, tooLong)
}

// isPermanentLoginError reports whether the server refused a login for good. A passing failure must not be taken for a
// dropped database.
func isPermanentLoginError(err error) bool {
	return errors.Is(err, ErrNoDatabase) || errors.Is(err, ErrConnect) && State(err) != "" && isAboutStatement(State(err))
}

// findDatabase connects to another database, and looks in pg_database for the name, spelled in the encoding of either
// database. It returns the stored bytes, if any. fits reports whether the name is short enough in the other database's
// encoding.
func (c *Cluster) findDatabase(ctx context.Context, database string) (login string, fits bool, err error) {
	if isASCII(database) {
		return "", false, nil
	}
	from := c.Database()
	if from == "" || from == database {
		from = "postgres"
	}
	type row struct{ Hex, Encoding string }
	var databases []row
	spellings := map[string]string{}
	var own string
	err = c.Read(ctx, from, func(tx *Tx) error {
		err := tx.Run(ctx, Query("SELECT "+inHex("datname")+", pg_encoding_to_char(encoding) FROM pg_database", func(r row) error {
			databases, spellings[r.Encoding] = append(databases, r), ""
			return nil
		}))
		if err != nil {
			return err
		}
		own = tx.encoding()
		var probes []Statement
		for encoding := range spellings {
			probes = append(probes, readNameInEncoding(database, encoding, spellings))
		}
		return tx.Run(ctx, probes...)
	})
	for _, r := range databases {
		if r.Hex == spellings[own] || login == "" && r.Hex == spellings[r.Encoding] {
			stored, _ := hex.DecodeString(r.Hex) // The server wrote the digits.
			login = string(stored)
		}
	}
	return login, spellings[own] != "" && hex.DecodedLen(len(spellings[own])) <= nameBytes, err
}

// readNameInEncoding reads the name's bytes in an encoding, as hexadecimal digits, if the encoding has its characters.
func readNameInEncoding(name, encoding string, into map[string]string) Statement {
	probe := Query("SELECT encode(convert(decode($1, 'hex'), 'UTF8', $2), 'hex')", func(row struct{ Hex string }) error {
		into[encoding] = row.Hex
		return nil
	}, Text(hex.EncodeToString([]byte(name))), Text(encoding))
	probe.Refused = func(*Error) {}
	return probe
}

// explainLogin adds a hint to a refused login of a role whose name is not ASCII, and so may be stored in another encoding.
// Trying the name in other encodings could send the password for a different role.
func explainLogin(err error) error {
	failure, failed := errors.AsType[*pgconn.ConnectError](err)
	if !failed || isASCII(failure.Config.User) || !isPermanentLoginError(err) || errors.Is(err, ErrNoDatabase) {
		return err
	}
	return fmt.Errorf("%w\n\nThe user name is sent in UTF-8, and the server does not convert it. If the role was created from a database "+
		"of another encoding, log in with an ASCII name, and name this one in the provider's role", err)
}
