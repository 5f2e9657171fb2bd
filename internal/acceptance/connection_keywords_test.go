package acceptance

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestConnectionTakesTheKeywordsOfLibpq19(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 19)
	const setting = "oauth_ca_file=/etc/ssl/issuer.pem"
	l := acctest.NewLink(t)
	l.Provider("connection_string = " + tfcli.Quote(setting))
	l.Set("check_publisher = true", "conninfo = "+tfcli.Quote(acctest.LinkConnInfo(l.Publisher.Endpoint())+" "+setting)).Plan().Quiet()

	// The subscriber has the last word on what its own connection may use.
	if l.DB.Server.AtLeast(19) {
		l.Apply().Fails(`connection option "oauth_ca_file"`, "take it out of conninfo")
	}
}
