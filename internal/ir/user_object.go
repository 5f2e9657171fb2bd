package ir

// ObjectKind is a kind of object that an expression can use.
type ObjectKind string

// The kinds, as a message names them.
const (
	FunctionObject     ObjectKind = "function"
	OperatorObject     ObjectKind = "operator"
	CastObject         ObjectKind = "cast"
	TypeObject         ObjectKind = "type"
	CollationObject    ObjectKind = "collation"
	SearchConfigObject ObjectKind = "text search configuration"
	DictionaryObject   ObjectKind = "text search dictionary"
)

// UserObject is one that initdb did not make.
type UserObject struct {
	Kind ObjectKind
	// OID is, for a cast, that of its function.
	OID          uint32
	Schema, Name Name
	// Identity is its qualified name in SQL, with any argument types.
	Identity string
	// Extension is empty for the user's own.
	Extension Name
	// TakesBuiltIns marks a function, an operator or a cast that the server may prefer to one of its own.
	TakesBuiltIns bool
}

// IsSearchObject reports whether an expression names it in a string. The server lets a row filter use those.
func (o UserObject) IsSearchObject() bool {
	return o.Kind == SearchConfigObject || o.Kind == DictionaryObject
}
