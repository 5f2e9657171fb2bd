package reconcile

import (
	"cmp"

	"terraform-provider-postgresql/internal/ir"
)

// StreamEnds gives the addresses of a subscription's two databases, without secrets and without connecting. The entry of
// publishers comes before conninfo, since it is the address that works from where Terraform runs.
func (c *Client) StreamEnds(database ir.Name, entry string, conninfo ir.ConnInfo) map[ir.Side]ir.ConnInfo {
	ends := map[ir.Side]ir.ConnInfo{ir.PublisherSide: conninfo.Public()}
	if !c.Offline() {
		ends[ir.SubscriberSide] = c.Cluster.Address(string(database))
	}
	if publisher := c.Publishers.ByName[entry]; publisher != nil {
		ends[ir.PublisherSide] = publisher.Address(cmp.Or(publisher.Database(), string(conninfo.Database())))
	}
	return ends
}

// ReadOnlyEnds gives those of the two databases that the run has found read-only by a switchover's fence.
func (c *Client) ReadOnlyEnds(database ir.Name, entry string, conninfo ir.ConnInfo) map[ir.Side]bool {
	publisher := c.Publishers.ByName[entry]
	return map[ir.Side]bool{
		ir.SubscriberSide: c.WasReadOnlyByFence(database),
		ir.PublisherSide:  publisher != nil && publisher.WasReadOnlyByFence(cmp.Or(publisher.Database(), string(conninfo.Database()), string(database))),
	}
}

// WasReadOnlyByFence reports whether the run has found a database of the provider's own server read-only by a switchover's fence.
func (c *Client) WasReadOnlyByFence(database ir.Name) bool {
	return !c.Offline() && c.Cluster.WasReadOnlyByFence(string(database))
}
