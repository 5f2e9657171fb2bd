package acctest

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
)

// NeedsPostgreSQL skips a test of something that servers before this major lack.
func NeedsPostgreSQL(t *testing.T, major int) {
	t.Helper()
	pgtest.SkipBefore(t, major)
}

// NeedsTerraform skips a test of something that came with Terraform 1.minor and that OpenTofu lacks.
func NeedsTerraform(t *testing.T, minor int) {
	t.Helper()
	pgtest.SkipInUnitSuite(t)
	if CLI.OpenTofu || CLI.Minor < minor {
		t.Skipf("needs Terraform 1.%d; this is %s", minor, CLI)
	}
}

// NeedsCLI skips a test of something that came with version 1.minor of both Terraform and OpenTofu.
func NeedsCLI(t *testing.T, minor int) {
	t.Helper()
	pgtest.SkipInUnitSuite(t)
	if CLI.Minor < minor {
		t.Skipf("needs version 1.%d; this is %s", minor, CLI)
	}
}

// VersionIndependent is [pgtest.VersionIndependent].
func VersionIndependent(t *testing.T) {
	t.Helper()
	pgtest.VersionIndependent(t)
}
