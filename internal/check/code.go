// Package check holds what every check shares: findings, their codes and verdicts, reports, waivers, and the facts that a
// check is given. The checks themselves are in the packages below it, by subject. None of them talks to a server.
package check

import (
	"maps"
	"slices"
)

// Code identifies a kind of finding. Codes are public: configurations waive them by name.
type Code string

// The findings about publications and replica identities.
const (
	PublicationNeedsVersion   Code = "publication-feature-requires-pg-version"
	UnidentifiedTable         Code = "unidentified-published-table"
	FilterOutsideIdentity     Code = "filter-outside-identity"
	ColumnListOutsideIdentity Code = "column-list-outside-identity"
	GeneratedColumnInIdentity Code = "generated-column-in-identity"
	UnknownTable              Code = "unknown-published-table"
	UnknownColumn             Code = "unknown-published-column"
	UnknownIndex              Code = "unknown-replica-identity-index"
	FilterUnmanagedColumn     Code = "publication-row-filter-references-unmanaged-column"
	InvalidFilter             Code = "invalid-row-filter"
	AmbiguousUsing            Code = "ambiguous-using-expression"
	CapturesUnmanagedTable    Code = "publication-captures-unmanaged-table"
	UnmanagedPublication      Code = "unmanaged-publication"
	UnpublishableRelation     Code = "unpublishable-relation"
	SchemaWithColumnList      Code = "schema-with-column-list"
	PartitionFilterNeedsRoot  Code = "partition-filter-needs-root"
	RedundantFilter           Code = "redundant-row-filter"
	PartitionOutsideSchema    Code = "partition-outside-schema"
	ColumnListConflict        Code = "column-list-conflict"
	MissingPrivilege          Code = "missing-privilege"
	WALLevelNotLogical        Code = "wal-level-not-logical"
	PublicationRenamed        Code = "publication-renamed"
	PublicationDropped        Code = "publication-dropped"
	PublicationReplaced       Code = "publication-replaced"
	PublicationInUse          Code = "publication-in-use"
	SubscriberRefreshNeeded   Code = "subscriber-refresh-needed"
)

// The findings about subscriptions and slots.
const (
	SubscriptionNeedsVersion Code = "subscription-feature-requires-pg-version"
	PasswordInState          Code = "subscription-password-in-state" //nolint:gosec // A code, not a credential.
	UndeclaredPublication    Code = "subscription-references-undeclared-publication"
	SubscriptionNotRunning   Code = "subscription-not-running"
	CopyIntoFilledTable      Code = "subscription-copy-into-filled-table"
	SubscribedTwice          Code = "subscribed-twice"
	SubscriptionDropped      Code = "subscription-dropped"
	SubscriberSchemaMismatch Code = "subscriber-schema-mismatch"
	UnmanagedSubscription    Code = "unmanaged-subscription"
	PublisherUnreachable     Code = "publisher-unreachable"
	SlotLost                 Code = "slot-lost"
	SlotRetainsWAL           Code = "slot-retains-wal"
	SlotDropped              Code = "slot-dropped"
	UnusableForeignServer    Code = "unusable-foreign-server"
	DeadRowsRetained         Code = "dead-rows-retained"
	SequencesNotCopied       Code = "sequences-not-copied"
	SequenceGoesBack         Code = "sequence-goes-back"
)

// The findings about rows that do not reach a consumer.
const (
	SendsLess            Code = "publication-sends-less"
	SendsMore            Code = "publication-sends-more"
	ChangesMissed        Code = "changes-missed"
	ConsumerMustMatch    Code = "consumer-must-match"
	ChildrenNotPublished Code = "children-not-published"
	ChildrenNotExcepted  Code = "children-not-excepted"
	RowSecurityHidesRows Code = "row-security-hides-rows"
	ReplicationLimit     Code = "replication-limit"
	ReplicationLoop      Code = "replication-loop"
	FailoverNotReady     Code = "failover-not-ready"
	PublisherMismatch    Code = "publisher-mismatch"
	NotDrained           Code = "subscription-not-drained"
)

// The findings about repairs, and about the end of a subscription.
const (
	TableEmptied       Code = "table-emptied"
	RecopyLosesRows    Code = "recopy-loses-rows"
	RecopyImpossible   Code = "recopy-impossible"
	RecopyNotRun       Code = "recopy-not-run"
	TransactionSkipped Code = "transaction-skipped"
	UnusableLSN        Code = "unusable-lsn"
	SequenceBehind     Code = "sequence-behind"
)

// The findings about a schema that follows the publisher's.
const (
	MigrationNeedsRecopy Code = "migration-needs-recopy"
	SchemaNotCopied      Code = "schema-cannot-be-copied"
	CodeGainsRights      Code = "copied-code-gains-rights"
)

// The findings about rules, and about tables that share a publication.
const (
	PatternMatchesNothing Code = "pattern-matches-nothing"
	ForbiddenColumn       Code = "forbidden-column-published"
	UnknownPublication    Code = "unknown-publication"
)

// The findings about rows and columns that would go out although they are withheld.
const (
	ChildrenNotRestricted    Code = "children-not-restricted"
	RestrictionNotConfigured Code = "restriction-not-configured"
	WithheldColumnRenamed    Code = "withheld-column-renamed"
	RestrictedTableRenamed   Code = "restricted-table-renamed"
	WithheldColumnUnmatched  Code = "withheld-column-unmatched"
	PublicationsOverlap      Code = "publications-overlap"
	CopyIgnoresRestriction   Code = "first-copy-ignores-restriction"
)

// The findings about a switchover.
const (
	SwitchoverNotReady      Code = "switchover-not-ready"
	SwitchoverLeavesBehind  Code = "switchover-leaves-behind"
	SwitchoverRowsDiffer    Code = "switchover-rows-differ"
	SwitchoverSchemaDiffers Code = "switchover-schema-differs"
	SwitchoverIncomplete    Code = "switchover-incomplete"
	SwitchoverRemoved       Code = "switchover-removed"
	PrimaryUnreachable      Code = "primary-unreachable"
	HeldBySwitchover        Code = "held-by-switchover"
)

// The findings about any resource.
const (
	StalePlan      Code = "stale-plan"
	NameTaken      Code = "name-taken"
	DeclaredTwice  Code = "declared-twice"
	LockTableFull  Code = "lock-table-full"
	ServerReadOnly Code = "server-read-only"
)

type rule struct {
	// usual is the verdict of a finding that has none of its own.
	usual Verdict
	// title follows the object's name in the summary.
	title       string
	consequence string
}

const writesFail = "PostgreSQL accepts this definition, and then fails the application's writes to these tables " +
	"(INSERT ... ON CONFLICT DO UPDATE too):"

var rules = map[Code]rule{
	PublicationNeedsVersion:   {FailsPlanUnwaivable, "needs a newer PostgreSQL", "The server would refuse it:"},
	UnidentifiedTable:         {RefusesApply, "blocks writes to a published table with no replica identity", writesFail},
	FilterOutsideIdentity:     {RefusesApply, "blocks writes: a row filter reads a column outside the replica identity", writesFail},
	ColumnListOutsideIdentity: {RefusesApply, "blocks writes: a column list does not cover the replica identity", writesFail},
	GeneratedColumnInIdentity: {RefusesApply, "blocks writes: the replica identity holds an unpublished generated column", writesFail},
	UnknownTable:              {Warns, "names a table or schema that does not exist", "The apply fails unless these exist by then:"},
	UnknownColumn:             {FailsPlan, "names a column that the table lacks", "The server would refuse it:"},
	UnknownIndex:              {FailsPlanWaivableInPlan, "names an index that cannot be a replica identity", "The table would be left without a usable identity:"},
	FilterUnmanagedColumn:     {Warns, "filters on a column that this configuration does not control", "A row filter depends on the columns that it reads:"},
	InvalidFilter:             {FailsPlan, "has a row filter that PostgreSQL refuses", "A row filter is one boolean expression over the table's own columns, with built-in types and immutable built-in functions:"},
	AmbiguousUsing:            {FailsPlan, "has an expression that may not mean what it does in your own sessions", "No name is looked up in a schema where a less privileged role can create objects, or has a function or an operator:"},
	CapturesUnmanagedTable:    {Warns, "reaches outside managed_schemas", "Whoever is responsible for these may not know that their rows leave the database, and dropping one removes it from the publication silently:"},
	UnmanagedPublication:      {Warns, "has publications that this configuration does not manage", "They can block writes and send rows out of the database without showing in any plan:"},
	UnpublishableRelation:     {FailsPlan, "names a relation that cannot be published", "Only permanent tables, plain or partitioned, can be published:"},
	SchemaWithColumnList:      {FailsPlanUnwaivable, "has both schemas and column lists", "PostgreSQL does not allow the two in one publication:"},
	PartitionFilterNeedsRoot:  {FailsPlan, "restricts a partitioned table without publishing through its root", "PostgreSQL refuses a row filter or column list on a partitioned table while changes go out under the partitions' names:"},
	RedundantFilter:           {FailsPlan, "has a row filter or column list that has no effect", "What it is meant to hold back goes out all the same:"},
	PartitionOutsideSchema:    {Warns, "publishes partitions that live in other schemas", "A published schema brings in every partition of its partitioned tables, wherever they are:"},
	ColumnListConflict:        {FailsPlan, "would send other columns than another publication of the same table", "A consumer that reads both stops at the next write to the table, and reverting the change does not unstick it:"},
	MissingPrivilege:          {Warns, "needs privileges that the role lacks", "The apply fails, and changes nothing, without them:"},
	WALLevelNotLogical:        {Warns, "is on a server whose wal_level is not logical", "Nothing can be streamed, though publications still block writes to tables without a replica identity:"},
	PublicationRenamed:        {Warns, "will be renamed", "Subscribers and connectors go on asking for the old name. After the next write they stop (PostgreSQL 14 to 17) or silently lose rows (from 18):"},
	PublicationDropped:        {Warns, "will be dropped", "Whatever reads it stops (PostgreSQL 14 to 17) or silently loses rows (from 18), and creating it again does not bring those rows back:"},
	PublicationReplaced:       {Warns, "will be dropped and created again", "A write between the two stops its consumers for good (PostgreSQL 14 to 17) or is silently lost (from 18):"},
	PublicationInUse:          {FailsPlan, "is in use", "A write while no publication has this name stops its consumers for good (PostgreSQL 14 to 17) or is silently lost (from 18):"},
	SubscriberRefreshNeeded:   {Warns, "gains tables that its subscribers must be told about", "A subscriber gets nothing from these until it is refreshed, and if it lacks one, the first write to it stops the whole subscription. With sync_schema, the subscription's next apply sees to both:"},

	PatternMatchesNothing: {Warns, "has a pattern that matches nothing", "It may be mistyped, and then does not choose or hold back what it is meant to:"},
	ForbiddenColumn:       {FailsPlan, "would send a column that never_publish forbids", "It would leave the database with each first copy and each write, and nothing takes it back:"},
	UnknownPublication:    {RefusesApplyWaivableInPlan, "names a publication that does not exist", "The apply fails unless it exists by then:"},

	ChildrenNotRestricted:    {Warns, "restricts a table and not its inheritance children", "Rows that a child holds show in queries of its parent, but the parent's row filter and column list do not hold for them:"},
	RestrictionNotConfigured: {FailsPlan, "would lift a restriction that its configuration has not applied", "It was imported, or is another resource's, so no edit says that this may leave the database, and nothing takes it back:"},
	WithheldColumnRenamed:    {FailsPlan, "would send a withheld column under another name", "An entry matches a name. It follows neither a rename nor a table that leaves its parent. The column would leave the database, and nothing takes it back:"},
	RestrictedTableRenamed:   {FailsPlan, "would lift the restriction of a table that has another name now", "The configuration restricted the table under its former name, and does not under the new one. What is withheld would leave the database, and nothing takes it back:"},
	WithheldColumnUnmatched:  {FailsPlan, "would send a column that an entry may be meant to withhold", "The entry protects nothing as it is written. The column would leave the database, and nothing takes it back:"},
	PublicationsOverlap:      {RefusesApply, "would let out through one publication what another withholds", "A consumer gets all that any of its publications sends:"},
	CopyIgnoresRestriction:   {Warns, "would copy what its publications withhold", "The first copy of a PostgreSQL 14 subscriber ignores row filters and column lists, and reads the whole table:"},

	SwitchoverNotReady:      {Warns, "is not ready to switch", "A switch would lose rows, or could not finish within max_pause:"},
	SwitchoverLeavesBehind:  {Warns, "would leave something behind", "A switch moves the subscribed tables and the sequences, and not these:"},
	SwitchoverRowsDiffer:    {RefusesApply, "would switch to a side that holds other rows", "The application would find rows gone, changed or back again:"},
	SwitchoverSchemaDiffers: {RefusesApply, "would switch to a side with another schema", "The application would fail there, or behave otherwise:"},
	SwitchoverIncomplete:    {Warns, "does not have exactly one primary", "The next apply puts this right:"},
	SwitchoverRemoved:       {Warns, "will be removed", "There is no way back after this, and the former primary stays fenced:"},
	PrimaryUnreachable:      {RefusesApply, "cannot reach its primary", "Only a failover can move it. That loses what the primary has not sent, and leaves it open until an apply reaches it:"},
	HeldBySwitchover:        {RefusesApplyUnwaivable, "is held by a switchover", "Its subscriber is the primary, or was until a failover, so it stays as it is, and disabled:"},

	StalePlan:      {RefusesApply, "has changed since Terraform read it", "The plan does not show these changes, and applying the resource would undo them:"},
	NameTaken:      {RefusesApplyWaivableInPlan, "already exists", "Terraform does not take over an object by creating it:"},
	DeclaredTwice:  {FailsPlan, "is declared by two resources", "Each undoes what the other applies, and destroying one takes the object from both:"},
	LockTableFull:  {RefusesApply, "needs more locks than the server can spare", "Once the lock table is full, the application's queries fail with \"out of shared memory\", on any table of any database:"},
	ServerReadOnly: {Warns, "cannot be changed on a read-only server", "The apply fails, and changes nothing:"},

	SendsLess:            {Warns, "will send less to its consumers", "They keep the rows that they have, and nothing tells them that these changes no longer come:"},
	SendsMore:            {Warns, "will send what it has withheld", "This leaves the database from the next write on. Rows that a consumer has missed or holds already are not sent again:"},
	ChangesMissed:        {Warns, "leaves a gap in what its consumer receives", "No refresh brings these changes back, so the two sides differ from then on:"},
	ConsumerMustMatch:    {Warns, "changes what a subscriber's table must have", "A subscriber whose table does not match stops at the next write to it:"},
	ChildrenNotPublished: {Warns, "lists a table without its inheritance children", "Rows that the children hold show in queries of the table, but are neither copied nor sent:"},
	ChildrenNotExcepted:  {Warns, "excepts a table without its inheritance children", "Rows that the children hold show in queries of the table, and are copied and sent all the same:"},
	RowSecurityHidesRows: {Warns, "has tables whose row security hides rows from the first copy", "The copy succeeds without those rows, and later updates of them are skipped:"},
	ReplicationLimit:     {Warns, "needs more than a server's replication settings allow", "The server accepts the subscription, and then no row arrives until there is room:"},
	ReplicationLoop:      {Warns, "sends changes round between two servers", "Each change comes back to the server that made it, where it doubles a row or stops on a duplicate key:"},
	FailoverNotReady:     {Warns, "asks for failover, which the standbys are not set up for", "After a promotion the slot is missing, or its consumer is ahead of the new primary:"},
	PublisherMismatch:    {Warns, "does not read the server that its publisher argument names", "The checks and waits would judge another server than the one that sends the rows:"},
	NotDrained:           {RefusesApplyUnwaivable, "cannot be drained", "With drain, it stops only once every change committed on the publisher has arrived:"},

	MigrationNeedsRecopy: {RefusesApply, "cannot follow a migration without a new copy", "No stream carries what a migration does to the rows that are there, and sync_schema does not guess it:"},
	SchemaNotCopied:      {RefusesApply, "needs something that the subscriber cannot have", "sync_schema cannot create these as the publisher has them:"},
	CodeGainsRights:      {RefusesApply, "would copy code that gains rights on the subscriber", "Whoever may change this code on the publisher could then act as another role on the subscriber:"},

	TableEmptied:       {Warns, "will empty tables and copy them again", "Readers find them empty until the copy is done, and rows and values that only the subscriber has are lost:"},
	RecopyLosesRows:    {RefusesApply, "would lose rows that a new copy does not bring back", "Emptying a table removes all of its rows, wherever they came from, and is replicated like any write:"},
	RecopyImpossible:   {RefusesApplyUnwaivable, "cannot copy a table again", "No table is emptied unless its copy can follow:"},
	RecopyNotRun:       {Warns, "only records its recopy entries", "This is its first apply since it was imported, and they may stand for copies that were made long ago:"},
	TransactionSkipped: {Warns, "will skip a transaction", "All of its changes are lost to the subscriber, and not only the one that fails:"},
	UnusableLSN:        {RefusesApplyUnwaivable, "cannot use a position in the WAL", "The server would accept it in silence, and then do nothing or pass over other changes:"},
	SequenceBehind:     {Warns, "leaves sequences behind their tables", "Replicated rows do not move a sequence on, so an insert on the subscriber would repeat a value, or fail on a duplicate key:"},

	SubscriptionNeedsVersion: {FailsPlanUnwaivable, "needs a newer PostgreSQL", "The server would refuse it:"},
	PasswordInState:          {Warns, "keeps a password in Terraform's state", "Anyone who can read the state or a saved plan can read it:"},
	UndeclaredPublication:    {Warns, "names a publication that does not exist", "A write on the publisher before it exists stops the consumer for good (PostgreSQL 14 to 17) or is silently lost (from 18):"},
	SubscriptionNotRunning:   {Warns, "is not replicating", "Its tables fall behind, and its slot holds WAL on the publisher meanwhile:"},
	CopyIntoFilledTable:      {RefusesApply, "would copy into tables that already hold rows", "The copy adds every row again, so it duplicates them or fails on a duplicate key over and over:"},
	SubscribedTwice:          {RefusesApply, "would bring tables the same changes as another subscription", "Every row would arrive twice, or stop one of the two on a duplicate key:"},
	SubscriptionDropped:      {Warns, "will be dropped", "Its tables keep their rows and stop following the publisher:"},
	SubscriberSchemaMismatch: {Warns, "has tables that cannot take what the publisher sends", "DDL is not replicated, and the first change that does not fit stops the whole subscription:"},
	UnmanagedSubscription:    {Warns, "has subscriptions that this configuration does not manage", "They write to its tables and hold WAL on their publishers without showing in any plan:"},
	PublisherUnreachable:     {Warns, "could not be checked against its publisher", "The plan cannot tell whether its publications, slot and tables are in order, or whether a refresh is due:"},
	SlotLost:                 {Warns, "has lost its place in the WAL", "The changes that were not yet read are gone, and streaming cannot resume:"},
	SlotRetainsWAL:           {Warns, "holds WAL without limit", "The WAL grows until the disk is full and the server stops:"},
	SlotDropped:              {Warns, "will be dropped", "Its consumer loses its position, and a new slot starts at the present:"},
	UnusableForeignServer:    {Warns, "cannot connect through its foreign server", "The server refuses to set it, and a subscription that has it already cannot start a worker:"},
	DeadRowsRetained:         {Warns, "keeps vacuum from removing dead rows", "Tables grow in every database of the subscriber's server, for as long as this lasts:"},
	SequencesNotCopied:       {Warns, "does not get the values of its sequences", "Rows still arrive, but once the subscriber takes writes it hands out numbers that they have already:"},
	SequenceGoesBack:         {Warns, "would set sequences back", "It copies the publisher's values whatever the subscriber's are, and inserts on the subscriber may then fail on a duplicate key:"},
}

// predictsRefusal reports whether the code fails a plan only because the server would refuse the change. A waiver then
// helps only if the same run cures the cause.
func (c Code) predictsRefusal() bool {
	return slices.Contains([]Code{UnknownColumn, UnknownIndex, InvalidFilter, UnpublishableRelation, PartitionFilterNeedsRoot}, c)
}

// UsualVerdict is the verdict of the code's findings, unless a check gives them another.
func (c Code) UsualVerdict() Verdict { return rules[c].usual }

// Codes lists every code in order.
func Codes() []Code { return slices.Sorted(maps.Keys(rules)) }
