package ir

import (
	"encoding/json"
	"strings"
)

// Schema is what one database holds besides its rows, with the roles of its server.
type Schema struct {
	Major Major
	// Release is the server_version_num, since a minor version may print a definition otherwise too.
	Release  int
	Database Name
	// Reader is the role that has read the catalog.
	Reader Name
	// Objects has each object after its parent, and a table's columns in their order.
	Objects []*SchemaObject
	// Parameters holds the names of the settings that the server knows, in lower case.
	Parameters Names
	// Supplied holds the names, as in an ID, of the functions and relations that come with the server or an extension.
	Supplied map[string]bool
}

// SchemaKind is a kind of object, as messages word it. For most kinds those are the keywords of SQL too.
type SchemaKind string

// The kinds of the server, and of the database as a whole.
const (
	RoleKind       SchemaKind = "role"
	MembershipKind SchemaKind = "membership"
	DatabaseKind   SchemaKind = "database"
	SettingKind    SchemaKind = "setting"
	ParameterKind  SchemaKind = "parameter"
)

// The kinds that stand by themselves.
const (
	NamespaceKind         SchemaKind = "schema"
	ExtensionKind         SchemaKind = "extension"
	LanguageKind          SchemaKind = "language"
	CollationKind         SchemaKind = "collation"
	TypeKind              SchemaKind = "type"
	DomainKind            SchemaKind = "domain"
	FunctionKind          SchemaKind = "function"
	ProcedureKind         SchemaKind = "procedure"
	AggregateKind         SchemaKind = "aggregate"
	OperatorKind          SchemaKind = "operator"
	OperatorFamilyKind    SchemaKind = "operator family"
	OperatorClassKind     SchemaKind = "operator class"
	AccessMethodKind      SchemaKind = "access method"
	CastKind              SchemaKind = "cast"
	ConversionKind        SchemaKind = "conversion"
	TransformKind         SchemaKind = "transform"
	SearchParserKind      SchemaKind = "text search parser"
	SearchTemplateKind    SchemaKind = "text search template"
	SearchDictionaryKind  SchemaKind = "text search dictionary"
	SearchConfigKind      SchemaKind = "text search configuration"
	WrapperKind           SchemaKind = "foreign data wrapper"
	ServerKind            SchemaKind = "server"
	UserMappingKind       SchemaKind = "user mapping"
	TableKind             SchemaKind = "table"
	ForeignTableKind      SchemaKind = "foreign table"
	ViewKind              SchemaKind = "view"
	MaterializedViewKind  SchemaKind = "materialized view"
	SequenceKind          SchemaKind = "sequence"
	EventTriggerKind      SchemaKind = "event trigger"
	DefaultPrivilegesKind SchemaKind = "default privileges"
)

// The kinds that are part of another object.
const (
	ColumnKind          SchemaKind = "column"
	DefaultKind         SchemaKind = "default"
	NamedConstraintKind SchemaKind = "constraint"
	IndexKind           SchemaKind = "index"
	AttachmentKind      SchemaKind = "partition bound"
	IndexAttachmentKind SchemaKind = "index attachment"
	StatisticsKind      SchemaKind = "statistics"
	TriggerKind         SchemaKind = "trigger"
	RuleKind            SchemaKind = "rule"
	PolicyKind          SchemaKind = "policy"
	FamilyMemberKind    SchemaKind = "operator family member"
)

// SchemaID identifies an object on any server. Name is spelled as in public.orders.total or public.round(integer), with
// quotes only where a name has more than lower-case letters, digits and underscores.
type SchemaID struct {
	Kind SchemaKind
	Name string
}

// ObjectAddress is how one database's catalog refers to an object, whatever its name. Sub is a column's number, and otherwise zero.
type ObjectAddress struct {
	Catalog, OID uint32
	Sub          int32
}

// ObjectOrigin says how an object came to exist.
type ObjectOrigin string

// The origins.
const (
	// Declared is the origin of an object that a statement of its own has created.
	Declared ObjectOrigin = ""
	// Inherited is the origin of a column, constraint or trigger that comes and goes with that of its table's parent.
	Inherited ObjectOrigin = "inherited"
	// Implied is the origin of what comes with the server, an extension or its parent object. A reading may leave it out
	// while nobody has changed it.
	Implied ObjectOrigin = "implied"
)

// SchemaObject is one object of a Schema. All its SQL is in the server's spelling, with each name qualified and quoted.
type SchemaObject struct {
	ID      SchemaID
	Address ObjectAddress
	Origin  ObjectOrigin
	// Spelling is the name as SQL writes it. A column, constraint, trigger, rule or policy has it without its table.
	Spelling string
	// Definition is what the object's CREATE says after the name, as far as no ALTER can change it.
	Definition string
	// Properties holds the rest, without the values that a plain CREATE gives. Objects share equal maps, so clone one to change it.
	Properties map[Property]string
	Owner      Name
	// Grants holds the privileges, and InitialGrants those that the object had before any GRANT or REVOKE.
	Grants, InitialGrants []Grant
	// Roles holds the roles that a policy or a user mapping is for, or the one role that a role or a membership stands for.
	Roles []Name

	Parent *SchemaObject
	Parts  []*SchemaObject
	// Needs holds the objects that cannot be dropped while this one exists, or that would take it with them.
	Needs []*SchemaObject
}

// Has reports whether the property has a value.
func (o *SchemaObject) Has(property Property) bool { return o.Properties[property] != "" }

// List gives the items of a property that holds several.
func (o *SchemaObject) List(property Property) []string {
	var items []string
	_ = json.Unmarshal([]byte(o.Properties[property]), &items) // A property without a value has no items.
	return items
}

// ListValue is the value of a property with these items.
func ListValue(items []string) string {
	if len(items) == 0 {
		return ""
	}
	value, _ := json.Marshal(items) // Strings always have a JSON form.
	return string(value)
}

// PartsOf gives the parts of one kind.
func (o *SchemaObject) PartsOf(kind SchemaKind) []*SchemaObject {
	var parts []*SchemaObject
	for _, part := range o.Parts {
		if part.ID.Kind == kind {
			parts = append(parts, part)
		}
	}
	return parts
}

// Whole gives the object that this one is a part of, however deep, or else the object itself.
func (o *SchemaObject) Whole() *SchemaObject {
	for o.Parent != nil {
		o = o.Parent
	}
	return o
}

// IsPartition reports whether the object is a table that is attached to a partitioned one.
func (o *SchemaObject) IsPartition() bool { return len(o.PartsOf(AttachmentKind)) > 0 }

// IsPartitioned reports whether the object is a table that has a partition key.
func (o *SchemaObject) IsPartitioned() bool { return o.ID.Kind == TableKind && o.Definition != "" }

// IsBaseType reports whether the object is a type that is made of functions.
func (o *SchemaObject) IsBaseType() bool {
	return o.ID.Kind == TypeKind && strings.HasPrefix(o.Definition, "(")
}

// IsCheck reports whether the object is a CHECK constraint.
func (o *SchemaObject) IsCheck() bool {
	return o.ID.Kind == NamedConstraintKind && strings.HasPrefix(o.Definition, "CHECK")
}

// IsForeignKey reports whether the object is a foreign key.
func (o *SchemaObject) IsForeignKey() bool {
	return o.ID.Kind == NamedConstraintKind && strings.HasPrefix(o.Definition, "FOREIGN KEY")
}

// IsIdentity reports whether the object is the sequence of an identity column.
func (o *SchemaObject) IsIdentity() bool { return o.ID.Kind == SequenceKind && o.Definition != "" }

// Grant is one privilege of one role. A privilege that the role may pass on is two grants, one of which has Option.
type Grant struct {
	Grantee, Grantor Name
	Privilege        string
	Option           bool
}

// The two stand-ins for a role in a Grant. No role can have either name.
const (
	ObjectOwner Name = ""
	Everyone    Name = "public"
)

// CopyPolicyPrefix starts the name of the policy by which a remedy lets a stream's role copy a table.
const CopyPolicyPrefix = "pgrepl_copy_"

// NamedNotNull makes each NOT NULL of a column a constraint with a name, and NamedDomainNotNull that of a domain.
var (
	NamedNotNull       = Feature{Since: 18}
	NamedDomainNotNull = Feature{Since: 17}
)
