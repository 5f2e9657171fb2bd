package provider

import (
	"context"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/diag"
)

// memory is what one call tells a later one in the same run. Terraform plans a tainted resource as a plain create,
// so only the refresh before it shows that something will be dropped first.
type memory struct {
	mu    sync.Mutex
	notes map[noteKey]note
}

type noteKey struct {
	resource string
	object
}

type note struct {
	// inState is set by a refresh, and so are the next two.
	inState, keepsSlot, unfinished bool
	// spared is set by a Delete that left an unfinished subscription for Create to go on with.
	spared bool
}

func (m *memory) write(resource string, o object, n note) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.notes == nil {
		m.notes = map[noteKey]note{}
	}
	m.notes[noteKey{resource, o}] = n
}

func (m *memory) read(resource string, o object) note {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.notes[noteKey{resource, o}]
}

// predecessor finds what a planned create replaces: under -replace private state names it, and for a tainted resource
// it has the same name.
func (m *memory) predecessor(ctx context.Context, diags *diag.Diagnostics, private privateState, resource string, self object) *object {
	if old := objectKey.get(ctx, diags, private); old != nil {
		return old
	}
	if m.read(resource, self).inState {
		return &self
	}
	return nil
}
