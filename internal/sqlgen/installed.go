package sqlgen

import (
	"embed"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlscan"
)

// The versions of the SQL that the provider installs. Raise one when the meaning of its SQL changes, but not for a
// comment or the layout. Every user's next plan then has one update, which installs the new version.
const (
	TriggerVersion = 2
	FenceVersion   = 2
)

// functionBodies are the same for every server version, so that they still work after a server's upgrade or a restore.
//
//go:embed trigger/*.sql fence/*.sql
var functionBodies embed.FS

// Function is a PL/pgSQL function that the provider installs in ir.OwnSchema.
type Function struct {
	Name ir.Name
	// Arguments, Result and Settings are spelled as the catalog has them.
	Arguments, Result string
	Settings          []string
	// Definer is SECURITY DEFINER.
	Definer bool
	// Source may start with a comment that holds its StoredJSON, and ends with a comment that holds its Version.
	Source string
}

const (
	storedJSONPrefix = "-- "
	versionPrefix    = "-- pgrepl version "
	pinnedSearchPath = "search_path=pg_catalog, pg_temp"
)

// functionSource fills in the placeholders of a file, and appends the version.
func functionSource(file string, version int, placeholders *strings.Replacer) string {
	body, _ := functionBodies.ReadFile(file) // The files are embedded, so this cannot fail.
	withoutReturns := strings.ReplaceAll(string(body), "\r", "")
	return fmt.Sprintf("%s\n%s%d\n", strings.TrimSpace(placeholders.Replace(withoutReturns)), versionPrefix, version)
}

// withStoredJSON puts a value in the first line of the function. Compact JSON has no line break, so it stays a comment.
func (f Function) withStoredJSON(value string) Function {
	f.Source = storedJSONPrefix + value + "\n" + f.Source
	return f
}

// StoredJSON gives the value in the function's first line: a policy's rule, or a fence's record or rule.
func (f Function) StoredJSON() string {
	firstLine, _, _ := strings.Cut(f.Source, "\n")
	return strings.TrimPrefix(firstLine, storedJSONPrefix)
}

// Version gives the version of the function's SQL. A function that does not state one has version 1.
func (f Function) Version() int {
	start := strings.LastIndex(f.Source, "\n"+versionPrefix)
	if start < 0 {
		return 1
	}
	number, _, _ := strings.Cut(f.Source[start+1+len(versionPrefix):], "\n")
	version, err := strconv.Atoi(strings.TrimSpace(number))
	if err != nil {
		return 1
	}
	return version
}

// SameSignature reports whether CREATE OR REPLACE can turn one function into the other.
func (f Function) SameSignature(other Function) bool {
	return f.Name == other.Name && f.Arguments == other.Arguments && f.Result == other.Result
}

// SameDefinition reports whether two functions have one version, and differ at most in their comments and layout.
func (f Function) SameDefinition(other Function) bool {
	return f.SameSignature(other) && slices.Equal(f.Settings, other.Settings) && f.Definer == other.Definer &&
		f.Version() == other.Version() && sameCode(f.Source, other.Source)
}

func sameCode(one, other string) bool {
	if one == other {
		return true
	}
	oneCode, oneErr := sqlscan.Code(one)
	otherCode, otherErr := sqlscan.Code(other)
	return oneErr == nil && otherErr == nil && oneCode == otherCode
}

func createFunction(f Function) string {
	sql := fmt.Sprintf("CREATE OR REPLACE FUNCTION %s.%s(%s) RETURNS %s LANGUAGE plpgsql", ir.OwnSchema, f.Name, f.Arguments, f.Result)
	if f.Definer {
		sql += " SECURITY DEFINER"
	}
	return sql + "\nSET " + strings.Join(f.Settings, " SET ") + "\nAS " + dollarQuoted(f.Source)
}

// dollarQuoted quotes a function's source with a tag that the source does not hold, which keeps its lines readable.
func dollarQuoted(text string) string {
	tag := "$body$"
	for n := 1; strings.Contains(text, tag); n++ {
		tag = fmt.Sprintf("$body%d$", n)
	}
	return tag + text + tag
}

// EventTrigger is an event trigger that the provider installs. It is enabled ALWAYS, so it fires whatever
// session_replication_role is.
type EventTrigger struct {
	Name     ir.Name
	Event    string
	Function ir.Name
	// Tags is empty for a trigger that fires for every statement.
	Tags []string
}

// SameDefinition reports whether two event triggers are equal.
func (t EventTrigger) SameDefinition(other EventTrigger) bool {
	return t.Name == other.Name && t.Event == other.Event && t.Function == other.Function && slices.Equal(t.Tags, other.Tags)
}

func createEventTrigger(trigger EventTrigger) []string {
	var when string
	if len(trigger.Tags) > 0 {
		when = " WHEN TAG IN (" + join(trigger.Tags, Literal) + ")"
	}
	return []string{
		fmt.Sprintf("CREATE EVENT TRIGGER %s ON %s%s EXECUTE FUNCTION %s.%s()", trigger.Name, trigger.Event, when, ir.OwnSchema, trigger.Function),
		fmt.Sprintf("ALTER EVENT TRIGGER %s ENABLE ALWAYS", trigger.Name),
	}
}
