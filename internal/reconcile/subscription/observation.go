package subscription

import (
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile/stream"
)

// snapshot is the first reading of the subscriber, which every plan and apply takes.
type snapshot struct {
	database ir.Name
	// live is nil if the subscription does not exist.
	live   *ir.Subscription
	status ir.Status
	// names holds the names of all the database's subscriptions.
	names    ir.Names
	server   ir.Server
	capacity ir.Capacity
	moment   ir.Moment
	// applied is the end of the last transaction that was applied, or "" if the role may not see it.
	applied string
	// fences holds the records of the database's switchovers, by their stems.
	fences map[ir.Name]ir.FenceRecord
	// displaced holds the tables that an interrupted recopy has left under a temporary name.
	displaced []ir.DisplacedTable
	// earlierAnswer is nil unless the snapshot is that of the resource's refresh, which has asked the publisher too.
	earlierAnswer *earlierAnswer
}

// fence is the record of the named subscription's switchover, or zero.
func (s snapshot) fence(subscription ir.Name) ir.FenceRecord {
	return s.fences[ir.SwitchoverStem(s.database, subscription)]
}

// held reports whether the subscription exists, and a switchover has made its subscriber the primary.
func (s snapshot) held() bool {
	return s.live != nil && s.fence(s.live.Name).HoldsSubscription()
}

// observation is everything that was read from the two servers for one decision. Each field is written once, and stays
// zero if the change does not call for that reading. The groups are the rounds of observe.
type observation struct {
	snapshot
	// facts holds the subscriber's server, its tables and sequences that have published names, and the roles involved.
	facts ir.Facts
	// publisherFenced is set if a switchover that has since been destroyed has left the publisher closed to writes.
	publisherFenced bool

	// lost is nil unless the subscription has lost its list of tables. The status then lists those that the change puts back.
	lost *lostTablesReading

	// The readings of the link.

	foreignServer *foreignServerReading
	// recopyTables holds the tables that may be copied again, with their partitions and ancestors.
	recopyTables ir.LocalTables
	publisher    publisherReading
	// workerHealth is a second look at an apply worker that the publisher's slot does not seem to feed.
	workerHealth *linkcheck.Health
	schema       schemaReading
	// returns holds the publisher's subscriptions that may read this database.
	returns []linkcheck.ReturnStream
	// slotRefusal is the publisher's message if the slot holds a write from before one of the publications existed.
	slotRefusal string
	tables      stream.SubscriberTables

	// ledger is the request's, with what the readings of the link show.
	ledger ir.Ledger

	// The readings on which the steps depend.

	// standInTables holds the tables that a stand-in subscription found published, before a recopy.
	standInTables map[ir.TableName]bool
	skip          skipReading
	// formerSlotEmpty is set if the slot that the change gives up is proved to hold no change that is still to be applied.
	formerSlotEmpty bool
	// originUnset is set if the subscription's origin was read, and has no position.
	originUnset bool
	sequences   sequenceReading

	// The readings by which the steps are checked.

	repairRights ir.RepairRights
	destinations destinations
	// workers is read for the tables that get their first rows through the change.
	workers workerReading
	// onlyPlans is set in a replacement's plan if the role could not even drop a subscription, so that another role will apply it.
	onlyPlans bool
	// formerSent is the publisher's answer about the publications that are read now, where a new one may not fit.
	formerSent *ir.Publisher
	// duplicates holds the tables into which the slot's next transaction inserts a key that is there already.
	duplicates map[ir.TableName]ir.Name
	// origin is the position that the subscription has applied, or "" if the role may not see it.
	origin      string
	reselection *reselectionReading
	// publisherByAddress is the answer of the provider's entry that has conninfo's address, where the resource names none.
	publisherByAddress *ir.Publisher
	// formerPublications is the publisher's answer about the publications that the subscription reads before the change.
	formerPublications publisherReading
	lockTable          *ir.LockTable
	drain              *drainReading
}

// publisherReading has an answer or an error, or neither if the publisher was not asked.
type publisherReading struct {
	answer *ir.Publisher
	err    error
	// nameUnfit is set if the error is that a publication's name does not fit the encoding of the publisher's database.
	nameUnfit bool
}

// foreignServerReading is a foreign server as the subscription's future owner and its present owner find it.
type foreignServerReading struct{ ofOwner, ofPresentOwner ir.ForeignServer }

// skipReading says where a subscription with a new skip_lsn stands.
type skipReading struct {
	// applying is set if a worker gets on, and failures counts the workers that have not.
	applying bool
	failures int64
	// origin is the position that has been applied, or "" if the role may not see it.
	origin string
	// next is the slot's next transaction, unless slotErr says why that could not be read.
	next    ir.Transaction
	slotErr error
}

// reselectionReading holds, from the publisher, the publications that are read before and after the change.
type reselectionReading struct {
	before, after []*ir.Publication
	tables        *ir.Tables
	err           error
}

// drainReading is what shows whether a subscription can be drained.
type drainReading struct {
	// publisherFenced is as in an observation. Nothing else is read then.
	publisherFenced bool
	publisher       publisherReading
	// slotHoldsChanges and slotErr are read only for a disabled subscription.
	slotHoldsChanges bool
	slotErr          error
}

// failureReading is what was seen of a subscription that is not replicating.
type failureReading struct {
	// first is the status when the watch began, and health holds the last two looks.
	first  ir.Status
	health linkcheck.Health
	// filled holds the uncopied tables that have rows, and rolledBack the tables whose inserts were rolled back meanwhile.
	filled, rolledBack []ir.TableName
	// pathNeeds holds the functions of the subscribed tables that need a search_path.
	pathNeeds []ir.PathNeed
	// slot is nil unless the slot's next transaction was asked for.
	slot *failingSlotReading
}

// failingSlotReading is the transaction at which a subscription stands.
type failingSlotReading struct {
	origin string
	next   ir.Transaction
	// inUse is set if another process kept the slot from being read.
	inUse bool
	// refusal and duplicates are as slotRefusal and duplicates in an observation.
	refusal    string
	duplicates map[ir.TableName]ir.Name
	// references holds the foreign keys that rule out the transaction's TRUNCATE.
	references []ir.Reference
}

// forecast holds the readings that only a plan takes, after its decision, for its warnings.
type forecast struct {
	// filled holds every table of a new subscription's database, if all have rows and the published ones are not known.
	filled []ir.TableName
	health healthReading
	// dropped is set if the refresh before this plan found the subscription gone. formerFilled then holds those of its
	// tables that have rows.
	dropped      bool
	formerFilled []ir.TableName
}

// healthReading says how a subscription that should be running is getting on.
type healthReading struct {
	// status is the latest look.
	status ir.Status
	// failure is nil unless the subscription is not replicating.
	failure *failureReading
	// afterSequenceWait is the status at the end of a wait for sequences whose copy has failed before, or zero.
	afterSequenceWait ir.Status
}

// preview is what an apply without the publisher learns from stand-in subscriptions, before a refresh or a change of publications.
type preview struct {
	// published is nil if the stand-in showed no tables.
	published map[ir.TableName]bool
	// missing holds the subscriber's warnings of publications that do not exist, which it gives from PostgreSQL 15.
	missing []string
	// empty holds the new publications in which PostgreSQL 14 finds no table.
	empty ir.Names
	added addedTablesReading
}

// addedTablesReading is the subscriber's side of the tables that are about to be subscribed.
type addedTablesReading struct {
	names        []ir.TableName
	destinations destinations
	tables       stream.SubscriberTables
	workers      workerReading
	capacity     ir.Capacity
}
