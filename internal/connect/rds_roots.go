package connect

import (
	"cmp"
	_ "embed"
)

// rdsRoots are Amazon's root certificates for RDS, which operating systems do not include.
//
//go:embed rds_roots.pem
var rdsRoots string

// verifyAsRDS checks the server's certificate and name whatever sslmode says, as cyrilgdn/postgresql's awspostgres does.
func verifyAsRDS(params Params) {
	params["sslmode"] = "verify-full"
	params["sslrootcert"] = cmp.Or(params["sslrootcert"], rdsRoots)
}
