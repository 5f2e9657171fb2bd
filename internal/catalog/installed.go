package catalog

import (
	"fmt"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// eventTriggerRow is an event trigger that the provider has installed, as the catalog has it.
type eventTriggerRow struct {
	sqlgen.EventTrigger
	// Always is set if it is enabled ALWAYS.
	Always bool
}

func isIntactEventTrigger(wanted sqlgen.EventTrigger, live eventTriggerRow) bool {
	return live.Always && wanted.SameDefinition(live.EventTrigger)
}

// rejectNewerVersion fails for a function that a later release has installed. This release cannot tell what that
// function stores or whether it is intact, and would replace it with older code.
func rejectNewerVersion(live sqlgen.Function, knownVersion int) error {
	if live.Version() <= knownVersion {
		return nil
	}
	return fmt.Errorf("function %s.%s has version %d of its SQL, and this release of the provider knows the versions up to %d. "+
		"A later release has installed it. Use that release or a newer one here too: raise the version in required_providers, "+
		"and run terraform init -upgrade", ir.OwnSchema, live.Name, live.Version(), knownVersion)
}
