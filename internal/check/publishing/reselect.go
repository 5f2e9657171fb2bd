package publishing

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// selection is what several publications send of one table together. A consumer gets a row that any of them sends.
type selection struct {
	actions ir.Actions
	// filters holds "" if one of them sends every row.
	filters []ir.Expression
}

func selectionsOf(c check.Checker, publications []*ir.Publication) map[ir.TableName]selection {
	selections := map[ir.TableName]selection{}
	for _, p := range publications {
		for _, route := range p.Published(c.Tables()) {
			was := selections[route.As.Name]
			selections[route.As.Name] = selection{was.actions | p.Publish, append(was.filters, p.SentFilter(route))}
		}
	}
	return selections
}

// beyond words the rows or operations that s sends and other may not, or gives "".
func (s selection) beyond(other selection) string {
	sendsAll := slices.Contains(other.filters, "")
	if !sendsAll && slices.ContainsFunc(s.filters, func(filter ir.Expression) bool { return !slices.Contains(other.filters, filter) }) {
		return "rows outside the filter " + check.ShortFilter(other.filters[0])
	}
	return (s.actions &^ other.actions).String()
}

// Reselected finds the tables that a subscription keeps through a change of publications, and of which it will get other rows
// than before. The checker holds the publisher's tables.
func Reselected(c check.Checker, before, after []*ir.Publication) []check.Finding {
	had, gets := selectionsOf(c, before), selectionsOf(c, after)
	var findings []check.Finding
	for _, table := range ir.SortedTables(gets) {
		if _, kept := had[table]; !kept {
			continue
		}
		if more := gets[table].beyond(had[table]); more != "" {
			finding := c.About(check.SendsMore, check.AtPublications, table, "will also get "+more, copyEarlierRows(table))
			finding.Title, finding.Consequence = "will get more of a table than it has had", "A table that stays subscribed is not copied again:"
			findings = append(findings, finding)
		}
		if less := had[table].beyond(gets[table]); less != "" {
			finding := c.About(check.SendsLess, check.AtPublications, table, "may no longer get "+less, meantToSendLess)
			finding.Title, finding.Consequence = "will get less of a table than it has had", "It keeps the rows that it has, and they no longer follow the publisher's:"
			findings = append(findings, finding)
		}
	}
	return findings
}

// Widened finds the tables that desired gains, and of which a reader may so far have had only some rows, through another
// publication.
func Widened(c check.Checker, gains []ir.Shortfall, desired *ir.Publication, readers []ir.Consumer) []check.Finding {
	alongside := slices.DeleteFunc(slices.Clone(c.Others()), func(other *ir.Publication) bool { return len(ir.Readers(readers, other.Name)) == 0 })
	readings := []map[ir.TableName]selection{selectionsOf(c, alongside)}
	// A slot that is not seen to stream may read one of them alone.
	if slices.ContainsFunc(readers, func(reader ir.Consumer) bool { return !reader.IsSeenStreaming() }) {
		for _, other := range alongside {
			readings = append(readings, selectionsOf(c, []*ir.Publication{other}))
		}
	}
	gets := selectionsOf(c, []*ir.Publication{desired})
	var findings []check.Finding
	for _, gain := range gains {
		if !gain.Whole {
			continue
		}
		if more := gets[gain.Table].rowsBeyondAny(readings, gain.Table); more != "" {
			problem := fmt.Sprintf("starts sending %s, by which another publication that %s may read withholds them", more, slotNames(readers))
			findings = append(findings, c.About(check.SendsMore, argumentBehind(Block{Publication: desired, Route: gain.Of.Route}, c.Tables()), gain.Table, problem, copyEarlierRows(gain.Of.Route.As.Name)))
		}
	}
	return findings
}

// rowsBeyondAny words the rows that s sends and one of the readings of the table lacks, or gives "".
func (s selection) rowsBeyondAny(readings []map[ir.TableName]selection, table ir.TableName) string {
	rows := selection{filters: s.filters}
	for _, reading := range readings {
		had, sent := reading[table]
		if !sent {
			continue
		}
		if more := rows.beyond(had); more != "" {
			return more
		}
	}
	return ""
}
