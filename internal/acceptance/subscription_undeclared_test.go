package acceptance

import "testing"

// From PostgreSQL 15 the subscriber's server asks the publisher itself, so this needs no check_publisher.
func TestSubscriptionToAMissingPublicationIsReportedAtApply(t *testing.T) {
	t.Parallel()
	needsPostgreSQL(t, 15)
	const code = "subscription-references-undeclared-publication"
	l := newLink(t)
	l.set(`publications = ["missing"]`).apply().ok().warns(code, "missing")
	l.destroy().ok()
	l.start(`publications = ["p"]`)
	l.set(`publications = ["p", "absent"]`).apply().ok().warns(code, "absent")
}
