//go:build extras

package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

func TestBastionOfTheGuide(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	server := pgtest.NewServer(t, pgtest.Options{CA: pgtest.NewCA(t)})
	b := newBastion(t, server)
	f := acctest.FixtureOn(t, server.NewDB(t, acctest.FeedTable))
	far := f.DB.Endpoint()
	far.Host = "localhost"

	// An override file would replace the whole of bastion.
	local := strings.NewReplacer(`"bastion.example.com"`, fmt.Sprintf("%q\nport = %d", b.Host, b.Port), `"deploy"`, fmt.Sprintf("%q", b.User))
	block := local.Replace(acctest.OpenExample(t, acctest.BastionExample).File("main.tf"))
	acctest.Equal(t, strings.Contains(block, "example.com"), false)
	redirectBlock(f, block, far, "").Env("HOME="+f.TF.Dir, "PGPASSWORD="+far.Password)
	f.Write(".ssh/id_ed25519", b.UserKey.Private).Write("bastion_host_key.pub", b.HostKeys[0].Public)
	f.Config(acctest.FeedConfig).Apply().Quiet()
	acctest.Equal(t, f.DB.Value("SELECT tablename FROM pg_publication_tables"), "t")
	acctest.Equal(t, b.Logins() > 0, true)
}
