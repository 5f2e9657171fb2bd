package base

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/reconcile"
)

// record is what the calls of one provider process know of one object, whichever resources they are for.
type record[M Model, N Notes[N]] struct {
	// state and handover are those of the resource that last refreshed or planned the object.
	state    M
	handover Handover[N]
	// unplanned counts the resources that have refreshed it, and whose plan is still to come.
	unplanned int
	// vanished holds the definitions of a resource whose refresh found it gone.
	vanished []Digest

	declarations []declaration
	// destroyed is set by the plan of a destroy, and vacated by one that moves its resource to another name.
	destroyed, vacated bool

	applying *applyState
}

// declaration is one resource's plan to have the object.
type declaration struct {
	digest Digest
	// keeps is set if the resource has the object already.
	keeps bool
	// unchanged is set if its configuration is the one that was last applied.
	unchanged bool
}

// applyState orders a create and a drop of one object by two resources, which Terraform runs in any order or at once.
type applyState struct {
	sync.Mutex
	applied bool
	// wanted is set once a create or a rename has failed because the object has the name.
	wanted bool
}

func (l *lifecycle[M, N]) updateRecord(object ObjectRef, change func(*record[M, N])) record[M, N] {
	return reconcile.RunMapOf[string, record[M, N]](l.session.Client).Update(object.Database, object.Name, change)
}

func (l *lifecycle[M, N]) record(object ObjectRef) record[M, N] {
	return reconcile.RunMapOf[string, record[M, N]](l.session.Client).Get(object.Database, object.Name)
}

func (l *lifecycle[M, N]) applyState(object ObjectRef) *applyState {
	return l.updateRecord(object, func(r *record[M, N]) { r.applying = cmp.Or(r.applying, &applyState{}) }).applying
}

func (r *record[M, N]) notePlanned() { r.unplanned = max(r.unplanned-1, 0) }

// awaitRecord waits up to limit for other resources to make the record ready, and returns it either way.
func (l *lifecycle[M, N]) awaitRecord(ctx context.Context, object ObjectRef, limit time.Duration, ready func(record[M, N]) bool) record[M, N] {
	if now := l.record(object); ready(now) {
		return now
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	_ = reconcile.Poll(ctx, func() (bool, error) { return ready(l.record(object)), nil }) // The caller goes on with what there is.
	return l.record(object)
}

func (r record[M, N]) isKept() bool {
	return slices.ContainsFunc(r.declarations, func(d declaration) bool { return d.keeps })
}

// duplicates judges a declaration against the earlier ones.
func (r record[M, N]) duplicates(resourceType *Type, own declaration) []check.Finding {
	attribute := check.Attribute(resourceType.Key.attribute)
	if own.keeps && (r.destroyed || r.vacated) && !resourceType.IsSetting {
		return []check.Finding{check.DroppedButKept()}
	}
	if len(r.declarations) == 0 {
		return nil
	}
	other := r.declarations[0]
	canShare := resourceType.IsSetting || own.keeps && other.keeps
	if canShare && own.digest == other.digest {
		return []check.Finding{check.Duplicate(attribute, "another resource of this run declares it too", check.Warns)}
	}
	problem := "another resource of this run declares it otherwise"
	if !canShare {
		problem = "another resource of this run declares it too, so a create must fail"
	}
	// Two that have both been applied as they stand only warn, so that they can still be destroyed.
	if own.unchanged && other.unchanged {
		return []check.Finding{check.Duplicate(attribute, problem, check.Warns)}
	}
	return []check.Finding{check.Duplicate(attribute, problem, check.FailsPlan)}
}
