package slot

import (
	"fmt"

	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
)

const (
	stopConsumer = "Nothing was changed. Stop its consumer, or destroy or disable its subscription, and run again."
	checkPlugin  = "Check the plugin's name, that it is installed on the server, and that the server allows it."
)

var advice = reconcile.Advice{
	{State: pgerrcode.InsufficientPrivilege, Codes: []check.Code{check.MissingPrivilege}},
	{State: pgerrcode.InsufficientPrivilege, Text: checkPlugin},
	{State: pgerrcode.UndefinedFile, Text: checkPlugin},
	{State: pgerrcode.ConfigurationLimitExceeded, Codes: []check.Code{check.ReplicationLimit}},
	{State: pgerrcode.ConfigurationLimitExceeded, Text: "Drop a slot that nothing reads, or raise max_replication_slots, which takes a restart."},
	{State: pgerrcode.ObjectNotInPrerequisiteState, Codes: []check.Code{check.WALLevelNotLogical}},
	{State: pgerrcode.ObjectInUse, Text: stopConsumer},
}

const needsReplicationLogin = "A slot is changed over a replication connection, for which the role that logs in needs REPLICATION itself."

func inUse(slot *ir.SlotStatus) error {
	return reconcile.WithAdvice(fmt.Errorf("slot %s is active: pid %d is using it", slot.Name, slot.PID), stopConsumer)
}
