package publication

import (
	"context"
	"maps"
	"slices"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/sqlscan"
)

// FilterRecord pairs a filter as the user wrote it with the server's text for it.
type FilterRecord struct {
	Written ir.Expression
	Stored  ir.Expression
}

// MayMean reports whether a filter is spelled as the record's, or may be one that the server prints so, as after an import.
func (r FilterRecord) MayMean(filter ir.Expression) bool {
	return r.Written != "" && (sqlscan.Alike(filter, r.Written) || r.Written == r.Stored)
}

// FilterRecords holds a publication's records by table.
type FilterRecords map[ir.TableName]FilterRecord

// unchanged tells for each recorded table whether its desired filter is the record's, however it is spelled. target is
// desired with the server's text, as far as that is known.
func (r FilterRecords) unchanged(desired, target *ir.Publication) map[ir.TableName]bool {
	unchanged := map[ir.TableName]bool{}
	for table, record := range r {
		sameSpelling := sqlscan.Alike(desired.Tables[table].Filter, record.Written)
		sameMeaning := record.Stored != "" && target.Tables[table].Filter == record.Stored
		unchanged[table] = sameSpelling || sameMeaning
	}
	return unchanged
}

// refreshRecords brings the records up to the live publication. One keeps its Written text as long as the server's
// filter means the same.
func refreshRecords(ctx context.Context, tx *pg.Tx, live *ir.Publication, records FilterRecords) (FilterRecords, error) {
	current := FilterRecords{}
	var changed []ir.TableName
	for table, member := range live.Tables {
		switch record, known := records[table]; {
		case member.Filter == "":
		case record.Stored == member.Filter:
			current[table] = record
		default:
			current[table] = FilterRecord{member.Filter, member.Filter}
			if known {
				changed = append(changed, table)
			}
		}
	}
	if len(changed) == 0 {
		return current, nil
	}

	var tables *ir.Tables
	if err := tx.Run(ctx, catalog.ReadTables(reconcile.Major(tx), catalog.Scope{Tables: changed, Detailed: changed}, &tables)); err != nil {
		return nil, err
	}
	// After a retype the server's former text, with its casts, may mean the same where the user's no longer does.
	var probes []*catalog.FilterProbe
	for _, name := range changed {
		for _, filter := range []ir.Expression{records[name].Written, records[name].Stored} {
			if table := tables.Get(name); table != nil && filter != "" {
				probes = append(probes, &catalog.FilterProbe{Table: table, Filter: filter, Live: live.Tables[name]})
			}
		}
	}
	err := catalog.ProbeFilters(ctx, tx, probes)
	for _, probe := range probes {
		if probe.Same {
			current[probe.Table.Name] = FilterRecord{records[probe.Table.Name].Written, probe.Live.Filter}
		}
	}
	return current, err
}

// inServerText returns prior with the server's text for each filter that still means what prior says.
func inServerText(ctx context.Context, tx *pg.Tx, prior, live *ir.Publication, records FilterRecords) (*ir.Publication, error) {
	current, err := refreshRecords(ctx, tx, live, records)
	return respell(prior, current), err
}

// inTextOf gives the target with former's text for each filter that means the same. The target of an update has that text
// already, so only a replacement asks the server.
func inTextOf(ctx context.Context, tx *pg.Tx, former, desired *ir.Publication, p proposal) (*ir.Publication, error) {
	if former == p.Live.live || !slices.Contains(former.Features(), ir.RowFilters) {
		return p.Target, nil
	}
	asUpdate := *p.Live
	asUpdate.live = former
	target := withOwnTables(desired)
	probes := matchFilters(target, &asUpdate, nil)
	err := catalog.ProbeFilters(ctx, tx, probes)
	takeAnswers(target, probes)
	return target, err
}

// inTextOfOthers gives target with another publication's text for each gained table's filter that means the same.
func inTextOfOthers(ctx context.Context, tx *pg.Tx, target *ir.Publication, gains []ir.Shortfall, facts *ir.Facts) (*ir.Publication, error) {
	var probes []*catalog.FilterProbe
	for _, gain := range gains {
		filter := target.Tables[gain.Table].Filter
		for _, other := range facts.Others.Get() {
			if theirs := other.Tables[gain.Table]; gain.Whole && filter != "" && theirs.Filter != "" {
				probes = append(probes, &catalog.FilterProbe{Table: facts.Tables.Get(gain.Table), Filter: filter, Live: theirs})
			}
		}
	}
	err := catalog.ProbeFilters(ctx, tx, probes)
	respelled := withOwnTables(target)
	for _, probe := range probes {
		if probe.Same {
			setFilter(respelled, probe.Table.Name, probe.Live.Filter, probe.Live.FilterColumns)
		}
	}
	return respelled, err
}

// respell returns p with the server's text for each filter that is written as in its record.
func respell(p *ir.Publication, records FilterRecords) *ir.Publication {
	respelled := withOwnTables(p)
	for table, member := range p.Tables {
		if record := records[table]; record.Stored != "" && member.Filter != "" && sqlscan.Alike(member.Filter, record.Written) {
			member.Filter = record.Stored
			respelled.Tables[table] = member
		}
	}
	return respelled
}

// matchFilters gives target the server's text for each filter whose spelling shows that it has not changed, and
// returns probes for the rest.
func matchFilters(target *ir.Publication, s *snapshot, records FilterRecords) []*catalog.FilterProbe {
	var probes []*catalog.FilterProbe
	for _, name := range s.scope.Detailed {
		filter, table := target.Tables[name].Filter, s.facts.Tables.Get(name)
		var live ir.Member
		if s.live != nil {
			live = s.live.Tables[name]
		}
		record := records[name]
		switch {
		case filter == "":
		case live.Filter != "" && (record.Stored == live.Filter && sqlscan.Alike(filter, record.Written) || sqlscan.Alike(filter, live.Filter)):
			setFilter(target, name, live.Filter, live.FilterColumns)
		case table != nil && table.Publishable():
			probes = append(probes, &catalog.FilterProbe{Table: table, Filter: filter, Live: live})
		}
	}
	return probes
}

// takeAnswers completes target from the probes, and returns the verdicts on the filters that are new.
func takeAnswers(target *ir.Publication, probes []*catalog.FilterProbe) map[ir.TableName]ir.FilterVerdict {
	verdicts := map[ir.TableName]ir.FilterVerdict{}
	for _, probe := range probes {
		if probe.Same {
			setFilter(target, probe.Table.Name, probe.Live.Filter, probe.Live.FilterColumns)
		} else {
			setFilter(target, probe.Table.Name, probe.Filter, probe.Columns)
			verdicts[probe.Table.Name] = probe.Verdict
		}
	}
	return verdicts
}

func setFilter(p *ir.Publication, table ir.TableName, filter ir.Expression, columns ir.Names) {
	p.Tables[table] = ir.Member{Filter: filter, FilterColumns: columns, Columns: p.Tables[table].Columns}
}

// withOwnTables copies a publication, so that its members can be changed.
func withOwnTables(p *ir.Publication) *ir.Publication {
	clone := *p
	clone.Tables = maps.Clone(p.Tables)
	return &clone
}
