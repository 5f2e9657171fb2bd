package slot

import (
	"fmt"
	"strings"

	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

const (
	stopConsumer = "Nothing was changed. Stop its consumer, or destroy or disable its subscription, and run again."
	checkPlugin  = "Check the plugin's name, that it is installed on the server, and that the server allows it."
	checkRole    = "The server refuses the provider's role. A slot takes REPLICATION, or rds_replication on Amazon RDS and Aurora, " +
		"and EXECUTE on the function that creates or drops it."
	bypassPooler = "Nothing was changed. A slot's failover and two_phase are changed over a replication connection. " +
		"Point the provider at the server's own host and port for this apply, or use PgBouncer 1.23 or later."
)

var advice = reconcile.Advice{
	{State: pgerrcode.InsufficientPrivilege, Codes: []check.Code{check.MissingPrivilege}},
	{State: pgerrcode.InsufficientPrivilege, When: refusesLibrary, Text: checkPlugin},
	{State: pgerrcode.InsufficientPrivilege, Text: checkRole},
	{State: pgerrcode.UndefinedFile, Text: checkPlugin},
	{State: pgerrcode.ConfigurationLimitExceeded, Codes: []check.Code{check.ReplicationLimit}},
	{State: pgerrcode.ConfigurationLimitExceeded, Text: "Drop a slot that nothing reads, or raise max_replication_slots, which takes a restart."},
	{State: pgerrcode.ObjectNotInPrerequisiteState, Codes: []check.Code{check.WALLevelNotLogical}},
	{State: pgerrcode.ObjectInUse, Text: stopConsumer},
}

// refusesLibrary tells a plugin that the server does not allow from a role that it does not, which have one SQLSTATE.
func refusesLibrary(refusal *pg.Error) bool { return strings.Contains(refusal.Error(), "librar") }

const needsReplicationLogin = "A slot is changed over a replication connection, for which the role that logs in needs REPLICATION itself."

func inUse(slot *ir.SlotStatus) error {
	return reconcile.WithAdvice(fmt.Errorf("slot %s is active: pid %d is using it", slot.Name, slot.PID), stopConsumer)
}
