package reconcile

import (
	"cmp"
	"context"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// lostServer is the failure to reach a database that the run goes on without.
type lostServer struct{ cause error }

func (c *Client) lostServers() *RunMap[struct{}, lostServer] {
	return RunMapOf[struct{}, lostServer](c)
}

// LostServer gives the error for which GoesOnWithout has given up a database, or nil. It spares each further resource the
// wait for a connection.
func (c *Client) LostServer(database ir.Name) error {
	return c.lostServers().Get(database, struct{}{}).cause
}

// GoesOnWithout reports whether a plan may do without the provider's own server after this error, so that a failover can be
// planned. That takes a server which does not answer, and either the provider's waiver of primary-unreachable or a
// publisher whose fence says that this database is a switchover's primary, or was until a failover.
func (c *Client) GoesOnWithout(ctx context.Context, database ir.Name, err error) bool {
	if !pg.IsUnreachable(err) {
		return false
	}
	waived := c.Waives(check.Subject{}, check.ServerLost(err), nil)
	if c.LostServer(database) == nil && !waived && !c.hasSurvivor(ctx, database) {
		return false
	}
	c.lostServers().Put(database, struct{}{}, lostServer{err})
	return true
}

func (c *Client) hasSurvivor(ctx context.Context, database ir.Name) bool {
	for _, publisher := range c.Publishers.ByName {
		if publisher == nil {
			continue
		}
		var records map[ir.Name]ir.FenceRecord
		// A publisher that cannot be read is no survivor.
		_ = publisher.Read(ctx, cmp.Or(publisher.Database(), string(database)), func(tx *pg.Tx) error {
			return tx.Run(ctx, catalog.ReadFenceRecords(ir.PublisherSide, &records))
		})
		for stem, record := range records {
			if record.OutlivesSubscriber() && stem == ir.SwitchoverStem(database, record.Subscription) {
				return true
			}
		}
	}
	return false
}
