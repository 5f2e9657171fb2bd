package sqlgen

import (
	"fmt"
	"strconv"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// AnyStem stands for the stem of a database's only switchover in FailOver.
const AnyStem ir.Name = "switchover_.*_[0-9a-f]{8}"

// FailOver is a failover for people to run on the side that is left, when Terraform cannot.
func FailOver(stem ir.Name) string {
	script, _ := functionBodies.ReadFile("fence/fail_over.sql") // The file is embedded, so this cannot fail.
	placeholders := strings.NewReplacer("{{.Stem}}", string(stem), "{{.Version}}", strconv.Itoa(FenceVersion), "\r", "")
	return strings.TrimSpace(placeholders.Replace(string(script)))
}

// EndWorkers ends each worker of a subscription.
func EndWorkers(subscription ir.Name) string {
	return "SELECT pg_catalog.pg_terminate_backend(pid) FROM (" + AllWorkers(subscription) + ") workers"
}

// ShowUnsent lists the changes that a slot holds, and consumes none of them.
func ShowUnsent(slot ir.Name) string {
	return fmt.Sprintf("SELECT pg_copy_logical_replication_slot(%s, 'pgrepl_unsent', true, 'test_decoding');\n", Literal(string(slot))) +
		"SELECT data FROM pg_logical_slot_peek_changes('pgrepl_unsent', NULL, NULL, 'skip-empty-xacts', 'on');\n" +
		"SELECT pg_drop_replication_slot('pgrepl_unsent');"
}
