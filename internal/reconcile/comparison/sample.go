package comparison

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/sqlgen"
)

// coverage is how much of a table is compared. The zero value is every row.
type coverage int

const (
	// bySampledKeys draws keys from both sides, and compares the rows that have them.
	bySampledKeys coverage = iota + 1
	// byEstimate is for a table whose rows cannot be looked up. It compares only how many there are.
	byEstimate
)

// A quick survey compares every row of the tables up to smallBytes, and of the next larger ones up to wholeBytes in all.
// The other tables share samplePages, within limits for each.
const (
	smallBytes  = 2 << 20
	wholeBytes  = 128 << 20
	samplePages = 16_000
	fewestPages = 200
	mostPages   = 4000
	// A sampled key costs a page of the index and a page of the table, on each side and at each moment.
	pagesForKey = 4
	fewestKeys  = 20
	// sampledPageBytes weighs a sample against whole tables in a batch.
	sampledPageBytes = 8 << 10
)

// quickBatches chooses how to compare each table, and an order that has the most to tell if time runs out. The tables of
// very unequal sizes come first, and then the sampled and the whole ones take turns.
func (c *comparer) quickBatches(pairs []*tablePair) [][]*tablePair {
	pairs = slices.SortedStableFunc(slices.Values(pairs), func(a, b *tablePair) int { return cmp.Compare(a.bytes, b.bytes) })
	var whole int
	for total := int64(0); whole < len(pairs); whole++ {
		if total += pairs[whole].bytes; total > wholeBytes && pairs[whole].bytes > smallBytes {
			break
		}
	}
	for i, p := range pairs[whole:] {
		c.planSample(p, i, min(max(samplePages/int64(len(pairs)-whole), fewestPages), mostPages))
	}

	var unequal, others [byEstimate + 1][]*tablePair
	for _, p := range pairs {
		sent, held := c.publisher.pages(p.result.Table), c.subscriber.pages(p.result.Table)
		if max(sent, held) > 2*min(sent, held) {
			unequal[p.coverage] = append(unequal[p.coverage], p)
		} else {
			others[p.coverage] = append(others[p.coverage], p)
		}
	}
	return slices.Concat(batchesInTurn(unequal[:]), batchesInTurn(others[:]))
}

// batchesInTurn takes a batch from each of the lists in turn.
func batchesInTurn(lists [][]*tablePair) [][]*tablePair {
	var turns [][][]*tablePair
	for _, list := range lists {
		for turn, batch := range batches(list) {
			if turn == len(turns) {
				turns = append(turns, nil)
			}
			turns[turn] = append(turns[turn], batch)
		}
	}
	return slices.Concat(turns...)
}

// planSample has the table compared by about so many of its pages on each side. number tells its sample from the others.
func (c *comparer) planSample(p *tablePair, number int, pages int64) {
	table := p.result.Table
	// A row whose values are stored out of line costs as much more to hash.
	inLine := min(1, float64(max(c.publisher.pages(table), c.subscriber.pages(table))*sampledPageBytes)/float64(p.bytes))
	p.coverage, p.samplePages, p.bytes = byEstimate, pages, pages*sampledPageBytes
	types := lookupTypes(p.publisher.Key, p.source, c.subscriber.shapes[table])
	if len(types) == 0 {
		return
	}
	p.coverage, p.sampleKeys = bySampledKeys, max(int(inLine*float64(pages/pagesForKey)), fewestKeys)
	for _, scan := range []*ir.Scan{&p.publisher, &p.subscriber} {
		scan.SampleTypes, scan.Sample, scan.Buckets = types, number, 1
	}
}

// lookupTypes gives the types of a key's columns, if both sides can find a row by that key through an index. The operators
// of a type that is not built in are not on the search_path.
func lookupTypes(key []ir.Rendering, source, target *ir.Shape) []string {
	var types []string
	var columns []ir.Name
	for _, rendering := range key {
		sent, stored := source.Fields[rendering.Column].Type, target.Fields[rendering.Column].Type
		if !sent.BuiltIn || sent.Array || stored.Array || sent.Base != stored.Base {
			return nil
		}
		types, columns = append(types, sent.Base), append(columns, rendering.Column)
	}
	findsRows := func(index ir.Index) bool {
		return index.Flaw() == "" && len(index.Key.Without(ir.NewNames(columns...))) == 0
	}
	if slices.ContainsFunc(target.Leaves(), func(leaf *ir.Shape) bool { return !slices.ContainsFunc(leaf.Indexes, findsRows) }) {
		return nil
	}
	return types
}

func (s *side) pages(table ir.TableName) (pages int64) {
	for _, member := range s.shapes[table].Family() {
		pages += s.access[member.OID].Pages
	}
	return pages
}

// sampledShare is the chance of each of the table's pages on this side to be read.
func (s *side) sampledShare(p *tablePair) float64 {
	return min(1, float64(p.samplePages)/float64(max(s.pages(p.result.Table), 1)))
}

// drawKeys gives its keys to each table that is compared by them. Those from the publisher show missing rows, and those from
// the subscriber extra ones.
func (c *comparer) drawKeys(ctx context.Context, batch []*tablePair) error {
	pairs := slices.DeleteFunc(slices.Clone(batch), func(p *tablePair) bool { return p.coverage != bySampledKeys || p.drawnKeys != "" })
	if len(pairs) == 0 {
		return nil
	}
	c.begin(ctx, "drawing keys, from %s on", pairs[0].result.Table)
	return c.withSnapshots(ctx, pairs, func(s *snapshots) error {
		for _, m := range present {
			err := s.declare(ctx, m, func(table int) map[scanKind]string {
				p := pairs[table]
				return map[scanKind]string{drawScan: sqlgen.DrawKeys(p.scanAt(m), s.sideAt(m).sampledShare(p), p.sampleKeys)}
			})
			if err != nil {
				return err
			}
		}
		drawn, err := s.fetchWhole(ctx, drawScan, present)
		if err != nil {
			return err
		}
		for table, p := range pairs {
			keys := [][]string{}
			for _, group := range slices.Concat(drawn[table][:]...) {
				keys = append(keys, group.Key)
			}
			encoded, err := json.Marshal(keys)
			if err != nil {
				return err
			}
			p.drawnKeys = string(encoded)
		}
		return nil
	})
}

// fetchWhole reads a cursor of each table at each of the moments to its end.
func (s *snapshots) fetchWhole(ctx context.Context, kind scanKind, moments []moment) ([][momentCount][]ir.Group, error) {
	const moreThanAny = 1 << 20
	groups := make([][momentCount][]ir.Group, len(s.pairs))
	var fetches scripts
	for table := range s.pairs {
		for _, m := range moments {
			fetches.at(m).fetch(s.cursor(kind, table, m), moreThanAny, &groups[table][m])
		}
	}
	return groups, s.run(ctx, &fetches)
}

// chooseSamples tells both sides the keys that were drawn. Those are users' data, so the provider's log does not get them.
func (s *snapshots) chooseSamples(ctx context.Context) error {
	var choices scripts
	for _, p := range s.pairs {
		if p.drawnKeys == "" {
			continue
		}
		choice := pg.Statement{
			SQL: "SELECT set_config($1, $2, true) IS NULL", Args: []pg.Arg{pg.Text(sqlgen.SampleSetting(p.publisher)), pg.Text(p.drawnKeys)},
			Redacted: "SET LOCAL " + sqlgen.SampleSetting(p.publisher) + " TO the sampled keys",
		}
		choices.publisher.add(choice)
		choices.subscriber.add(choice)
	}
	return s.run(ctx, &choices)
}

// takeSampleOf limits the pair to the rows that were sampled for another pair of the same table, if any were.
func (p *tablePair) takeSampleOf(other *tablePair) {
	if other.drawnKeys == "" {
		return
	}
	p.coverage, p.drawnKeys = other.coverage, other.drawnKeys
	for _, scan := range []*ir.Scan{&p.publisher, &p.subscriber} {
		scan.SampleTypes, scan.Sample, scan.Buckets = other.publisher.SampleTypes, other.publisher.Sample, other.publisher.Buckets
	}
}
