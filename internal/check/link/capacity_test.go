package link

import (
	"testing"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/dev/checktest"
	"terraform-provider-postgresql/internal/ir"
)

func TestLimitOnAServiceSaysWhereToRaiseIt(t *testing.T) {
	remedy := check.OnService(ir.CloudSQL, SlotRoom(ir.Capacity{}))[0].Remedy
	checktest.WantEqual(t, remedy[1].Text, "On Cloud SQL, ALTER SYSTEM is not allowed. Make the change in the instance's database flags, if the setting is offered there.")
	checktest.WantEqual(t, check.OnService("", SlotRoom(ir.Capacity{}))[0].Remedy, remedy[:1])
}
