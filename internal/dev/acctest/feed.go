package acctest

import (
	"strings"
)

// FeedTable creates t, for tests in which what is published does not matter.
const FeedTable = "CREATE TABLE t (id int PRIMARY KEY, s text)"

// FeedConfig publishes t as feed.
const FeedConfig = `resource "postgresql_publication" "feed" {
		name   = "feed"
		tables = ["t"]
	}
	`

// FeedAddress is the address of FeedConfig's resource.
const FeedAddress = "postgresql_publication.feed"

// FeedIdentity gives t the full identity.
const FeedIdentity = `resource "postgresql_replica_identity" "t" {
		table = "t"
		mode  = "full"
	}
	`

// FeedWith is FeedConfig with further lines.
func FeedWith(lines ...string) string {
	return strings.Replace(FeedConfig, "}", strings.Join(lines, "\n")+"\n}", 1)
}

// SecondFeedTable creates u.
const SecondFeedTable = "CREATE TABLE u (id int PRIMARY KEY)"
