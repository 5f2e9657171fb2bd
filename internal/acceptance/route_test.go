package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// routeTo starts a bastion or a proxy before the server. It gives the provider's arguments, and the network between the
// provider and the route.
type routeTo func(t *testing.T, server *pgtest.Server) (arguments []string, network *pgtest.Relay)

// testFaultsOnRoute requires of a route what a direct connection does in trouble.
func testFaultsOnRoute(t *testing.T, route routeTo) {
	const cancelled = "canceling statement due to user request"
	const timeouts = `timeouts { create = "3s" }`
	for name, test := range map[string]func(*acctest.Fixture, *pgtest.Relay){
		"interrupt": func(f *acctest.Fixture, _ *pgtest.Relay) {
			acctest.HoldDDL(f.DB)
			apply := f.Config(acctest.FeedConfig).StartApply()
			f.DB.WaitFor(acctest.ProviderWaits, "1")
			apply.Interrupt()
			f.Outcome(apply.Wait()).Fails("interrupted").Require(strings.Contains(f.DB.Server.Log(), cancelled), "a cancel at the server")
		},
		"deadline": func(f *acctest.Fixture, _ *pgtest.Relay) {
			acctest.HoldDDL(f.DB)
			f.Config(acctest.FeedWith(timeouts)).Apply().Fails("ran out of time").Require(strings.Contains(f.DB.Server.Log(), cancelled), "a cancel at the server")
		},
		"deadline on a silent network": func(f *acctest.Fixture, network *pgtest.Relay) {
			acctest.HoldDDL(f.DB)
			apply := f.Config(acctest.FeedWith(timeouts)).StartApply()
			f.DB.WaitFor(acctest.ProviderWaits, "1")
			network.SilenceAll()
			f.Outcome(apply.Wait()).Fails("ran out of time")
		},
		"lost runner": func(f *acctest.Fixture, network *pgtest.Relay) {
			holder := acctest.HoldDDL(f.DB)
			f.Config(acctest.FeedIdentity).StartApply()
			f.DB.WaitFor(acctest.ProviderWaits, "1")
			// Killing terraform would have the provider send a cancel, by a new connection.
			network.SilenceAll()
			holder.Close()
			f.DB.Exec("INSERT INTO t VALUES (1)")
			acctest.Equal(f.T, strings.Contains(f.DB.Server.Log(), "idle-in-transaction timeout"), true)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := pgtest.NewServer(t, pgtest.Options{CA: pgtest.NewCA(t)})
			arguments, network := route(t, server)
			f := acctest.FixtureOn(t, server.NewDB(t, acctest.FeedTable)).Provider(append(arguments, `lock_timeout = "1h"`, `sslmode = "require"`)...)
			test(f, network)
			acctest.Equal(t, f.DB.Value("SELECT count(*), (SELECT relreplident FROM pg_class WHERE relname = 't') FROM pg_publication"), "0|d")
		})
	}
}

var hiddenHost = "host = " + tfcli.Quote(pgtest.HiddenHost)

func TestFaultsThroughAProxy(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	testFaultsOnRoute(t, func(t *testing.T, _ *pgtest.Server) ([]string, *pgtest.Relay) {
		network := pgtest.NewRelay(t, pgtest.NewProxy(t, "", "").Endpoint, 0)
		return []string{hiddenHost, fmt.Sprintf(`proxy = "socks5://%s"`, network.Endpoint.Address())}, network
	})
}

func TestProxyIsTakenOrTheRunFails(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	const password, encoded = "hunter2/@", "hunter2%2F%40"
	for name, test := range map[string]struct {
		// PROXY stands for the login and the address.
		arguments, env []string
		direct         bool
		fails          string
	}{
		"argument":  {arguments: []string{hiddenHost, `proxy = " SOCKS5H://PROXY/\n"`}, env: []string{"NO_PROXY=*", "ALL_PROXY=bad"}},
		"ALL_PROXY": {arguments: []string{hiddenHost}, env: []string{"ALL_PROXY=socks5://PROXY", "NO_PROXY=example.com"}},
		"hostaddr":  {arguments: []string{`host = "other.invalid"`, `connection_string = "hostaddr=127.0.0.1"`}, env: []string{"all_proxy=socks5://PROXY"}},
		"NO_PROXY":  {env: []string{"ALL_PROXY=socks5://PROXY", "no_proxy=example.com, 127.0.0.0/8"}, direct: true},
		"NO_PROXY for one of two hosts": {
			arguments: []string{`host = "127.0.0.1,` + pgtest.HiddenHost + `"`}, env: []string{"ALL_PROXY=socks5://PROXY", "NO_PROXY=127.0.0.1"}, direct: true,
		},
		"ALL_PROXY, after a socket": {arguments: []string{`host = "/absent,127.0.0.1"`}, env: []string{"ALL_PROXY=socks5://PROXY"}},
		"turned off":                {arguments: []string{`proxy = ""`}, env: []string{"ALL_PROXY=http://PROXY"}, direct: true},
		"another scheme":            {env: []string{"ALL_PROXY=http://PROXY"}, fails: `set proxy = ""`},
		"no scheme":                 {env: []string{"ALL_PROXY=PROXY"}, fails: "socks5://HOST:PORT"},
		"a malformed argument":      {arguments: []string{`proxy = "socks5:/PROXY"`}, fails: "socks5://HOST:PORT"},
		"a wrong login":             {arguments: []string{`proxy = "socks5://xPROXY"`}, fails: "authentication failed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			proxy := pgtest.NewProxy(t, "user", password)
			fill := func(texts []string) (filled []string) {
				for _, text := range texts {
					name, value, _ := strings.Cut(text, "=")
					filled = append(filled, name+"="+strings.ReplaceAll(value, "PROXY", "user:"+encoded+"@"+proxy.Address()))
				}
				return filled
			}
			f := logEverything(acctest.NewFixture(t))
			server := pgtest.NewRelay(t, f.DB.Endpoint(), 0)
			r := f.ProviderAt(server.Endpoint, fill(test.arguments)...).Env(fill(test.env)...).Config(readsTheServer).Plan()
			requireNoSecret(f, r, "hunter2")

			arrived, proxied := server.TakeTraffic().Connections, proxy.TakeConnections()
			switch {
			case test.fails != "":
				r.Fails(test.fails).Require(arrived == 0, "no connection")
			case test.direct:
				r.Quiet().Require(arrived > 0 && proxied == 0, "a direct connection")
			default:
				r.Quiet().Require(arrived > 0 && proxied == arrived, "all %d connections through the proxy, got %d", arrived, proxied)
			}
		})
	}
}

func TestReplicationConnectionTakesTheRoute(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 17)
	acctest.VersionIndependent(t)
	f, name := acctest.NewFixture(t), pgtest.UniqueName("slot")
	f.Provider(hiddenHost, fmt.Sprintf(`proxy = "socks5://%s"`, pgtest.NewProxy(t, "", "").Address()))
	f.Config(acctest.SlotBlock(name)).Apply().Quiet()
	f.Config(acctest.SlotBlock(name, "failover = true")).Apply().Quiet()
	acctest.Equal(t, slotColumns(f.DB, "failover"), "t")
}

func TestPublisherHasItsOwnProxy(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	l, proxy := acctest.NewLink(t), pgtest.NewProxy(t, "", "")
	hidden := l.Publisher.Endpoint()
	hidden.Host = pgtest.HiddenHost
	entry := strings.Replace(acctest.PublisherHCL(hidden), "{", fmt.Sprintf(`{ proxy = "socks5://%s",`, proxy.Address()), 1)
	l.Provider("publishers = { source = " + entry + " }")
	l.Start(`publisher = "source"`)
	acctest.Equal(t, proxy.TakeConnections() > 0, true)

	l.Provider(`proxy = ""`).Env("ALL_PROXY=socks5://" + proxy.Address())
	l.Set("publisher", "check_publisher = true").Plan().Quiet()
	acctest.Equal(t, proxy.TakeConnections() > 0, true)
}
