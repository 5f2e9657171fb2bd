package catalog

import (
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// ReadAddress reads the addresses on which the server listens, and the names of its databases.
func ReadAddress(into *ir.Address) []pg.Statement {
	type row struct {
		IP, Port string
		Listens  []string
		Sockets  []string
		Started  string
	}
	var databases []ir.Name
	return []pg.Statement{
		pg.Query("SELECT "+pg.DatabaseName("datname")+" FROM pg_database", func(r struct{ Name ir.Name }) error {
			databases = append(databases, r.Name)
			return nil
		}),
		pg.Query(`
SELECT COALESCE(host(inet_server_addr()), ''), current_setting('port'),
  string_to_array(lower(replace(current_setting('listen_addresses'), ' ', '')), ','),
  (SELECT regexp_split_to_array(setting, '\s*,\s*') FROM pg_settings WHERE name = 'unix_socket_directories'), pg_postmaster_start_time()::text`, func(r row) error {
			*into = ir.Address{IP: r.IP, Port: r.Port, Listens: r.Listens, Sockets: r.Sockets, Started: r.Started, Databases: ir.NewNames(databases...)}
			return nil
		}),
	}
}
