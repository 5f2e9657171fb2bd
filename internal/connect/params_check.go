package connect

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// unsupported lists the libpq keywords that the provider lacks. They decide how to log in, so they are refused rather than ignored.
var unsupported = strings.Fields(`scram_client_key scram_server_key oauth_issuer oauth_client_id oauth_client_secret oauth_scope`)

// choices lists the valid values of the keywords for which pgx would take a mistyped value as the least secure one.
var choices = []struct {
	keyword string
	values  []string
}{
	{"gssencmode", []string{"disable", "prefer", "require"}},
	{"sslmode", []string{"disable", "allow", "prefer", "require", "verify-ca", "verify-full"}},
	{"sslnegotiation", []string{"postgres", "direct"}},
}

// checkParams refuses the settings that libpq refuses, and those that libpq would enforce but the provider cannot.
func checkParams(params Params) error {
	for _, keyword := range unsupported {
		if params[keyword] != "" {
			return fmt.Errorf("the provider does not support the connection setting %s; remove it", keyword)
		}
	}
	for _, c := range choices {
		if value := params[c.keyword]; value != "" && !slices.Contains(c.values, value) {
			return fmt.Errorf("%s is invalid; use one of %s", c.keyword, strings.Join(c.values, ", "))
		}
	}
	switch mode := sslMode(params); {
	case params["gssencmode"] == "require":
		return errors.New("the setting gssencmode=require, or PGGSSENCMODE, asks for GSSAPI encryption, which the provider " +
			"does not have; set gssencmode=disable, and encrypt with sslmode=verify-full")
	case params["sslnegotiation"] == "direct" && (mode == "disable" || mode == "allow"):
		return fmt.Errorf("sslnegotiation=direct asks for TLS, and sslmode=%s connects without it; "+
			"set sslmode=require or stronger, or sslnegotiation=postgres", mode)
	case strings.HasPrefix(params["host"], "@") || strings.Contains(params["host"], ",@"):
		return errors.New("host names an abstract socket, which the provider does not support; give a socket's directory or an address")
	}
	_, _, err := tlsVersions(params)
	return err
}
