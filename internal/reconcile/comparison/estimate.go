package comparison

import (
	"context"
	"math"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// compareEstimates counts the rows on a share of each table's pages. It finds only a difference that neither chance nor the
// writes of the meantime explain.
func (c *comparer) compareEstimates(ctx context.Context, pairs []*tablePair) (tallies []Tally, err error) {
	c.begin(ctx, "counting rows, from %s on", pairs[0].result.Table)
	err = c.withSnapshots(ctx, pairs, func(s *snapshots) error {
		for _, m := range allMoments {
			if err := s.awaitOtherSide(ctx, m); err != nil {
				return err
			}
			err := s.declare(ctx, m, func(table int) map[scanKind]string {
				return map[scanKind]string{countScan: sqlgen.PageCounts(pairs[table].scanAt(m), s.sideAt(m).sampledShare(pairs[table]))}
			})
			if err != nil {
				return err
			}
		}
		pages, err := s.fetchWhole(ctx, countScan, allMoments)
		if err != nil {
			return err
		}
		tallies = make([]Tally, len(pairs))
		for table, p := range pairs {
			var counts [momentCount]pageCount
			for _, m := range allMoments {
				counts[m] = newPageCount(pages[table][m], s.sideAt(m).sampledShare(p))
			}
			tallies[table] = judgeCounts(counts, s.doubtful)
		}
		return nil
	})
	return tallies, err
}

// pageCount is the rows on those pages that were read, each with the chance share.
type pageCount struct {
	share float64
	// squares sums the square of each page's number of rows.
	rows, squares float64
	// fullest is the most rows on any one page.
	fullest, versions int64
}

func newPageCount(groups []ir.Group, share float64) pageCount {
	count := pageCount{share: share, versions: versionsOf(groups)}
	for _, group := range groups {
		count.fullest = max(count.fullest, group.ID)
		count.rows += float64(group.ID * group.Rows)
		count.squares += float64(group.ID * group.ID * group.Rows)
	}
	return count
}

func (c pageCount) estimate() int64 { return int64(c.rows / c.share) }

// bounds gives the fewest and the most rows that the table may well have. The most allows for full pages that were all
// passed over, as in a table that is nearly all bloat.
func (c pageCount) bounds(rowsOnFullPage int64) (fewest, most float64) {
	const deviations = 5
	if c.share == 1 {
		return c.rows, c.rows
	}
	margin := deviations * math.Sqrt(c.squares)
	return (c.rows - margin) / c.share, (c.rows + margin + float64(deviations*deviations*rowsOnFullPage)) / c.share
}

// judgeCounts finds a side that had fewer rows at each of its moments than the other had at any.
func judgeCounts(counts [momentCount]pageCount, doubtful bool) Tally {
	tally := Tally{PublisherRows: counts[publisherNow].estimate(), SubscriberRows: counts[subscriberNow].estimate(), Estimated: true}
	atRest := !doubtful
	for _, m := range allMoments {
		atRest = atRest && counts[m].share == 1 && counts[m] == counts[m.now()]
	}
	hasFewer := func(few, many pageCount) bool {
		// Writes may come and go between two snapshots.
		const passingRows, passingShare = 1000, 0.05
		// No page that was read need have been full.
		rowsOnFullPage := 4 * max(few.fullest, many.fullest)
		_, most := few.bounds(rowsOnFullPage)
		fewest, _ := many.bounds(rowsOnFullPage)
		return atRest && most < fewest || most+passingRows < fewest*(1-passingShare)
	}
	missing, extra := true, true
	for _, sent := range []moment{publisherBefore, publisherNow, publisherAfter} {
		for _, held := range []moment{subscriberBefore, subscriberNow} {
			missing = missing && hasFewer(counts[held], counts[sent])
			extra = extra && hasFewer(counts[sent], counts[held])
		}
	}
	if missing {
		tally.Missing = tally.PublisherRows - tally.SubscriberRows
	}
	if extra {
		tally.Extra = tally.SubscriberRows - tally.PublisherRows
	}
	return tally
}
