package catalog

import (
	"terraform-provider-postgresql/internal/conninfo"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// ReadForeignServer reads a foreign server and a role's user mapping for it, or else the mapping for PUBLIC. The role need
// not exist.
func ReadForeignServer(name, role ir.Name, into *ir.ForeignServer) pg.Statement {
	*into = ir.ForeignServer{Connection: ir.ConnInfo{}}
	type row struct {
		Wrapper                  ir.Name
		Connects, Usable, Mapped bool
		Options                  []string
	}
	return pg.Query(`
SELECT w.fdwname, w.fdwconnection <> 0, has_server_privilege(r.oid, s.oid, 'USAGE') IS NOT FALSE, m.umid IS NOT NULL, s.srvoptions || m.umoptions
FROM pg_foreign_server s JOIN pg_foreign_data_wrapper w ON w.oid = s.srvfdw LEFT JOIN pg_roles r ON r.rolname = $2
LEFT JOIN LATERAL (SELECT * FROM pg_user_mappings WHERE srvid = s.oid AND umuser IN (0, r.oid) ORDER BY umuser DESC LIMIT 1) m ON true
WHERE s.srvname = $1`, func(r row) error {
		*into = ir.ForeignServer{
			Exists: true, Wrapper: r.Wrapper, Connects: r.Connects, Usable: r.Usable, Mapped: r.Mapped, Connection: conninfo.FromOptions(r.Options),
		}
		return nil
	}, pg.Text(name), pg.Text(role))
}
