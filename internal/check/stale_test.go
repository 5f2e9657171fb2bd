package check

import (
	"testing"
)

func TestOnlyAnObjectThatVanishedForGoodCannotBeWaived(t *testing.T) {
	wantFindings(t, Vanished(), StalePlan, ": it has been dropped or renamed")
	wantEqual(t, VerdictOf(Vanished()[0]), RefusesApply)
	wantEqual(t, VerdictOf(VanishedForGood()[0]), RefusesApplyUnwaivable)
}
