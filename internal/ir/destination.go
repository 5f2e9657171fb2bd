package ir

import (
	"cmp"
	"strings"
)

// Destination is a subscriber's table that a subscription is about to write to.
type Destination struct {
	Name TableName
	// Lineage holds the table and then its ancestors.
	Lineage     []TableName
	Partitioned bool
	// Family holds the OIDs of the table and its partitions, and Referrers those of the tables with a foreign key to one of them.
	Family, Referrers []uint32
	// Feeds holds the subscriptions that write to the table, to a partition of it or to an ancestor.
	Feeds []Feed
	// Published is set if the subscriber's database sends the table's changes on.
	Published bool
	// Fenced is set if it has the trigger of a switchover's fence.
	Fenced bool
	// Filled is set if it was asked for rows, and has some. Unreadable is set if only the size of its files says so.
	Filled, Unreadable bool
	// Accepted is set if a waiver accepts a copy into its rows, which no remedy may then delete.
	Accepted bool
}

// Feed is a table of a subscription.
type Feed struct {
	Subscription Name
	Table        TableName
}

// SubscriptionAddress is where a subscription connects to: a foreign server, or a connection string without its secrets.
type SubscriptionAddress struct {
	Server     Name
	Connection ConnInfo
}

// SameDatabase reports whether two connection strings name one database at one address.
func (c ConnInfo) SameDatabase(other ConnInfo) bool {
	return c.host() == other.host() && c.Port() == other.Port() && c.Database() == other.Database() && c["service"] == other["service"]
}

// host gives one name for all the ways to say "this machine".
func (c ConnInfo) host() string {
	host := strings.ToLower(cmp.Or(c["host"], c["hostaddr"]))
	if host == "" || host == "127.0.0.1" || host == "::1" || strings.HasPrefix(host, "/") {
		return "localhost"
	}
	return host
}
