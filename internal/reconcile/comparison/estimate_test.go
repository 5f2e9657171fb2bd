package comparison

import (
	"math/rand/v2"
	"testing"

	"terraform-provider-postgresql/internal/ir"
)

// layout is the number of rows on each page of a table.
type layout []int64

func pagesOf(count int, rowsOn func(page int) int64) layout {
	pages := make(layout, count)
	for page := range pages {
		pages[page] = rowsOn(page)
	}
	return pages
}

func (l layout) count(random *rand.Rand) pageCount {
	share := min(1, mostPages/float64(max(len(l), 1)))
	var groups []ir.Group
	for _, rows := range l {
		if random.Float64() < share && rows > 0 {
			groups = append(groups, ir.Group{ID: rows, Digest: ir.Digest{Rows: 1}})
		}
	}
	return newPageCount(groups, share)
}

func TestEstimatesFindABigShareAndTakeNoBloatForOne(t *testing.T) {
	even := func(pages int, rows int64) layout { return pagesOf(pages, func(int) int64 { return rows }) }
	filledUpTo := func(pages, filled int) layout {
		return pagesOf(pages, func(page int) int64 { return int64(100 * min(1, max(0, filled-page))) })
	}
	for name, c := range map[string]struct {
		publisher, subscriber layout
		missing, extra        bool
	}{
		"equal":                    {publisher: even(20_000, 60), subscriber: even(20_000, 60)},
		"thin pages":               {publisher: even(60_000, 20), subscriber: even(12_000, 100)},
		"a queue in a huge file":   {publisher: filledUpTo(100_000, 30), subscriber: even(30, 100)},
		"empty":                    {publisher: even(20_000, 60), missing: true},
		"a third deleted":          {publisher: even(20_000, 60), subscriber: even(20_000, 40), missing: true},
		"half of wide rows gone":   {publisher: even(20_000, 1), subscriber: even(10_000, 1), missing: true},
		"every row twice":          {publisher: even(20_000, 60), subscriber: even(40_000, 60), extra: true},
		"a few huge rows, at rest": {publisher: even(2, 50), missing: true},
	} {
		for seed := range uint64(20) {
			random := rand.New(rand.NewPCG(seed, 0))
			var counts [momentCount]pageCount
			for _, m := range allMoments {
				side := c.subscriber
				if m.onPublisher() {
					side = c.publisher
				}
				counts[m] = side.count(random)
			}
			if got := judgeCounts(counts, false); got.Missing > 0 != c.missing || got.Extra > 0 != c.extra {
				t.Fatalf("%s, seed %d: got %+v", name, seed, got)
			}
		}
	}
}

func TestEstimatesTakeNoPassingRowsForADifference(t *testing.T) {
	empty, busy := pageCount{share: 1}, pageCount{share: 1, rows: 5, squares: 25, fullest: 5, versions: 1}
	later := busy
	later.versions = 2
	if got := judgeCounts([momentCount]pageCount{empty, busy, empty, later, empty}, false); got.proved() > 0 {
		t.Fatalf("got %+v", got)
	}
}
