package acceptance

import (
	"io"
	"net"
	"strconv"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

// cutAfterAnswers leads to the endpoint, and ends each connection once the server has sent that many bytes.
func cutAfterAnswers(t *testing.T, endpoint pgtest.Endpoint, bytes int64) pgtest.Endpoint {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	acctest.Must(t, err)
	t.Cleanup(func() { listener.Close() })
	target := net.JoinHostPort(endpoint.Host, strconv.Itoa(endpoint.Port))
	forward := func(client net.Conn) {
		defer client.Close()
		server, err := net.Dial("tcp", target)
		if err != nil {
			return
		}
		defer server.Close()
		go func() {
			_, _ = io.Copy(server, client)
			server.Close()
		}()
		_, _ = io.CopyN(client, server, bytes)
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go forward(client)
		}
	}()
	endpoint.Host, endpoint.Port = "127.0.0.1", listener.Addr().(*net.TCPAddr).Port
	return endpoint
}

func TestNoSkipIsOfferedForATransactionThatWasReadInPart(t *testing.T) {
	acctest.NeedsPostgreSQL(t, 15)
	t.Parallel()
	l := acctest.NewLink(t).WithPublisher().Set(`publications = ["p", "q"]`, "wait_for_sync = true", "disable_on_error = true")
	l.Apply().Quiet()
	getStuck(l, "INSERT INTO t SELECT n, repeat('x', 100000) FROM generate_series(100, 130) n; INSERT INTO u VALUES (7, 'goes with it')")

	plan := l.PublisherAt(cutAfterAnswers(t, l.Publisher.Endpoint(), 1<<20)).Plan().OK().Warns(linkNotRunning)
	plan.Require(!acctest.Holds(plan.Findings(linkNotRunning)[0].Detail, "skip_lsn"), "no offer that leaves out public.u")
	l.WithPublisher().Plan().Warns(linkNotRunning, "lose all its changes to public.t, public.u")
}
