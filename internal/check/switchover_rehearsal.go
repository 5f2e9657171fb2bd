package check

import (
	"fmt"
	"slices"
	"time"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// notableLag is the WAL past which a plan names a stream as behind.
const notableLag = 16 << 20

func notReady(problem, remedy string) Finding {
	return Finding{Code: SwitchoverNotReady, Attribute: AtPrimary, Problem: problem, Remedy: advise(remedy)}
}

// stopping marks findings that refuse a switch. With final, no waiver helps.
func stopping(findings []Finding, final bool) []Finding {
	for i := range findings {
		findings[i].Imminent, findings[i].Final = true, final
	}
	return findings
}

// Rehearsed has the findings of a switch only warn, for a run that makes none.
func Rehearsed(findings []Finding) []Finding {
	findings = slices.Clone(findings)
	for i := range findings {
		findings[i].Imminent, findings[i].Final, findings[i].OnlyWarns = false, false, true
	}
	return findings
}

// Stream finds what keeps the stream from proving that the follower has every row.
func (s Switchover) Stream() []Finding {
	if s.Leader() == s.Subscriber {
		return s.streamBack()
	}
	forward, status := s.Subscriber.Incoming, s.Subscriber.Status
	var findings []Finding
	switch slot := s.Publisher.Slot; {
	case slot == nil || slot.Lost():
		findings = append(findings, notReady(fmt.Sprintf("slot %q is missing on the publisher, or lost", forward.Slot), "Mend the subscription first. Its own plan says how."))
	case !forward.Enabled:
		findings = append(findings, notReady("the subscription is disabled", "Enable the subscription."))
	}
	const refresh = "Give the subscriber every published table, and refresh the subscription. With publisher set, its apply does that."
	added, removed := tableChanges(&ir.Publisher{Sent: s.Sent}, status)
	for _, table := range added {
		findings = append(findings, ofTable(notReady("is published and not subscribed", refresh), table))
	}
	for _, table := range removed {
		findings = append(findings, ofTable(notReady("is subscribed and no longer published", refresh), table))
	}
	findings = append(findings, s.missingPublications()...)
	findings = append(findings, uncopied(status)...)
	return slices.Concat(stopping(findings, true), stopping(s.partlySent(), false), stopping(s.unloggedOnSubscriber(), s.Desired.Reverse != nil))
}

// unloggedOnSubscriber also finds the placeholder of a recopy that was cut short.
func (s Switchover) unloggedOnSubscriber() []Finding {
	var findings []Finding
	for _, table := range ir.SortedTables(s.Fenced(s.Subscriber)) {
		if s.Subscriber.Facts.Tables.Get(table).Persistence != ir.Permanent {
			findings = append(findings, ofTable(notReady("is unlogged on the subscriber, where a crash empties it and no stream can read it",
				"Make the table logged. If a recopy of it was cut short, apply the subscription first."), table))
		}
	}
	return findings
}

func (s Switchover) missingPublications() []Finding {
	var findings []Finding
	for _, name := range s.Subscriber.Incoming.Publications {
		if !slices.ContainsFunc(s.Forward, func(p *ir.Publication) bool { return p.Name == name }) {
			findings = append(findings, notReady(fmt.Sprintf("publication %s does not exist on the publisher", name), "Create the publication."))
		}
	}
	return findings
}

func uncopied(status ir.Status) []Finding {
	var findings []Finding
	for _, table := range status.Uncopied() {
		findings = append(findings, ofTable(notReady("has not finished its first copy", "Wait for the copy. With wait_for_sync, the subscription's apply does that."), table))
	}
	return findings
}

func (s Switchover) partlySent() []Finding {
	var findings []Finding
	const remedy = "Publish every row, column and operation, and copy the table again."
	for _, table := range ir.SortedTables(s.Sent.Sources) {
		source := s.Sent.Sources[table]
		if len(source.Filtered) > 0 {
			findings = append(findings, ofTable(notReady("has a row filter, so the subscriber has only some of its rows", remedy), table))
		}
		var withheld []ir.Name
		for _, column := range s.Publisher.Facts.Tables.Get(table).Columns {
			if column.Generation == ir.NotGenerated && !s.Sent.Tables[table].Has(column.Name) {
				withheld = append(withheld, column.Name)
			}
		}
		if len(withheld) > 0 {
			findings = append(findings, ofTable(notReady("is published without "+namedColumns(ir.NewNames(withheld...)), remedy), table))
		}
		if lacking := ir.AllActions &^ source.Actions; lacking != 0 {
			findings = append(findings, ofTable(notReady("is published without "+lacking.String(), remedy), table))
		}
	}
	return findings
}

func (s Switchover) streamBack() []Finding {
	final := slices.Concat(s.missingPublications(), uncopied(s.Publisher.Status))
	for _, table := range ir.SortedTables(s.Sent.Sources) {
		if !s.Subscriber.Has(table) {
			final = append(final, ofTable(notReady("is published, and the subscriber lacks it", "Create the table on the subscriber too."), table))
		}
	}
	var waivable []Finding
	for _, table := range ir.SortedTables(s.Newcomers(s.Subscriber)) {
		if s.Subscriber.Facts.Tables.Get(table).Stores() {
			waivable = append(waivable, ofTable(notReady("is new on the subscriber, and its rows do not reach the publisher", "Create the table on the publisher too, and apply."), table))
		}
	}
	if s.Desired.Reverse == nil {
		waivable = append(waivable, Finding{
			Code: ChangesMissed, Attribute: AtPrimary, Title: "would go back without a reverse stream", Consequence: "The publisher would take writes again without them, and the two sides would differ from then on:",
			Problem: "what was written on the subscriber has not reached the publisher", Remedy: advise("Stay on the subscriber, unless nothing has been written there."),
		})
	}
	return append(stopping(final, true), stopping(waivable, false)...)
}

// Inflows finds the other subscriptions that write to the leader's tables, whose workers no fence stops.
func (s Switchover) Inflows(inflows []ir.Inflow) []Finding {
	leader := s.Leader()
	fenced := s.Fenced(leader)
	var findings []Finding
	for _, inflow := range inflows {
		own := leader.Incoming != nil && leader.Incoming.Name == inflow.Name
		if at := slices.IndexFunc(inflow.Tables, func(table ir.TableName) bool { return fenced[table] }); at >= 0 && inflow.Enabled && !own {
			finding := notReady(fmt.Sprintf("subscription %s writes to %s on the %s, and would go on past the fence", inflow.Name, inflow.Tables[at], leader.Side),
				"Drain and disable that subscription first, and subscribe the new primary in its place.")
			finding.Object = inflow.Name
			findings = append(findings, finding)
		}
	}
	return stopping(findings, false)
}

// OtherFences finds those that would keep the new primary closed, or that show the primary to be a third server.
func (s Switchover) OtherFences() []Finding {
	var findings []Finding
	for _, end := range []*ir.End{s.Publisher, s.Subscriber} {
		fenced, named := s.Fenced(end), map[ir.Name]bool{}
		for _, table := range ir.SortedTables(end.Fence.ClosedByOthers) {
			stem := end.Fence.ClosedByOthers[table]
			if !fenced[table] || named[stem] {
				continue
			}
			named[stem] = true
			findings = append(findings, Finding{
				Code: SwitchoverNotReady, Attribute: AtPrimary, Object: stem, Problem: fmt.Sprintf("on the %s, another switchover's fence, %s, closes %s", end.Side, stem, table),
				Remedy: []Fix{{fmt.Sprintf("If that switchover has been destroyed, and no other server takes these writes, run on the %s:", end.Side), sqlgen.LiftFence(stem)}},
			})
		}
	}
	return stopping(findings, true)
}

// Delays finds what a switch would have to wait for before its pause. health is the stream's, and writers are the leader's
// that have lasted a moment.
func (s Switchover) Delays(health Health, writers []ir.TableWriter) []Finding {
	leader, follower := s.Leader(), s.Follower()
	var findings []Finding
	const wait = "A switch first waits for this, with writes going on, and gives up if it lasts."
	switch slot := leader.Slot; {
	case !s.Streams() || !follower.Incoming.Enabled:
	case !health.Applying():
		findings = append(findings, notReady(fmt.Sprintf("subscription %s on the %s is not replicating, and its lag is %s", follower.Incoming.Name, follower.Side, size(slot.Unread)),
			fmt.Sprintf("The %s's log has the cause.", follower.Side)))
	case health.Before.Blocked && health.Now.Blocked:
		findings = append(findings, notReady(fmt.Sprintf("the %s is behind, with a lag of %s, and its worker, pid %d, waits for a lock", follower.Side, size(slot.Unread), health.Now.Worker), wait))
	case slot.Unread > notableLag:
		findings = append(findings, notReady(fmt.Sprintf("the %s is behind, with a lag of %s", follower.Side, size(slot.Unread)), wait))
	}
	for _, writer := range LongWriters(writers, s.Desired.MaxPause) {
		findings = append(findings, notReady(fmt.Sprintf("on the %s, %s", leader.Side, DescribeWriter(writer)), wait))
	}
	return findings
}

// LongWriters picks the transactions that may well outlast a pause.
func LongWriters(writers []ir.TableWriter, maxPause time.Duration) []ir.TableWriter {
	return slices.DeleteFunc(slices.Clone(writers), func(writer ir.TableWriter) bool { return writer.Age >= 0 && writer.Age < maxPause/4 })
}

// DescribeWriter says who holds a switch up.
func DescribeWriter(writer ir.TableWriter) string {
	switch {
	case writer.Prepared:
		return writer.Who + " is not decided"
	case writer.Age < 0:
		return writer.Who + " has a write transaction open"
	}
	return fmt.Sprintf("%s has had a write transaction open for %s", writer.Who, writer.Age.Round(100*time.Millisecond))
}

// Counters finds the sequences that could not be copied exactly. The values are those that could be read.
func (s Switchover) Counters(copies []ir.CounterCopy, from, to map[ir.TableName]ir.CounterValue) []Finding {
	var findings []Finding
	follower := s.Follower().Side
	for _, pair := range copies {
		name := pair.From.Name
		value, known := from[name]
		switch {
		case pair.To == nil && pair.Bound:
			findings = append(findings, stopping([]Finding{ofTable(notReady(fmt.Sprintf("is a sequence of %s that the %s lacks", pair.From.Serves[0], follower),
				fmt.Sprintf("Create the sequence on the %s, with the column's default.", follower)), name)}, false)...)
		case pair.To == nil:
			findings = append(findings, ofTable(leftBehind(fmt.Sprintf("is a sequence that the %s lacks", follower), fmt.Sprintf("Create it on the %s, if the application calls it.", follower)), name))
		case known && (value.Last < pair.To.Min || value.Last > pair.To.Max):
			findings = append(findings, stopping([]Finding{ofTable(notReady(fmt.Sprintf("stands at %d, and the %s's takes only %d to %d", value.Last, follower, pair.To.Min, pair.To.Max),
				"Give the sequence the same type and bounds on both sides."), name)}, true)...)
		case known && !pair.Bound && goesBack(pair.To, to[pair.To.Name], value):
			findings = append(findings, ofTable(Finding{
				Code: SequenceGoesBack, Attribute: AtPrimary, Title: "would set sequences back", Consequence: "A switch copies the primary's values, so numbers that the other side has given out would come again:",
				Problem: fmt.Sprintf("stands at %d on the %s, and at %d on the primary", to[pair.To.Name].Last, follower, value.Last), Remedy: advise("Move the primary's sequence on first."),
			}, name))
		}
	}
	return findings
}

func goesBack(counter *ir.Counter, now, next ir.CounterValue) bool {
	return now.Called && !counter.Cycles && now.Last != next.Last && now.Last > next.Last != counter.Descends
}

// Unreplicated is what a leader has that no stream carries.
type Unreplicated struct {
	MaterializedViews []ir.TableName
	LargeObjects      bool
	// Slots holds all of the server's.
	Slots []*ir.SlotStatus
}

func leftBehind(problem, remedy string) Finding {
	return Finding{Code: SwitchoverLeavesBehind, Problem: problem, Remedy: advise(remedy)}
}

var copySlot = ir.LazyRegexp(`^pg_[0-9]+_sync_`)

// LeftBehind finds all that a switch would not move.
func (s Switchover) LeftBehind(rest Unreplicated) []Finding {
	leader := s.Leader()
	fenced, newcomers := s.Fenced(leader), s.Newcomers(leader)
	var findings []Finding
	for _, slot := range rest.Slots {
		if slot.Database == leader.Facts.Server.Database && !slot.Temporary && !copySlot().MatchString(string(slot.Name)) && (leader.Slot == nil || slot.Name != leader.Slot.Name) {
			finding := leftBehind(fmt.Sprintf("slot %s has another consumer, which would go on reading the %s", slot.Name, leader.Side),
				"Another consumer gets the new primary's changes only while the former one follows it, and none with origin = none. Give it a slot on the new primary.")
			finding.Object = slot.Name
			findings = append(findings, finding)
		}
	}
	if rest.LargeObjects {
		finding := leftBehind("the database has large objects", "Copy large objects with pg_dump, while the application changes none.")
		finding.Object = "pg_largeobject"
		findings = append(findings, finding)
	}
	for _, view := range rest.MaterializedViews {
		findings = append(findings, ofTable(leftBehind("is a materialized view", "Refresh each materialized view on the new primary."), view))
	}
	for _, table := range leader.Facts.Tables.All() {
		switch {
		case table.Kind != ir.KindTable || table.OfExtension || table.Name.Schema == ir.OwnSchema:
		case table.Persistence == ir.Unlogged:
			findings = append(findings, ofTable(leftBehind("is an unlogged table", "Make an unlogged table logged, or copy it by hand if its rows matter."), table.Name))
		case !fenced[table.Name] && !newcomers[table.Name]:
			findings = append(findings, ofTable(leftBehind("is a table that is not subscribed, nor fenced", "Publish each table that is to move with the primary."), table.Name))
		}
	}
	return findings
}
