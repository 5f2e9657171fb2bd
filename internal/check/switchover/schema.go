package switchover

import (
	"fmt"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// SchemaDifference is the finding for one object that the follower does not have as the leader does. It has no remedy yet.
func (s Checker) SchemaDifference(d ir.SchemaDifference) check.Finding {
	finding := check.Finding{Code: check.SwitchoverSchemaDiffers, Attribute: check.AtPrimary, Object: waiverName(d.Object()), Problem: s.describe(d)}
	if d.Tolerable {
		finding.Verdict = check.Warns
		finding.Problem += ", which does not refuse a switch"
		// A report takes these from its first finding, which is tolerable only if all are.
		finding.Title, finding.Consequence = "has sides that differ in schema", "The application is not known to depend on these:"
	}
	return finding
}

// waiverName is the object's qualified name. One that is in no schema has its kind in front, as in "role app".
func waiverName(object *ir.SchemaObject) ir.Name {
	switch object.ID.Kind {
	case ir.RoleKind, ir.MembershipKind, ir.DatabaseKind, ir.SettingKind, ir.ParameterKind, ir.NamespaceKind, ir.ExtensionKind, ir.LanguageKind, ir.AccessMethodKind,
		ir.CastKind, ir.TransformKind, ir.WrapperKind, ir.ServerKind, ir.UserMappingKind, ir.EventTriggerKind, ir.DefaultPrivilegesKind:
		return ir.Name(strings.TrimSpace(string(object.ID.Kind) + " " + object.ID.Name))
	default:
		return ir.Name(object.ID.Name)
	}
}

// SchemaRepairs gives the findings of the repairs' differences. The SQL of a repair goes with the first of its findings.
func (s Checker) SchemaRepairs(repairs []ir.SchemaRepair) []check.Finding {
	var findings []check.Finding
	for _, repair := range repairs {
		first := len(findings)
		for _, d := range repair.Differences {
			finding := s.SchemaDifference(d)
			finding.Remedy = s.adviceFor(d, len(repair.Steps) > 0)
			findings = append(findings, finding)
		}
		if statements := sqlgen.SchemaRepair(repair); len(statements) > 0 {
			findings[first].Remedy = slices.Insert(findings[first].Remedy, 0, s.runRepair(repair, statements))
		}
	}
	slices.SortStableFunc(findings, func(a, b check.Finding) int { return int(check.VerdictOf(b).Effect - check.VerdictOf(a).Effect) })
	return findings
}

func (s Checker) runRepair(repair ir.SchemaRepair, statements []string) check.Fix {
	follower := s.Follower().Side
	switch {
	case slices.ContainsFunc(statements, ir.HoldsSecret):
		return check.Fix{Text: fmt.Sprintf("The SQL for %s is not shown, since it seems to hold a secret. Take it from pg_dump --schema-only of the %s.",
			title(repair.Differences[0].Object()), s.Leader().Side)}
	case repair.Differences[0].Tolerable && repair.Differences[0].Want != nil:
		return check.Fix{Text: fmt.Sprintf("To mend what does not refuse a switch, run on the %s:", follower), Code: strings.Join(statements, "\n")}
	case repair.Differences[0].Tolerable:
		return check.Fix{Text: fmt.Sprintf("To drop what only the %[1]s has, if nothing there needs it, run on the %[1]s:", follower), Code: strings.Join(statements, "\n")}
	}
	return check.Fix{Text: fmt.Sprintf("Have an administrator read this, and run it in this order on the %s:", follower), Code: strings.Join(statements, "\n")}
}

// adviceFor says what no statement can do.
func (s Checker) adviceFor(d ir.SchemaDifference, hasSteps bool) []check.Fix {
	object, leader, follower := d.Object(), s.Leader().Side, s.Follower().Side
	changed := func(property ir.Property) bool { return slices.Contains(d.Changed, property) }
	advise := func(format string, values ...any) []check.Fix { return check.Advise(fmt.Sprintf(format, values...)) }
	switch {
	case d.Want != nil && len(ir.LackingSecrets(d.Want, d.Have)) > 0 && (d.Have == nil || changed(ir.PropSecrets)):
		return advise("No secret is shown. Give %s the %s that it has on the %s.", title(object), strings.Join(ir.LackingSecrets(d.Want, d.Have), " and "), leader)
	case d.Have == nil && object.Has(ir.FactHiddenOptions):
		return advise("The provider's role may not see the options of %s. Give it those that it has on the %s.", title(object), leader)
	case d.Have == nil && hasSteps && object.ID.Kind == ir.ColumnKind:
		return advise("A new column gives the rows that are there what the %s has stored for its own earlier rows, or else its present default. Where it has other values in that column, copy the table again. "+
			"For a serial or an identity column, empty the table past the fence first.", leader)
	case d.Have == nil && hasSteps && object.IsPartition():
		return advise("Attaching a partition fails while a default partition holds rows of it. Take those out past the fence, and copy the table again afterwards.")
	case changed(ir.PropLabels) && hasSteps && !ir.AltersLabels(d.Want, d.Have):
		return advise("Making an enum anew fails while a row holds a label that the %s lacks. If it has renamed that label, use ALTER TYPE ... RENAME VALUE instead. "+
			"Otherwise change those rows past the fence first, as it has.", leader)
	case changed(ir.PropTriggersOff) && hasSteps:
		return advise("A key whose triggers are disabled is not checked. The SQL makes it anew, which checks the rows that are there.")
	case object.ID.Kind == ir.RoleKind && (d.Have == nil && object.Has(ir.PropLogin) || changed(ir.PropPassword)):
		return advise(`Give each role that logs in its password with \password in psql, unless the %s lets it in another way.`, follower)
	case changed(ir.PropPowers) && d.Tolerable:
		return advise("See that the application works with the attributes that the role has there.")
	case len(d.Changed) == 0 && len(d.Undecided) > 0:
		return advise("Compare by eye what the two versions may only print differently, and waive it if it is the same.")
	case object.ID.Kind == ir.DatabaseKind && (changed(ir.PropEncoding) || changed(ir.PropLocale)):
		return advise("No statement changes the encoding or the locale of a database. Create it anew with those of the %s, or waive this if the application can take the change.", leader)
	case !hasSteps:
		return advise("No statement mends %s without losing data. Make it anew from pg_dump --schema-only of the %s, and copy its tables again.", title(object), leader)
	}
	return nil
}

// UnpopulatedViews refuses a switch to a side where reading a materialized view fails. Its findings take the place of
// those among the others that only say that the view is left behind.
func (s Checker) UnpopulatedViews(views []*ir.SchemaObject, others []check.Finding) []check.Finding {
	var findings []check.Finding
	named := map[ir.TableName]bool{}
	for _, view := range inRefreshOrder(views) {
		name, _ := tableOf(view)
		named[name] = true
		finding := check.AboutTable(check.SwitchoverLeavesBehind, check.AtPrimary, name,
			fmt.Sprintf("is a materialized view that has never been refreshed on the %s, where reading it fails", s.Follower().Side),
			check.Fix{Text: fmt.Sprintf("Run on the %s:", s.Follower().Side), Code: sqlgen.RefreshView(view)})
		findings = append(findings, finding.AtLeast(check.RefuseApply))
	}
	return append(findings, slices.DeleteFunc(slices.Clone(others), func(f check.Finding) bool {
		return f.Code == check.SwitchoverLeavesBehind && len(f.Tables) > 0 && named[f.Tables[0]]
	})...)
}

// inRefreshOrder puts each view after those that it reads, directly or through other views.
func inRefreshOrder(views []*ir.SchemaObject) []*ir.SchemaObject {
	var ordered []*ir.SchemaObject
	visited := map[*ir.SchemaObject]bool{}
	var visit func(*ir.SchemaObject)
	visit = func(object *ir.SchemaObject) {
		if visited[object] {
			return
		}
		visited[object] = true
		for _, needed := range object.Needs {
			visit(needed)
		}
		if object.ID.Kind == ir.MaterializedViewKind && slices.Contains(views, object) {
			ordered = append(ordered, object)
		}
	}
	for _, view := range views {
		visit(view)
	}
	return ordered
}

// SchemaLocked is the warning of a plan that could not read one side's schema.
func SchemaLocked(side ir.Side) check.Finding {
	return check.Finding{
		Code: check.SwitchoverSchemaDiffers, Attribute: check.AtPrimary, Verdict: check.Warns,
		Title: "could not compare the schemas of its sides", Consequence: "An apply that switches waits for the lock, and compares them then:",
		Problem: fmt.Sprintf("a table is locked exclusively on the %s, so its definition cannot be read", side), Remedy: check.Advise("Plan again once the migration has ended."),
	}
}
