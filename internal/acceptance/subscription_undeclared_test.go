package acceptance

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
)

// From PostgreSQL 15 the subscriber's server asks the publisher itself, so this needs no check_publisher.
func TestSubscriptionToAMissingPublicationIsReportedAtApply(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	const code = "subscription-references-undeclared-publication"
	l := acctest.NewLink(t)
	l.Set(`publications = ["missing"]`).Apply().OK().Warns(code, "missing")
	l.Destroy().OK()
	l.Start(`publications = ["p"]`)
	l.Set(`publications = ["p", "absent"]`).Apply().Refuses(code, "absent")
	acctest.Equal(t, l.Streams("t").Catalog("subpublications"), "{p}")
}
