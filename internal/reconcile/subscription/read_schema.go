package subscription

import (
	"context"
	"errors"
	"slices"

	"terraform-provider-postgresql/internal/reconcile/follow"
)

// schemaReading is the subscriber's schema beside the publisher's. It is zero unless sync_schema acts in the change.
type schemaReading struct {
	plan *follow.Plan
	// err is set if the publisher has answered, and its schema could not be read.
	err error
}

// readSchema uses the follower that the resource's refresh or an earlier round of the apply has left.
func (r reader) readSchema(ctx context.Context, seen observation) (schemaReading, error) {
	link := decideLink(r.req, seen)
	if !syncsSchema(r.req, seen) || link.Publisher == nil {
		return schemaReading{}, nil
	}
	if hasSchemaAtHand(r.req, seen) {
		return seen.earlierAnswer.schema, nil
	}
	if r.schema.follower == nil {
		request := follow.Request{
			Mode: r.req.SyncSchema, Link: link.Link, Recopy: slices.Concat(askedRecopies(r.req), unfinishedRecopies(r.req, seen)), Notes: r.req.SchemaNotes,
			Finishes: r.req.WaitForSync, IsWaived: r.isWaived,
		}
		ends := follow.Ends{Subscriber: r.subscriber, Publisher: r.publisherOf(link.Subscription)}
		follower, err := follow.Look(ctx, ends, request, seen.live, seen.status, r.req.purpose != forApply)
		if _, ofPublisher := errors.AsType[follow.PublisherError](err); ofPublisher {
			return schemaReading{err: err}, ctx.Err()
		} else if err != nil {
			return schemaReading{}, err
		}
		r.schema.follower = follower
	}
	return schemaReading{plan: r.schema.follower.Plan()}, nil
}

// hasSchemaAtHand reports whether the refresh's decision holds for the change. A refresh knows none of the resource's waivers.
func hasSchemaAtHand(req request, seen observation) bool {
	if _, atHand := answerAtHand(req, seen); !atHand || wantsRecopy(req, seen) {
		return false
	}
	earlier := seen.earlierAnswer
	return earlier.schemaMode == req.SyncSchema && earlier.copyData == req.CopyData && (len(req.Waivers) == 0 || len(earlier.schema.plan.Findings) == 0)
}

// schemaWork holds the follower of one plan or apply, once there is one.
type schemaWork struct{ follower *follow.Follower }
