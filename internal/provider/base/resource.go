package base

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-postgresql/internal/check"
)

// lifecycle is the one implementation of a resource, for any feature.
type lifecycle[M Model, N Notes[N]] struct {
	session *Session
	feature Feature[M, N]
	kind    *Type
}

// managedResource is all that the framework may ask of a resource.
type managedResource interface {
	resource.ResourceWithConfigValidators
	resource.ResourceWithModifyPlan
	resource.ResourceWithImportState
	resource.ResourceWithIdentity
	resource.ResourceWithUpgradeState
	resource.ResourceWithMoveState
}

// NewResource makes a Terraform resource of a feature.
func NewResource[M Model, N Notes[N]](session *Session, feature Feature[M, N]) resource.Resource {
	return managedResource(&lifecycle[M, N]{session, feature, feature.Type()})
}

func (l *lifecycle[M, N]) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = l.kind.Name
	resp.ResourceBehavior.MutableIdentity = l.kind.Renames
}

func (l *lifecycle[M, N]) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = resourceSchema(ctx, l.kind.Description, "`database."+l.kind.Key.form+"`", l.feature.Attributes())
}

func (l *lifecycle[M, N]) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = l.kind.Key.identitySchema()
}

func (l *lifecycle[M, N]) subject(object ObjectRef) check.Subject {
	return l.kind.Subject(cmp.Or(object.Name, string(UnknownName)))
}

func (l *lifecycle[M, N]) newCall(diags *diag.Diagnostics, object ObjectRef, handover *Handover[N]) *Call[N] {
	return &Call[N]{Client: l.session.Client, Diagnostics: diags, Object: object, Notes: &handover.Notes, Unread: handover.Unread}
}

func (l *lifecycle[M, N]) operation(verb string, call *Call[N]) Operation {
	op := Operation{Verb: verb, Subject: l.subject(call.Object), keys: call.Keys, hasTimeouts: true, ofMember: l.kind.Key.within != ""}
	if !l.kind.IsSetting {
		op.importCommand = fmt.Sprintf("terraform import %s.NAME %s", l.kind.Name, check.ShellWord(l.kind.Key.id(call.Object)))
	}
	return op
}

// digest adds the database to the model's own digest.
func digest(model Model) Digest {
	return DigestOf([]string{string(model.Shared().database()), string(model.Digest())})
}

func (l *lifecycle[M, N]) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	diags := &resp.Diagnostics
	state := decodeModel[M](ctx, diags, req.State)
	handover := loadHandover[N](ctx, diags, req.Private)
	if diags.HasError() {
		return
	}
	// The framework wants an identity even from a read that finds nothing.
	object := l.kind.Key.objectOf(state)
	l.kind.Key.setIdentity(resp.Identity, object)

	handover.Unread = l.session.Offline()
	if !handover.Unread {
		exists := l.refresh(ctx, diags, state, handover)
		if diags.HasError() {
			return
		}
		if !exists {
			resp.State.RemoveResource(ctx)
			return
		}
		encodeModel(ctx, diags, &resp.State.Raw, state)
	}
	handover.saveInState(ctx, diags, resp.Private)
	l.noteRefresh(object, state, *handover)
}

func (l *lifecycle[M, N]) refresh(ctx context.Context, diags *diag.Diagnostics, state M, handover *Handover[N]) (exists bool) {
	common, before := state.Shared(), cloneModel(state)
	ctx, cancel := withTimeout(ctx, diags, common.Timeouts.Read)
	defer cancel()
	call := l.newCall(diags, l.kind.Key.objectOf(state), handover)
	call.Adopted = l.record(call.Object).adopted
	exists, err := l.readUnlessLost(ctx, call, state)
	l.operation("read", call).Report(diags, err)
	if !exists {
		l.updateRecord(call.Object, func(r *record[M, N]) { r.vanished = append(slices.Clone(handover.BeforeDrift), digest(before)) })
		return false
	}
	justImported := common.ID.IsNull()
	if !justImported && !SameModel(state, before) && digest(state) != digest(before) {
		handover.noteDrift(digest(before))
	}
	common.ID, common.Database, common.Waive = Text(l.kind.Key.id(call.Object)), Text(call.Object.Database), common.Waive.OrEmpty()
	return true
}

// ImportState leaves all but the key and the database to Read.
func (l *lifecycle[M, N]) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	diags := &resp.Diagnostics
	object := l.kind.Key.importTarget(ctx, diags, req)
	object.Database = cmp.Or(object.Database, l.session.Database())
	var handover Handover[N]
	l.session.Query(ctx, diags, Operation{Verb: "import", Subject: l.subject(object)}, func(ctx context.Context) (err error) {
		if err := l.checkKey(ctx, object); err != nil {
			return err
		}
		handover.Notes, err = l.feature.Import(ctx, l.session.Client, object)
		return err
	})
	if diags.HasError() {
		return
	}
	for name, value := range l.kind.Key.arguments(object) {
		diags.Append(resp.State.SetAttribute(ctx, path.Root(name), value)...)
	}
	l.kind.Key.setIdentity(resp.Identity, object)
	handover.saveInState(ctx, diags, resp.Private)
}
