package ir

// Major is a PostgreSQL major version, such as 17.
type Major int

// The majors whose behaviour the provider knows.
const (
	OldestMajor Major = 14
	NewestMajor Major = 19
)

// Feature is something that only some majors have.
type Feature struct {
	// Argument is the configuration's argument that uses the feature.
	Argument string
	// Value is set when only that value of the argument is new.
	Value string
	Since Major
}

func (f Feature) String() string {
	if f.Value == "" {
		return f.Argument
	}
	return f.Argument + ` = "` + f.Value + `"`
}

// The features of publications.
var (
	SchemaMembers    = Feature{Argument: "schemas", Since: 15}
	RowFilters       = Feature{Argument: "row_filters", Since: 15}
	ColumnLists      = Feature{Argument: "column_lists", Since: 15}
	GeneratedColumns = Feature{Argument: "publish_generated_columns", Value: "stored", Since: 18}
	Exceptions       = Feature{Argument: "except_tables", Since: 19}
	AllSequences     = Feature{Argument: "all_sequences", Since: 19}
)

// Changes in the server that no argument asks for.
var (
	// SetOption is the SET option of a role membership. Without it, a member cannot make that role the owner of an object.
	SetOption = Feature{Since: 16}
	// SystemUser makes system_user a keyword, where before it could name a column.
	SystemUser = Feature{Since: 16}
	// DecodingOnDemand means that the first logical slot raises the effective wal_level from replica to logical.
	DecodingOnDemand = Feature{Since: 19}
	// FixedLockTable keeps the lock table to the size that the settings give it, where before it could grow.
	FixedLockTable = Feature{Since: 19}
)

// Has reports whether this major has the feature.
func (m Major) Has(feature Feature) bool { return m >= feature.Since }
