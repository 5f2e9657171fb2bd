// Package pg owns pools, session settings, transactions and the retry of lock waits.
package pg

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"terraform-provider-postgresql/internal/connect"
	"terraform-provider-postgresql/internal/ir"

	"github.com/jackc/pgx/v5/pgxpool"
)

// Settings say which server to use and how to behave on it.
type Settings struct {
	Server         *connect.Server
	Role           string
	MaxConnections int
	LockTimeout    time.Duration
	LockRetryFor   time.Duration
	// OldestMajor is the oldest server that may be used.
	OldestMajor int
	// Log receives every statement before it is sent.
	Log func(ctx context.Context, database, sql string)
}

// Cluster is one server: a pool for each database, opened on first use, under one limit on connections.
type Cluster struct {
	settings Settings
	major    atomic.Int64
	// sharesServer is set if another Cluster owns the route to the server, so that Close must leave it open.
	sharesServer bool
	// Each borrowed connection takes a token from free. The tokens in spare are used only once borrowers have had to wait.
	free, spare chan struct{}
	// firstReturn is closed once a connection has been given back.
	firstReturn  chan struct{}
	returnedOnce sync.Once

	// manyLocksTurn holds a token while a transaction that takes many locks is open.
	manyLocksTurn chan struct{}

	// loginNames holds the stored bytes of each database name that is not stored in UTF-8.
	loginNames sync.Map
	// readOnlyDatabases has a key for each database that the run has found read-only by a switchover's fence.
	readOnlyDatabases sync.Map

	mu    sync.Mutex
	pools map[string]*pool
	// reserved is the sum of pool.share over all pools.
	reserved int
}

// pool is one database's pool. share is how many of the cluster's connections it may hold. It opens a connection only when
// it has no idle one, so it holds no more than the most borrowers that it has had at once.
type pool struct {
	*pgxpool.Pool
	borrowers, share int
}

// New makes a cluster. It does not connect.
func New(settings Settings) *Cluster {
	c := &Cluster{
		settings: settings, pools: map[string]*pool{},
		manyLocksTurn: make(chan struct{}, 1), firstReturn: make(chan struct{}),
		free: make(chan struct{}, settings.MaxConnections), spare: make(chan struct{}, settings.MaxConnections),
	}
	for i := range settings.MaxConnections {
		if i < firstConnections {
			c.free <- struct{}{}
		} else {
			c.spare <- struct{}{}
		}
	}
	return c
}

// Remote returns a Cluster of one connection to another server, with the timeouts of c.
func (c *Cluster) Remote(server *connect.Server) *Cluster {
	settings := c.settings
	settings.Server, settings.Role = server, ""
	settings.MaxConnections, settings.OldestMajor = 1, 0
	return New(settings)
}

// ExtraConnection returns a Cluster of one more connection to the same server, outside the limit of c. It is for watching
// a statement that occupies one of the connections of c.
func (c *Cluster) ExtraConnection() *Cluster {
	settings := c.settings
	settings.MaxConnections = 1
	extra := New(settings)
	extra.sharesServer = true
	return extra
}

// AsLogin returns a Cluster of one connection to the same server, which logs in as another role.
func (c *Cluster) AsLogin(user, password string) *Cluster {
	other := c.Remote(c.settings.Server.AsLogin(user, password))
	other.sharesServer = true
	return other
}

// HasAddressOf reports whether a connection string names the server by the provider's own address for it.
func (c *Cluster) HasAddressOf(connection ir.ConnInfo) bool {
	return c.settings.Server.HasAddressOf(connection)
}

// Database is the database that the settings name.
func (c *Cluster) Database() string { return c.settings.Server.Database() }

// Major is the server's major version. It connects to database only if no connection has been made yet.
func (c *Cluster) Major(ctx context.Context, database string) (int, error) {
	err := c.Read(ctx, database, func(*Tx) error { return nil })
	return int(c.major.Load()), err
}

// Close closes every connection.
func (c *Cluster) Close() {
	c.mu.Lock()
	pools := c.pools
	c.pools, c.reserved = map[string]*pool{}, 0
	c.mu.Unlock()
	for _, p := range pools {
		p.Close()
	}
	if !c.sharesServer {
		c.settings.Server.Close()
	}
}

// A cluster starts with firstConnections: a few keep a nearby server busy, and each further one costs it a login and cold
// caches. A distant server or a lock wait makes borrowers queue, and the other connections are opened once a borrower has
// waited growAfter. While the first logins are still under way, it waits firstLoginWait instead.
const (
	firstConnections = 3
	growAfter        = 25 * time.Millisecond
	firstLoginWait   = 500 * time.Millisecond
)

func (c *Cluster) takeToken(ctx context.Context) error {
	firstReturn, grow := c.firstReturn, time.After(firstLoginWait)
	var spare chan struct{}
	for {
		select {
		case <-c.free:
			return nil
		case <-spare:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-firstReturn:
			firstReturn, grow = nil, time.After(growAfter)
		case <-grow:
			spare = c.spare
		}
	}
}

// borrow gives a connection, and the function that gives it back. No caller borrows twice at once, so a limit of one
// cannot deadlock.
func (c *Cluster) borrow(ctx context.Context, database string) (conn *pgx.Conn, giveBack func(), err error) {
	if err := c.takeToken(ctx); err != nil {
		return nil, nil, err
	}
	p, err := c.reserve(ctx, database)
	if err != nil {
		c.free <- struct{}{}
		return nil, nil, err
	}
	pooled, err := p.Acquire(ctx)
	giveBack = func() {
		if pooled != nil {
			pooled.Release()
		}
		c.mu.Lock()
		p.borrowers--
		c.mu.Unlock()
		c.free <- struct{}{}
		c.returnedOnce.Do(func() { close(c.firstReturn) })
	}
	switch {
	case err == nil:
		err = c.noteMajor(pooled.Conn().PgConn().ParameterStatus("server_version"))
	case ctx.Err() != nil:
		err = fmt.Errorf("the server had not yet accepted the connection: %w", ctx.Err())
	default:
		err = connectError(database, c.settings.Server.Explain(err))
	}
	if err != nil {
		giveBack()
		return nil, nil, err
	}
	return pooled.Conn(), giveBack, nil
}

func (c *Cluster) noteMajor(version string) error {
	major, err := strconv.Atoi(version[:len(version)-len(strings.TrimLeft(version, "0123456789"))])
	if err != nil || major < c.settings.OldestMajor {
		return fmt.Errorf("%w: it reports version %q, and the provider needs PostgreSQL %d or later", ErrUnsupportedServer, version, c.settings.OldestMajor)
	}
	c.major.Store(int64(major))
	return nil
}

func (c *Cluster) reserve(ctx context.Context, database string) (*pool, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.pools[database]
	if p == nil {
		opened, err := c.settings.Server.Pool(context.WithoutCancel(ctx), database, c.settings.MaxConnections)
		if err != nil {
			return nil, err
		}
		p = &pool{Pool: opened}
		c.pools[database] = p
	}
	if p.borrowers == p.share {
		if c.reserved == c.settings.MaxConnections {
			if err := c.evict(ctx); err != nil {
				return nil, err
			}
		}
		p.share++
		c.reserved++
	}
	p.borrowers++
	return p, nil
}

// evict frees one unused connection of some pool's share. One exists, since the caller holds a token that no pool counts yet.
func (c *Cluster) evict(ctx context.Context) error {
	for _, p := range c.pools {
		if p.share == p.borrowers {
			continue
		}
		if int(p.Stat().TotalConns()) >= p.share {
			if conn, err := p.Acquire(ctx); err == nil {
				_ = conn.Hijack().Close(ctx) // The socket is closed even if the Terminate message cannot be sent.
			}
		}
		p.share--
		c.reserved--
		return ctx.Err()
	}
	return errors.New("the connection pools were closed while in use")
}
