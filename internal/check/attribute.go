package check

// Attribute is the argument that a finding points at.
type Attribute string

// The arguments that several resources have.
const (
	AtName     Attribute = "name"
	AtDatabase Attribute = "database"
	AtOwner    Attribute = "owner"
	AtComment  Attribute = "comment"
	AtManaged  Attribute = "managed"
	AtTable    Attribute = "table"
)

// AtSyncSchema is the argument by which a subscriber's tables follow the publisher's.
const AtSyncSchema Attribute = "sync_schema"

// The arguments of a publication, of one of its tables, and of the rules that choose tables.
const (
	AtAllTables      Attribute = "all_tables"
	AtExceptTables   Attribute = "except_tables"
	AtAllSequences   Attribute = "all_sequences"
	AtTables         Attribute = "tables"
	AtSchemas        Attribute = "schemas"
	AtRowFilters     Attribute = "row_filters"
	AtColumnLists    Attribute = "column_lists"
	AtViaRoot        Attribute = "publish_via_partition_root"
	AtPublication    Attribute = "publication"
	AtInclude        Attribute = "include"
	AtExclude        Attribute = "exclude"
	AtExcludeColumns Attribute = "exclude_columns"
)

// The arguments of a replica identity, of a policy, and of the retype action.
const (
	AtMode   Attribute = "mode"
	AtIndex  Attribute = "index"
	AtOnDDL  Attribute = "on_ddl"
	AtColumn Attribute = "column"
	AtUsing  Attribute = "using"
)

// The arguments of a switchover.
const (
	AtSubscription Attribute = "subscription"
	AtPrimary      Attribute = "primary"
)

// The arguments of a subscription or a slot.
const (
	AtDrain            Attribute = "drain"
	AtServer           Attribute = "server"
	AtCheckPublisher   Attribute = "check_publisher"
	AtPublisher        Attribute = "publisher"
	AtSkipLSN          Attribute = "skip_lsn"
	AtStartLSN         Attribute = "start_lsn"
	AtRecopy           Attribute = "recopy"
	AtPublications     Attribute = "publications"
	AtSlotName         Attribute = "slot_name"
	AtPasswordRequired Attribute = "password_required"
	AtEnabled          Attribute = "enabled"
	AtCopyData         Attribute = "copy_data"
)
