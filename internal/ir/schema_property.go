package ir

// Property is something that an object of a Schema may have, as messages word it.
type Property string

// The properties of many kinds. A list is read with SchemaObject.List, and an option is an item of the form name=value.
const (
	// PropDefinition, PropOwner and PropGrants stand for the fields of those names, and PropName for Spelling.
	PropDefinition Property = "definition"
	PropOwner      Property = "owner"
	PropGrants     Property = "grants"
	PropName       Property = "name"

	PropComment        Property = "comment"
	PropSecurityLabels Property = "security labels"
	PropOptions        Property = "options"
	PropForeignOptions Property = "foreign options"
	// PropSecrets lists the options whose values must not be shown, each with a digest in place of its value.
	PropSecrets          Property = "secret values"
	PropTablespace       Property = "tablespace"
	PropStatisticsTarget Property = "statistics target"
	PropFiring           Property = "enabled state"
	PropUnlogged         Property = "persistence"
	PropConnectionLimit  Property = "connection limit"
	// PropDependsOn lists the extensions that DEPENDS ON EXTENSION has named.
	PropDependsOn Property = "dependency on an extension"
)

// The properties of relations and their parts.
const (
	PropAccessMethod     Property = "access method"
	PropInherits         Property = "parent tables"
	PropOfType           Property = "row type"
	PropReplicaIdentity  Property = "replica identity"
	PropRowSecurity      Property = "row security"
	PropForceRowSecurity Property = "forcing of row security"
	// PropColumnOrder has no value. It stands for the order of a table's parts.
	PropColumnOrder Property = "order of columns"
	PropQuery       Property = "query"
	// PropColumns lists the columns of a view or a composite type, each with its type.
	PropColumns Property = "columns"

	PropType           Property = "type"
	PropGeneration     Property = "generation expression"
	PropNotNull        Property = "NOT NULL"
	PropNotNullName    Property = "name of the NOT NULL constraint"
	PropNotNullMode    Property = "form of the NOT NULL constraint"
	PropNotNullComment Property = "comment on the NOT NULL constraint"
	PropStorage        Property = "storage"
	PropCompression    Property = "compression"

	// PropOwnDefinition differs where only one side's inheritance child defines an inherited column itself too.
	PropOwnDefinition Property = "own definition beside the inherited one"

	PropNotValid Property = "validity"
	// PropTriggersOff marks a key that is not checked, since DISABLE TRIGGER ALL has turned its own triggers off.
	PropTriggersOff   Property = "disabled triggers"
	PropUnique        Property = "uniqueness"
	PropClustered     Property = "clustering"
	PropColumnTargets Property = "statistics targets"

	PropSequenceOptions Property = "type, bounds, start, step or cache"
	PropOwnedBy         Property = "owning column"
	PropIdentity        Property = "kind of identity"
)

// The properties of other kinds.
const (
	PropSchema   Property = "schema"
	PropLabels   Property = "labels"
	PropDefault  Property = "default"
	PropSource   Property = "body or attributes"
	PropMappings Property = "mappings"
	PropHandlers Property = "handler or validator"
	PropVersion  Property = "version"
	PropLocale   Property = "locale"
	PropEncoding Property = "encoding"
	PropValue    Property = "value"

	PropLogin   Property = "LOGIN"
	PropExpired Property = "expiry of the password"
	// PropPassword is "set" or "none", and has no value where the reader may not know.
	PropPassword  Property = "password"
	PropBypassRLS Property = "BYPASSRLS"
	// PropPowers lists those of SUPERUSER, CREATEDB and CREATEROLE that a role has.
	PropPowers    Property = "administrative attributes"
	PropNoInherit Property = "INHERIT"
	PropNoSet     Property = "SET option"
)

// The properties that describe an object and are never compared.
const (
	// FactBareType is a column's type without its length or precision, and FactTypeStorage the storage of that type.
	FactBareType    Property = "bare type"
	FactTypeStorage Property = "storage of the type"
	// FactLocal marks a column that its own table declares, whether or not it is inherited too.
	FactLocal            Property = "local"
	FactInheritedNotNull Property = "inherited NOT NULL"
	FactPartitionKey     Property = "partition key"
	FactPopulated        Property = "populated"
	// FactEarlierValue is the constant that a column holds in the rows from before it was added. It is NoEarlierValue for a
	// column that got its default later, and has no value where the catalog does not tell.
	FactEarlierValue Property = "earlier value"
	// FactRenamedLabels lists the labels of an enum that came with the type, and have been renamed since.
	FactRenamedLabels Property = "renamed labels"
	// FactBeforeBounds is the condition under which a sequence's last_value has yet to reach the bounds of this one.
	FactBeforeBounds Property = "before the bounds"
	// FactNoToast marks a relation without a TOAST table, which is what holds the options that start with toast.
	FactNoToast Property = "no TOAST table"
	// FactBootstrap marks the superuser that initdb has made.
	FactBootstrap Property = "bootstrap"
	// FactHiddenOptions marks a user mapping whose options the reader may not see.
	FactHiddenOptions Property = "hidden options"
	// FactNoConnect marks a role that may not connect to the database.
	FactNoConnect Property = "no CONNECT"
	// FactOfCreator marks a membership such as a role with CREATEROLE gets in the roles that it creates.
	FactOfCreator Property = "of the creator"
)

// NoEarlierValue is the FactEarlierValue of a column whose earlier rows hold NULL.
const NoEarlierValue = "NULL"

// IsFact reports whether the property is one that is never compared.
func (p Property) IsFact() bool {
	switch p {
	case FactBareType, FactTypeStorage, FactLocal, FactInheritedNotNull, FactPartitionKey, FactPopulated, FactNoToast, FactBootstrap,
		FactHiddenOptions, FactNoConnect, FactOfCreator, FactEarlierValue, FactRenamedLabels, FactBeforeBounds:
		return true
	default:
		return false
	}
}
