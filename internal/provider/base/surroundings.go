package base

import (
	"path"
	"slices"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/tfconfig"
)

// Streaming is a Model whose resource concerns two servers. The provider's own server is the subscriber.
type Streaming interface {
	Stream() Stream
}

// Subscribed is the Notes of a resource that knows the tables which it subscribes to.
type Subscribed interface {
	SubscribedTables() []ir.TableName
}

// Stream is what a model says of its stream, for the wording of remedies.
type Stream struct {
	// Entry is a key of the provider's publishers, and ConnInfo is the subscription's. Either may be empty.
	Entry    string
	ConnInfo ir.ConnInfo
	// Reversible is set if the rows may flow from the subscriber to the publisher.
	Reversible bool
	Recopy     map[string]string
}

// completeRemedies fits the remedies in the diagnostics to a resource that is in the configuration. prior may be nil.
func (l *lifecycle[M, N]) completeRemedies(diags *diag.Diagnostics, planned, prior M, notes *N) {
	if len(*diags) == 0 {
		return
	}
	surroundings := l.surroundings(planned, l.session.configuration)
	var none M
	if any(prior) != any(none) {
		former := l.surroundings(prior, l.session.configuration)
		surroundings.PriorServers, surroundings.PriorRecopy = former.Servers, former.Recopy
	}
	if subscribed, ok := any(*notes).(Subscribed); ok {
		surroundings.Tables = subscribed.SubscribedTables()
	}
	completeDetails(*diags, surroundings)
}

// completeRemovalRemedies is for a resource whose block may be gone, so that another could be taken for it.
func (l *lifecycle[M, N]) completeRemovalRemedies(diags *diag.Diagnostics, prior M) {
	if len(*diags) > 0 {
		completeDetails(*diags, l.surroundings(prior, func() []tfconfig.Resource { return nil }))
	}
}

func (l *lifecycle[M, N]) surroundings(model M, configuration func() []tfconfig.Resource) check.Surroundings {
	object := l.kind.Key.objectOf(model)
	surroundings := check.Surroundings{Locate: sync.OnceValue(func() check.Block { return l.kind.locate(configuration(), object) })}
	surroundings.ReadOnly = map[ir.Side]bool{ir.PublisherSide: l.session.WasReadOnlyByFence(object.Database)}
	if streaming, ok := any(model).(Streaming); ok {
		stream := streaming.Stream()
		surroundings.ReadOnly = l.session.ReadOnlyEnds(object.Database, stream.Entry, stream.ConnInfo)
		surroundings.Servers = l.session.StreamEnds(object.Database, stream.Entry, stream.ConnInfo)
		surroundings.Reversible, surroundings.Recopy = stream.Reversible, stream.Recopy
	}
	return surroundings
}

func completeDetails(diags diag.Diagnostics, surroundings check.Surroundings) {
	for i, d := range diags {
		diags[i] = withDetail(d, surroundings.Complete(d.Detail()))
	}
}

func withDetail(d diag.Diagnostic, detail string) diag.Diagnostic {
	var changed diag.Diagnostic = diag.NewWarningDiagnostic(d.Summary(), detail)
	if d.Severity() == diag.SeverityError {
		changed = diag.NewErrorDiagnostic(d.Summary(), detail)
	}
	if placed, ok := d.(diag.DiagnosticWithPath); ok {
		return diag.WithPath(placed.Path(), changed)
	}
	return changed
}

// configuration reads the files once. Terraform starts a provider in the root module's folder.
func (s *Session) configuration() []tfconfig.Resource {
	s.readFiles.Do(func() { s.resources = tfconfig.Load(".") })
	return s.resources
}

// locate finds an object's block among the resources. Where several may be the one and they differ, it gives a provider that
// Terraform refuses, since a wrong guess would send a pasted block to another server.
func (t *Type) locate(resources []tfconfig.Resource, object ObjectRef) check.Block {
	block := check.Block{Provider: tfconfig.UnknownProvider}
	var candidates []tfconfig.Resource
	for _, resource := range resources {
		if resource.Type == t.Name && t.Key.mayName(resource, object) {
			candidates = append(candidates, resource)
		}
		if resource.Type == "postgresql_subscription" {
			block.Recopies = append(block.Recopies, resource.LiteralMap("recopy"))
		}
	}
	if len(candidates) == 0 {
		return block
	}
	first := candidates[0]
	differs := func(other tfconfig.Resource) bool {
		return other.Provider != first.Provider || path.Dir(other.File) != path.Dir(first.File)
	}
	if first.Provider == tfconfig.UnknownProvider || slices.ContainsFunc(candidates, differs) {
		return block
	}
	block.Provider, block.File, block.InModule = first.Provider, first.File, path.Dir(first.File) != "."
	if len(candidates) == 1 && first.Single {
		block.Address = first.Type + "." + first.Label
	}
	return block
}

// mayName reports whether no constant in the block rules out that it is the object's.
func (k Key) mayName(resource tfconfig.Resource, object ObjectRef) bool {
	if object.Name == "" {
		return true
	}
	for argument, value := range k.arguments(object) {
		literal, isConstant := resource.Literal(argument)
		if table, err := ir.ParseTableName(literal); argument == "table" && err == nil {
			literal = table.String()
		}
		if isConstant && literal != "" && value != "" && literal != value {
			return false
		}
	}
	return true
}
