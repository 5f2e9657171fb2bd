package catalog_test

import (
	"context"
	"net"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// pausingConn calls pause once the server has first answered, which it does to ask for the password.
type pausingConn struct {
	net.Conn
	pause func()
}

func (c *pausingConn) Read(buffer []byte) (int, error) {
	count, err := c.Conn.Read(buffer)
	c.pause()
	c.pause = func() {}
	return count, err
}

// A transaction sees pg_stat_activity as it was at its first look, and the walsenders as they are now.
func TestConsumerThatIsLoggingInIsNoStandby(t *testing.T) {
	db := pgtest.NewDB(t)
	config, err := pgconn.ParseConfig(db.Endpoint().ConnInfo() + " sslmode=disable replication=database")
	acctest.Must(t, err)
	var standbys ir.Standbys
	acctest.Must(t, acctest.Cluster(t, db).WriteAndRollBack(t.Context(), db.Name, func(tx *pg.Tx) error {
		look := func() {
			acctest.Must(t, tx.Run(t.Context(), pg.Statement{SQL: "SELECT count(*) FROM pg_stat_activity"}))
		}
		config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := (&net.Dialer{}).DialContext(ctx, network, address)
			return &pausingConn{conn, look}, err
		}
		consumer, err := pgconn.ConnectConfig(t.Context(), config)
		if err != nil {
			return err
		}
		defer consumer.Close(t.Context())
		return tx.Run(t.Context(), catalog.ReadStandbys(&standbys))
	}))
	acctest.Equal(t, standbys.Count, 0)
}
