package connect

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"strings"
)

// Params holds libpq connection keywords and their values. sslrootcert, sslcert, sslkey and sslcrl may be PEM text.
type Params map[string]string

const applicationName = "terraform-provider-postgresql"

// fallbacks apply where neither the arguments, the service file nor the variable gives a value.
var fallbacks = []struct{ keyword, variable, value string }{
	{"user", "PGUSER", "postgres"},
	{"dbname", "PGDATABASE", "postgres"},
	{"connect_timeout", "PGCONNECT_TIMEOUT", "30"},
	{"application_name", "PGAPPNAME", applicationName},
	{"host", "PGHOST", ""},
	{"hostaddr", "PGHOSTADDR", ""},
	{"port", "PGPORT", ""},
	{"passfile", "PGPASSFILE", ""},
	{"options", "PGOPTIONS", ""},
	{"sslcert", "PGSSLCERT", ""},
	{"sslcertmode", "PGSSLCERTMODE", ""},
	{"sslkey", "PGSSLKEY", ""},
	{"sslpassword", "PGSSLPASSWORD", ""},
	{"sslrootcert", "PGSSLROOTCERT", ""},
	{"sslcrldir", "PGSSLCRLDIR", ""},
	{"sslsni", "PGSSLSNI", ""},
	{"sslnegotiation", "PGSSLNEGOTIATION", ""},
	{"ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION", ""},
	{"ssl_max_protocol_version", "PGSSLMAXPROTOCOLVERSION", ""},
	{"gssencmode", "PGGSSENCMODE", ""},
	{"requirepeer", "PGREQUIREPEER", ""},
	{"target_session_attrs", "PGTARGETSESSIONATTRS", ""},
}

// ownParams completes the given params from the service file, then the environment variables in fallbacks, then their
// defaults. pgx reads libpq's other variables itself.
func ownParams(given Params) (Params, error) {
	params, err := serviceParams(given)
	if err != nil {
		return nil, err
	}
	maps.Copy(params, given)
	for _, f := range fallbacks {
		if value, set := params[f.keyword]; !set || value == "" && f.value != "" {
			if value := cmp.Or(os.Getenv(f.variable), f.value); value != "" {
				params[f.keyword] = value
			}
		}
	}
	params["sslmode"] = cmp.Or(params["sslmode"], os.Getenv("PGSSLMODE"))
	return params, nil
}

// remoteParams sets every keyword that pgx would otherwise take from this machine's environment variables or files.
func remoteParams(given Params) (Params, error) {
	if given["service"] != "" || given["host"] == "" && given["hostaddr"] == "" {
		return nil, errors.New("the connection string names a service or no host, so only the server that holds it can tell where it leads")
	}
	user := cmp.Or(given["user"], "postgres")
	params := Params{
		"port": "5432", "connect_timeout": "10", "application_name": applicationName,
		"sslcertmode": "allow", "target_session_attrs": "any",
	}
	for keyword := range strings.FieldsSeq(`password sslcert sslkey sslpassword sslrootcert sslsni sslnegotiation
		channel_binding require_auth min_protocol_version max_protocol_version krbsrvname krbspn`) {
		params[keyword] = ""
	}
	maps.Copy(params, given)
	delete(params, "service")
	delete(params, "servicefile")
	params["user"], params["dbname"], params["passfile"] = user, cmp.Or(given["dbname"], user), ""
	return params, nil
}

// publisherParams is remoteParams for an entry of publishers, which may name a service and a password file. dbname stays
// empty unless it is given.
func publisherParams(given Params) (Params, error) {
	own := Params{}
	if given["service"] != "" {
		var err error
		own, err = serviceParams(given)
		if err != nil {
			return nil, err
		}
	}
	maps.Copy(own, given)
	delete(own, "service")
	if own["host"] == "" && own["hostaddr"] == "" {
		return nil, errors.New("it has no host; set host, or name one in connection_string")
	}
	own["connect_timeout"] = cmp.Or(own["connect_timeout"], "30")
	params, err := remoteParams(own)
	if err != nil {
		return nil, err
	}
	params["dbname"], params["passfile"] = own["dbname"], own["passfile"]
	return params, nil
}
