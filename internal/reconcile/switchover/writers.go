package switchover

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/catalog"
	switchovercheck "terraform-provider-postgresql/internal/check/switchover"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// readWriters reads the transactions that may write to the leader's tables.
func (s *survey) readWriters(ctx context.Context) ([]ir.TableWriter, error) {
	leader := s.Leader()
	var tables []*ir.Table
	for name := range s.Fenced(leader) {
		tables = append(tables, leader.Facts.Tables.Get(name))
	}
	var writers []ir.TableWriter
	err := s.sides[leader.Side].Read(ctx, func(ir.Major) []pg.Statement {
		return []pg.Statement{catalog.ReadTableWriters(s.desired.Stem(), tables, &writers)}
	})
	return writers, err
}

// stillWriting gives those of the earlier writers that have not ended. One that is prepared may have got another ID.
func (s *survey) stillWriting(ctx context.Context, earlier []ir.TableWriter) ([]ir.TableWriter, error) {
	if len(earlier) == 0 {
		return nil, nil
	}
	now, err := s.readWriters(ctx)
	return slices.DeleteFunc(now, func(writer ir.TableWriter) bool {
		return !writer.Prepared && !slices.ContainsFunc(earlier, func(old ir.TableWriter) bool { return old.ID == writer.ID })
	}), err
}

// awaitWriters waits for those that are open now. Under a closed gate, later ones write nothing.
func (s *survey) awaitWriters(ctx context.Context, onlyLong bool) error {
	writers, err := s.readWriters(ctx)
	if err != nil {
		return err
	}
	if onlyLong {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, s.desired.MaxPause)
		defer cancel()
		writers = switchovercheck.LongWriters(writers, s.desired.MaxPause)
	}
	first, progress := writers, reconcile.NewProgress("Still waiting for the primary's write transactions")
	err = reconcile.PollOften(ctx, func() (bool, error) {
		now, err := s.stillWriting(ctx, writers)
		if err != nil {
			return false, err
		}
		writers = now
		// While the gate is open, an application may prepare transactions without end.
		if onlyLong {
			writers = slices.DeleteFunc(now, func(writer ir.TableWriter) bool {
				return !slices.ContainsFunc(first, func(old ir.TableWriter) bool { return old.ID == writer.ID })
			})
		}
		progress.Note(ctx, describeWriters(writers))
		return len(writers) == 0, nil
	})
	if err != nil && ctx.Err() != nil && len(writers) > 0 {
		return fmt.Errorf("%s. Let such a transaction end, or raise max_pause", describeWriters(writers))
	}
	return err
}

func describeWriters(writers []ir.TableWriter) string {
	const mostNamed = 5
	var texts []string
	for _, writer := range writers[:min(len(writers), mostNamed)] {
		texts = append(texts, switchovercheck.DescribeWriter(writer))
	}
	return strings.Join(texts, "; ")
}
