package pg_test

import (
	"fmt"
	"testing"

	"terraform-provider-postgresql/internal/connect"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

func TestTargetSessionAttrsChoosesTheServer(t *testing.T) {
	t.Parallel()
	primary := pgtest.NewServer(t, pgtest.Options{}).NewDB(t)
	standby := primary.Standby()
	for _, c := range []struct {
		wanted        string
		first, second *pgtest.DB
		inRecovery    string
	}{
		{"primary", standby, primary, "false"},
		{"standby", primary, standby, "true"},
		{"prefer-standby", primary, standby, "true"},
		{"prefer-standby", primary, primary, "false"},
	} {
		params := with(paramsOf(primary.Endpoint()), connect.Params{
			"host": "127.0.0.1,127.0.0.1", "port": fmt.Sprintf("%d,%d", c.first.Server.Port, c.second.Server.Port), "target_session_attrs": c.wanted,
		})
		answers(t, open(t, params), "SELECT pg_is_in_recovery()::text", c.inRecovery)
	}
}
