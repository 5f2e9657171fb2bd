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

// UserObject is a function, a type or another object that is not built in.
type UserObject struct {
	Kind ObjectKind
	// OID is the object's own or, for a cast, that of the cast's function.
	OID          uint32
	Schema, Name Name
	// Identity is its qualified name in SQL, with any argument types.
	Identity string
	// Extension is the extension that the object belongs to, if any.
	Extension Name
	// TakesBuiltIns marks a function, an operator or a cast on built-in types only, which the server may choose over a built-in one.
	TakesBuiltIns bool
}

// IsSearchObject reports whether the object is a text search configuration or dictionary. An expression names those in a
// string, and the server allows them in a row filter.
func (o UserObject) IsSearchObject() bool {
	return o.Kind == SearchConfigObject || o.Kind == DictionaryObject
}
