package pg

import (
	"slices"
	"strconv"

	"terraform-provider-postgresql/internal/ir"
)

// Cursor is a cursor over a query of a user's table.
type Cursor struct {
	// Name is quoted.
	Name  string
	Table ir.TableName
	// Owners is what ReadCodeOwners gave for the table. If there are any, their code could replace any other open cursor.
	// The transaction must then read no other table, and must be rolled back.
	Owners CodeOwners
}

// Declare returns the statements that open the cursor. The query's columns must have distinct names.
func (c Cursor) Declare(query string) ([]Statement, error) {
	declare := "DECLARE " + c.Name + " NO SCROLL CURSOR FOR "
	if len(c.Owners) == 0 {
		return []Statement{Statement{SQL: declare + query}.Reading(c.Table)}, nil
	}
	owner, err := c.Owners.one()
	if err != nil {
		return nil, err
	}
	// A view reads its table with the rights of its own owner, but the code in its plan runs with those of its reader.
	view := []string{"CREATE TEMPORARY VIEW " + c.Name + " AS " + query, "GRANT SELECT ON " + c.view() + " TO " + owner}
	run := asOwner(owner, "SET LOCAL row_security = off; "+declare+"TABLE "+c.view())
	return Statement{SQL: declare + query}.carriedOutBy(owner, slices.Concat(view, createOwnerFunctions, run)), nil
}

func (c Cursor) view() string { return "pg_temp." + c.Name }

// Fetch makes a statement that passes at most limit rows to visit, or the server's error to refused.
func Fetch[Row any](cursor Cursor, limit int, visit func(Row) error, refused func(*Error)) Statement {
	reader := Query("", visit)
	// This also keeps the statement from being prepared, which a FETCH cannot be.
	reader.Refused = refused
	return cursor.fetch(strconv.Itoa(limit), reader)
}

// fetch makes a FETCH of count rows, which passes its rows and its error to the callbacks of reader.
func (c Cursor) fetch(count string, reader Statement) Statement {
	fetch := Statement{SQL: "FETCH " + count + " FROM " + c.Name, Refused: reader.Refused, SkipIfLocked: reader.SkipIfLocked, scan: reader.scan, done: reader.done}
	if len(c.Owners) == 0 {
		return fetch
	}
	owner := c.Owners[0]
	page := []string{"CREATE TEMPORARY TABLE terraform_page (place int, fetched " + c.view() + ")", "GRANT INSERT ON pg_temp.terraform_page TO " + owner}
	run := asOwner(owner, `DO $$DECLARE fetched `+c.view()+`; place int := 0; BEGIN
  FOR fetched IN EXECUTE '`+fetch.SQL+`' LOOP place := place + 1; INSERT INTO pg_temp.terraform_page VALUES (place, fetched); END LOOP;
END$$`)
	fetch.before = slices.Concat([]Statement{useBuiltInPath}, useTrustedPath(nil), fetch.carriedOutBy(owner, append(page, run...)), []Statement{useBuiltInPath})
	fetch.SQL, fetch.ranAs = "SELECT (fetched).* FROM pg_temp.terraform_page ORDER BY place", owner
	return fetch
}

// Close frees what the cursor holds.
func (c Cursor) Close() Statement { return Statement{SQL: "CLOSE " + c.Name} }
