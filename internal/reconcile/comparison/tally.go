package comparison

import (
	"context"
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/sqlgen"
)

// pageKeys is how many keys of one cursor the provider holds at a time.
const pageKeys = 5000

// tally hashes every table by bucket, and then goes through the keys of the buckets that do not agree.
func (s *snapshots) tally(ctx context.Context) ([]Tally, error) {
	if first := s.pairs[0].result.Table; len(s.pairs) == 1 {
		s.begin(ctx, "hashing %s", first)
	} else {
		s.begin(ctx, "hashing %d tables, from %s on", len(s.pairs), first)
	}
	buckets, err := s.readBuckets(ctx)
	if err != nil {
		return nil, err
	}
	tallies := make([]Tally, len(s.pairs))
	for table := range s.pairs {
		suspect := s.judgeBuckets(table, buckets[table], &tallies[table])
		if !slices.Contains(suspect, true) {
			continue
		}
		if err := s.judgeKeys(ctx, table, suspect, &tallies[table]); err != nil {
			return nil, err
		}
	}
	return tallies, nil
}

// readBuckets gives each table's buckets at the moments that it is judged by.
func (s *snapshots) readBuckets(ctx context.Context) ([][momentCount][]ir.Group, error) {
	buckets := make([][momentCount][]ir.Group, len(s.pairs))
	versions := make([][momentCount][]ir.Group, len(s.pairs))
	var first, second scripts
	for table, p := range s.pairs {
		for _, m := range present {
			first.at(m).fetch(s.cursor(bucketScan, table, m), p.publisher.Buckets, &buckets[table][m])
		}
		for _, m := range s.method(table).restMoments() {
			first.at(m).fetch(s.cursor(versionScan, table, m), 1, &versions[table][m])
		}
	}
	if err := s.run(ctx, &first); err != nil {
		return nil, err
	}

	// A side on which nothing was written need not be hashed twice.
	for table, p := range s.pairs {
		for _, m := range s.method(table).restMoments() {
			if now := buckets[table][m.now()]; versionsOf(versions[table][m]) == versionsOf(now) {
				buckets[table][m] = now
			} else {
				second.at(m).fetch(s.cursor(bucketScan, table, m), p.publisher.Buckets, &buckets[table][m])
			}
		}
	}
	return buckets, s.run(ctx, &second)
}

func versionsOf(groups []ir.Group) (all int64) {
	for _, group := range groups {
		all ^= group.Versions
	}
	return all
}

// judgeBuckets counts the rows, and says of each bucket whether it needs a closer look.
func (s *snapshots) judgeBuckets(table int, buckets [momentCount][]ir.Group, tally *Tally) []bool {
	histories := make([]history, s.pairs[table].publisher.Buckets)
	for m, groups := range buckets {
		for _, group := range groups {
			histories[group.ID][m] = group.Digest
		}
	}
	suspect := make([]bool, len(histories))
	var surest []int
	var rows [momentCount]int64
	for bucket, h := range histories {
		for m, digest := range h {
			rows[m] += digest.Rows
		}
		suspect[bucket] = !s.method(table).bucketAgrees(h)
		if suspect[bucket] && s.method(table).bucketRests(h) {
			surest = append(surest, bucket)
		}
	}
	tally.PublisherRows, tally.SubscriberRows, tally.shortfall = rows[publisherNow], rows[subscriberNow], s.method(table).shortfall(rows)
	tally.Partial = s.pairs[table].coverage == bySampledKeys
	// A survey needs only a proof that the table differs, and going through every key of a large one takes long.
	if s.surveys && len(surest) > enoughBuckets {
		tally.Partial = true
		clear(suspect)
		for _, bucket := range surest[:enoughBuckets] {
			suspect[bucket] = true
		}
	}
	return suspect
}

// enoughBuckets is how many buckets that differ at rest a survey looks into.
const enoughBuckets = 16

// keyCursor is the part of a cursor's keys that has been fetched and not yet judged.
type keyCursor struct {
	moment moment
	page   []ir.Group
	ended  bool
}

func (k *keyCursor) needsPage() bool { return len(k.page) == 0 && !k.ended }

// judgeKeys merges the cursors, which all give their keys in the same order.
func (s *snapshots) judgeKeys(ctx context.Context, table int, suspect []bool, tally *Tally) error {
	p, how := s.pairs[table], s.method(table)
	s.begin(ctx, "going through the keys of %s", p.result.Table)
	var cursors []*keyCursor
	for _, m := range how.keyMoments() {
		cursors = append(cursors, &keyCursor{moment: m})
	}
	var choice scripts
	choice.publisher.add(pg.Statement{SQL: sqlgen.ChooseBuckets(suspect)})
	choice.subscriber.add(pg.Statement{SQL: sqlgen.ChooseBuckets(suspect)})
	if err := s.run(ctx, &choice); err != nil {
		return err
	}

	for judged := 0; ; judged++ {
		if slices.ContainsFunc(cursors, (*keyCursor).needsPage) {
			s.progress.Set(fmt.Sprintf("going through the keys of %s, with %d done", p.result.Table, judged))
			if err := s.fillPages(ctx, table, cursors); err != nil {
				return err
			}
		}
		h, key, found := takeLowest(cursors)
		if !found {
			break
		}
		status, rows := how.judge(h)
		tally.count(status, rows)
		if status != Equal && key != nil && len(tally.Samples) < s.SampleKeys {
			tally.Samples = append(tally.Samples, p.sample(status, key))
		}
	}

	var closing scripts
	for _, keys := range cursors {
		closing.at(keys.moment).add(s.cursor(keyScan, table, keys.moment).Close())
	}
	return s.run(ctx, &closing)
}

// fillPages tops every page up, so that the cursors share their round trips.
func (s *snapshots) fillPages(ctx context.Context, table int, cursors []*keyCursor) error {
	var fetches scripts
	for _, keys := range cursors {
		if room := pageKeys - len(keys.page); room > 0 && !keys.ended {
			keys.page = append(make([]ir.Group, 0, pageKeys), keys.page...)
			fetches.at(keys.moment).fetch(s.cursor(keyScan, table, keys.moment), room, &keys.page)
		}
	}
	if err := s.run(ctx, &fetches); err != nil {
		return err
	}
	for _, keys := range cursors {
		keys.ended = len(keys.page) < pageKeys
	}
	return nil
}

// takeLowest takes the next key out of the cursors that have it.
func takeLowest(cursors []*keyCursor) (h history, key []string, found bool) {
	var lowest int64
	for _, keys := range cursors {
		if len(keys.page) > 0 && (!found || keys.page[0].ID < lowest) {
			lowest, found = keys.page[0].ID, true
		}
	}
	for _, keys := range cursors {
		if len(keys.page) > 0 && keys.page[0].ID == lowest {
			h[keys.moment], key = keys.page[0].Digest, keys.page[0].Key
			keys.page = keys.page[1:]
		}
	}
	return h, key, found
}

func (t *Tally) count(status Status, rows int64) {
	switch status {
	case Missing:
		t.Missing += rows
	case Extra:
		t.Extra += rows
	case Different:
		t.Different += rows
	case Undecided:
		t.Undecided += rows
	default:
	}
}

func (p *tablePair) sample(status Status, values []string) Sample {
	key := map[ir.Name]string{}
	for i, column := range p.publisher.Key {
		key[column.Column] = values[i]
	}
	return Sample{Status: status, Key: key}
}
