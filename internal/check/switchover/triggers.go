package switchover

import (
	"fmt"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// ReplicaTriggers finds the leader's triggers that would fire for the changes which it gets as the follower. What such a
// trigger writes comes through the stream as well.
func (s Checker) ReplicaTriggers(triggers []ir.ReplicaTrigger) []check.Finding {
	leader := s.Leader()
	if leader == s.Publisher && s.Desired.Reverse == nil {
		return nil
	}
	fenced := s.Fenced(leader)
	var findings []check.Finding
	for _, trigger := range triggers {
		if !fenced[trigger.Table] {
			continue
		}
		mode := "ENABLE REPLICA"
		if trigger.Always {
			mode = "ENABLE ALWAYS"
		}
		problem := fmt.Sprintf("has the %s trigger %s on the %s, which the stream from the new primary would fire, so that rows may be doubled or changed", mode, trigger.Name, leader.Side)
		sql := sqlgen.KeepTriggerFromWorkers(trigger)
		findings = append(findings, check.AboutTable(check.SwitchoverNotReady, check.AtPrimary, trigger.Table, problem,
			check.Fix{Text: fmt.Sprintf("Waive this if the trigger changes no replicated table. Otherwise keep it to the application's writes, on the %s:", leader.Side), Code: sql},
			check.Fix{Text: fmt.Sprintf("Do the same on the %s, if that has the trigger too:", s.Follower().Side), Code: sql}))
	}
	return refusing(findings...)
}
