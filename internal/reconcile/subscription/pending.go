package subscription

import (
	"context"
	"maps"
	"slices"
	"strings"

	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/follow"
)

// earlierAnswer is what the publisher has told the resource's refresh, about the subscription as the server has it.
type earlierAnswer struct {
	publisherReading
	access     PublisherAccess
	connection ir.ConnInfo
	// schema was decided for this sync_schema and this copy_data.
	schema     schemaReading
	schemaMode ir.SyncMode
	copyData   bool
}

// Stored is what the state says of a subscription, as far as its refresh needs that.
type Stored struct {
	Access      PublisherAccess
	ConnInfo    ir.ConnInfo
	CopyData    bool
	SyncSchema  ir.SyncMode
	SchemaNotes follow.Notes
}

// ReadPending follows Read, and words what sync_schema and a refresh that is due would do. It gives nothing where that cannot be told, which
// is for the plan to report. The plan that follows uses the publisher's answer too. It renews stored.SchemaNotes.
func ReadPending(ctx context.Context, c *reconcile.Client, database, name ir.Name, stored *Stored) []string {
	access := stored.Access
	s := reconcile.TakeReading[snapshot](c, database, name)
	defer reconcile.SaveReading(c, database, name, s)
	if s == nil || s.held() || !access.Configured() {
		return nil
	}
	asItIs := *s.live
	if len(asItIs.Connection) == 0 {
		// A login without the password, which only the configuration has, would fail on every refresh.
		if access.Entry == "" && stored.ConnInfo["password"] == "" {
			return nil
		}
		asItIs.Connection = stored.ConnInfo
	}
	change := Change{Database: database, Desired: &asItIs, Prior: s.live, Access: access, CopyData: stored.CopyData, SyncSchema: stored.SyncSchema, SchemaNotes: stored.SchemaNotes}
	req, err := newRequest(c, change, forDescription)
	if err != nil || req.entryUnknown {
		return nil
	}
	r := newReader(c, req)
	reading := askPublisher(ctx, r.publisherOf(&asItIs), &asItIs, asItIs.Slot)
	s.earlierAnswer = &earlierAnswer{publisherReading: reading, access: access, connection: asItIs.Connection}
	if reading.answer == nil {
		return nil
	}
	if len(describeTableChanges(reading.answer, s.status, nil)) == 0 && stored.SyncSchema == "" {
		return nil
	}
	seen := newObservation(*s)
	if err := r.readPublisher(ctx, &seen); err != nil {
		return nil
	}
	if seen.schema, err = r.readSchema(ctx, seen); err != nil {
		return nil
	}
	if seen.schema.plan != nil {
		s.earlierAnswer.schema, s.earlierAnswer.schemaMode, s.earlierAnswer.copyData = seen.schema, stored.SyncSchema, stored.CopyData
		stored.SchemaNotes = seen.schema.plan.RestingNotes
	}
	var pending []string
	if decideLink(req, seen).refresh {
		pending = describeTableChanges(reading.answer, s.status, seen.schema.plan)
	}
	if seen.schema.plan != nil {
		return seen.schema.plan.Pending(pending)
	}
	return pending
}

// answerAtHand gives the answer that the refresh got, unless the change would ask the publisher something else.
func answerAtHand(req request, seen observation) (_ publisherReading, atHand bool) {
	earlier := seen.earlierAnswer
	if earlier == nil || earlier.access != req.Access || len(diff.Subscription(seen.live, target(req, seen), diff.Intent{})) > 0 {
		return publisherReading{}, false
	}
	asked, wanted := earlier.connection, resulting(req, seen).Connection
	// An entry has a login of its own.
	if req.Access.Entry != "" {
		asked, wanted = asked.Public(), wanted.Public()
	}
	return earlier.publisherReading, maps.Equal(asked, wanted)
}

// askPublisherOnce spares a plan the question that its refresh has just asked.
func (r reader) askPublisherOnce(ctx context.Context, seen observation) publisherReading {
	if reading, atHand := answerAtHand(r.req, seen); atHand {
		return reading
	}
	result := resulting(r.req, seen)
	return askPublisher(ctx, r.publisherOf(result), result, liveOrNew(seen).Slot)
}

// describeTableChanges has an entry for each table that a refresh takes on or gives up. schema may be nil. A table that it renames
// stays subscribed.
func describeTableChanges(publisher *ir.Publisher, status ir.Status, schema *follow.Plan) []string {
	added, removed := linkcheck.TableChanges(publisher, status)
	if schema != nil {
		isRenamed := map[ir.TableName]bool{}
		for name, former := range schema.Renamed {
			isRenamed[name], isRenamed[former] = true, true
		}
		added = slices.DeleteFunc(added, func(table ir.TableName) bool { return isRenamed[table] })
		removed = slices.DeleteFunc(removed, func(table ir.TableName) bool { return isRenamed[table] })
	}
	var entries []string
	for _, table := range added {
		entries = append(entries, "take on "+table.String())
	}
	for _, table := range removed {
		entries = append(entries, "give up "+table.String())
	}
	return entries
}

// tableChangesComment names, for show_sql, the tables that the statements take on or give up if the publisher stays as it is.
func tableChangesComment(seen observation, a action) string {
	if a.link.Publisher == nil || !diff.Refreshes(a.steps.definition) {
		return ""
	}
	var comment strings.Builder
	for _, entry := range describeTableChanges(a.link.Publisher, seen.status, seen.schema.plan) {
		comment.WriteString("\n-- " + ir.OneLine(entry))
	}
	return comment.String()
}

// withSchemaScripts puts the statements of sync_schema around those of the subscription, for show_sql.
func withSchemaScripts(req request, seen observation, a action, sql string) string {
	if seen.schema.plan == nil {
		return sql
	}
	before, after := seen.schema.plan.Scripts()
	heading := "-- A later apply runs these, once the copy is done.\n"
	if finishesSchema(req, seen, a) {
		heading = "-- The apply runs these once the subscription has caught up.\n"
	}
	if after != "" {
		after = heading + after
	}
	return strings.Join(slices.DeleteFunc([]string{before, sql, after}, func(part string) bool { return part == "" }), "\n")
}
