//go:build extras || pg19

package acceptance

import (
	"os"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

func TestComparisonAcrossMajors(t *testing.T) {
	t.Parallel()
	old := pgtest.NewServer(t, pgtest.Options{BinDir: os.Getenv("PGREPL_PG14_BIN")})
	acctest.Equal(t, old.Major(), 14)
	t.Run("from 14", func(t *testing.T) {
		t.Parallel()
		compareEveryType(t, old.NewDB(t), pgtest.SharedSubscriber(t).NewDB(t))
	})
	t.Run("back to 14", func(t *testing.T) {
		t.Parallel()
		compareEveryType(t, pgtest.NewDB(t), old.NewDB(t))
	})
}
