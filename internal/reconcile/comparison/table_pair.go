package comparison

import (
	"fmt"
	"strings"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// tablePair is a table that both sides have, with how each hashes it.
type tablePair struct {
	result                *Result
	source                *ir.Shape
	publisher, subscriber ir.Scan
	// bytes is the size of the larger side.
	bytes int64
	// runsOwnerCode is set if either side's query runs another role's code. The table then shares its transaction with no other.
	runsOwnerCode bool
	// exact and inexact divide the columns by ir.ConvertsExactly.
	exact, inexact ir.Names

	// The rest is only for a Survey. A sample reads about samplePages of each side, and draws up to sampleKeys from each.
	coverage    coverage
	samplePages int64
	sampleKeys  int
	// drawnKeys holds the keys of the sample as JSON, once they have been drawn.
	drawnKeys string
	wasLocked bool
	// wasDoubtful is set if the last look at the table could prove no difference; see method.doubtful.
	wasDoubtful bool
}

func (p *tablePair) scanAt(m moment) ir.Scan {
	if m.onPublisher() {
		return p.publisher
	}
	return p.subscriber
}

func (p *tablePair) keyed() bool { return len(p.publisher.Key) > 0 }

// More buckets leave fewer rows to look at one by one, and cost the provider memory.
const (
	bucketBytes = 128 << 10
	mostBuckets = 16384
)

func (c *comparer) newPair(result *Result, columns ir.Names, filters []ir.Expression) (*tablePair, error) {
	source, target := c.publisher.shapes[result.Table], c.subscriber.shapes[result.Table]
	columns = columns.Among(source.Columns())
	if lacking := columns.Without(target.Columns()); len(lacking) > 0 {
		return nil, fmt.Errorf("the subscriber's %s lacks columns that are sent (%s), so it cannot take a change. Add them, or leave the table out of tables",
			result.Table, lacking)
	}
	p := &tablePair{result: result, source: source, bytes: max(c.publisher.size(source), c.subscriber.size(target))}
	p.runsOwnerCode = len(c.publisher.codeOwners[result.Table])+len(c.subscriber.codeOwners[result.Table]) > 0
	scan := ir.Scan{
		Table: result.Table, Buckets: int(min(1+p.bytes/bucketBytes, mostBuckets)),
		Portable: c.publisher.hashing != c.subscriber.hashing, ShowsKeys: c.SampleKeys > 0,
	}
	p.publisher, p.subscriber = scan, scan
	p.publisher.Partitioned, p.subscriber.Partitioned = source.Kind == ir.KindPartitioned, target.Kind == ir.KindPartitioned
	p.publisher.Filters = filters

	key, zones := sentKey(source, columns), ir.Zones{Publisher: c.publisher.zone, Subscriber: c.subscriber.zone}
	for _, column := range columns {
		sent, stored := ir.Renderings(column, source.Fields[column].Type, target.Fields[column].Type, zones)
		if c.publisher.hashing.Encoding != c.subscriber.hashing.Encoding && target.Fields[column].Type.OrdersKeysByEncoding() {
			sent.SortsKeys, stored.SortsKeys = true, true
		}
		if ir.ConvertsExactly(source.Fields[column].Type, target.Fields[column].Type, zones) {
			p.exact = append(p.exact, column)
		} else {
			p.inexact = append(p.inexact, column)
		}
		if key.Has(column) {
			p.publisher.Key = append(p.publisher.Key, sent)
			p.subscriber.Key = append(p.subscriber.Key, stored)
		} else {
			p.publisher.Others = append(p.publisher.Others, sent)
			p.subscriber.Others = append(p.subscriber.Others, stored)
		}
	}
	return p, nil
}

// sentKey gives columns that tell the publisher's rows apart and are all sent, if there are any.
func sentKey(source *ir.Shape, sent ir.Names) ir.Names {
	candidates := []ir.Names{source.LookupKey()}
	for _, index := range source.Indexes {
		if index.Flaw() == "" {
			candidates = append(candidates, index.Key)
		}
	}
	for _, key := range candidates {
		if len(key) > 0 && len(key.Without(sent)) == 0 {
			return key
		}
	}
	return nil
}

func (s *side) size(table *ir.Shape) (bytes int64) {
	for _, member := range table.Family() {
		bytes += s.access[member.OID].Bytes
	}
	return bytes
}

// checkAccess names, before any work is done, the tables of which a role would see less than all.
func (c *comparer) checkAccess(pairs []*tablePair) error {
	const mostNamed = 20
	var problems []string
	for _, p := range pairs {
		for _, s := range []*side{c.publisher, c.subscriber} {
			if problem := s.accessProblem(p.result.Table); problem != "" {
				problems = append(problems, problem)
			}
		}
	}
	if len(problems) == 0 {
		return nil
	}
	if len(problems) > mostNamed {
		problems = append(problems[:mostNamed], fmt.Sprintf("There are %d more.", len(problems)-mostNamed))
	}
	return fmt.Errorf("it needs to read every row on both sides. Do as follows, or leave these out of tables.\n\n%s", strings.Join(problems, "\n\n"))
}

func (s *side) accessProblem(table ir.TableName) string {
	access, role := s.access[s.shapes[table].OID], s.server.Role
	var problem, remedy string
	switch {
	case !access.UsesSchema:
		problem, remedy = "may not use the schema of", sqlgen.GrantUsage(table.Schema, role)
	case !access.Selects:
		problem, remedy = "may not read all of", sqlgen.GrantOnTable([]ir.Privilege{"SELECT"}, table, role)
	case access.RowsFiltered:
		problem, remedy = "is subject to row security, which may hide rows of", sqlgen.ExemptFromRowSecurity(role)
	default:
		return ""
	}
	return fmt.Sprintf("On %s, role %s %s %s:\n\n%s", s.Title, ir.OneLine(role), problem, ir.OneLine(table.String()), check.Indent(remedy))
}
