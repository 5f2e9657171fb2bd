// Package base holds what all resources share: the lifecycle, the parsing of attributes, and diagnostics.
package base

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
)

// Type describes a resource type.
type Type struct {
	Name        string
	Description string
	Key         Key
	// Subject names an object in reports, from the spelling of its key.
	Subject func(name string) check.Subject
	// Renames is set if a new key changes the object in place. Otherwise it replaces it.
	Renames bool
	// IsSetting marks a resource that only sets a property of an existing object, such as a table's replica identity. A
	// create never fails with name-taken, and a destroy keeps the property if another resource declares it.
	IsSetting bool
	// OutlivesServer marks a resource that has a second server, and decides by itself what to do when the provider's is lost.
	OutlivesServer bool
	// VersionCode is the finding for an argument that is too new for the server.
	VersionCode check.Code
}

// Notes is a feature's own part of a Handover.
type Notes[N any] interface {
	// ForState leaves out what only a plan hands to Delete.
	ForState() N
}

// NoNotes is for a feature that hands nothing over.
type NoNotes struct{}

// ForState has nothing to leave out.
func (n NoNotes) ForState() NoNotes { return n }

// Feature is what is particular to one resource type. The lifecycle calls it with decoded models, under the right
// timeout, and turns its errors into diagnostics.
type Feature[M Model, N Notes[N]] interface {
	Type() *Type
	// Attributes gives the schema's attributes, except those of Common.
	Attributes() map[string]schema.Attribute
	// Validate checks a configuration without a server.
	Validate(p *Parser, config M) Validation

	// Import fails unless the object exists, and gives the notes to start with. A Read follows.
	Import(ctx context.Context, client *reconcile.Client, object ObjectRef) (N, error)
	// Read updates the state and the notes from the server. It is not called while the connection settings are unknown.
	Read(ctx context.Context, call *Call[N], state M) (exists bool, err error)

	// ReplacedBy names the arguments, other than the database and the key, whose change replaces the object.
	ReplacedBy(ctx context.Context, call *Call[N], change Change[M]) []string
	// Plan completes change.Planned, and checks the change.
	Plan(ctx context.Context, call *Call[N], change Change[M]) (reconcile.Plan, error)
	// Apply makes the change. If the object exists afterwards it returns the state, even together with an error.
	Apply(ctx context.Context, call *Call[N], change Change[M]) (state M, exists bool, err error)

	// PlanRemoval checks a drop. In a replacement it follows the Plan of the successor.
	PlanRemoval(ctx context.Context, call *Call[N], removal Removal[M]) (reconcile.Plan, error)
	Remove(ctx context.Context, call *Call[N], removal Removal[M]) error
}

// Validation is what a configuration shows without a server.
type Validation struct {
	// Features are checked against min_pg_version and, in a plan, against the server's version.
	Features []ir.Feature
	Findings []check.Finding
	Keys     MapKeys
}

// Call is what a feature gets with every call.
type Call[N any] struct {
	*reconcile.Client
	Diagnostics *diag.Diagnostics
	// Object is the one that the call is about. A part of it that is not known yet is empty.
	Object ObjectRef
	// Notes holds what the previous call on the resource has stored. What the feature leaves in it goes to the next call.
	Notes *N
	// Unread is set if the last refresh was made while the connection settings were unknown.
	Unread bool
	// Adopted is set for the refresh of a state that this run has taken over from another provider.
	Adopted bool
	// Keys is for the feature to set, so that a finding can point at one entry of a map argument.
	Keys MapKeys
}

// Change is a create or an update. A replacement is a Removal and a Change that creates.
type Change[M Model] struct {
	Config, Planned M
	// Prior is nil for a create.
	Prior M
	// Replaces is set in the plan of a create that follows a drop.
	Replaces *ObjectRef
	// Vanished is set in the plan of a create whose object was in the state until this run's refresh found it gone.
	Vanished bool

	unedited func() bool
}

// IsUnedited reports whether Planned, as far as the feature has completed it, is the definition that was last applied. A change
// then only repairs drift.
func (c Change[M]) IsUnedited() bool { return c.unedited != nil && c.unedited() }

// Removal is a drop.
type Removal[M Model] struct {
	Prior M
	PlannedRemoval
}

// Replaced reports whether a create follows.
func (r Removal[M]) Replaced() bool { return r.Reason != Destroyed }
