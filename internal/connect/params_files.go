package connect

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// addDefaultFiles adds libpq's default password, certificate and key files to params. As in libpq, an empty setting does
// not turn a default off.
func addDefaultFiles(params Params) {
	if params["passfile"] == "" {
		params["passfile"] = userFile(".pgpass", "pgpass.conf")
	}
	params["sslrootcert"] = cmp.Or(params["sslrootcert"], existing(defaultTLSFile("root.crt")))

	cert := cmp.Or(params["sslcert"], existing(defaultTLSFile("postgresql.crt")))
	key := cmp.Or(params["sslkey"], existing(defaultTLSFile("postgresql.key")))
	if cert != "" && key != "" {
		params["sslcert"], params["sslkey"] = cert, key
	}

	if params["sslcrl"] == "" {
		params["sslcrl"] = defaultCRL(params)
	}
}

// defaultCRL returns the revocation list of PGSSLCRL, or libpq's default file. Like libpq, it ignores a file that is
// missing or empty.
func defaultCRL(params Params) string {
	var path string
	if _, set := params["sslcrl"]; !set {
		path = os.Getenv("PGSSLCRL")
	}
	if path == "" && params["sslcrldir"] == "" {
		path = defaultTLSFile("root.crl")
	}
	if isInline(path) {
		return path
	}
	if info, err := os.Stat(path); err == nil && info.Size() == 0 {
		return ""
	}
	return existing(path)
}

// existing returns path, or "" if no file is visible there. A file that exists but cannot be read is left for its reader to report.
func existing(path string) string {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, fs.ErrPermission) {
		return ""
	}
	return path
}

func defaultTLSFile(name string) string { return userFile(filepath.Join(".postgresql", name), name) }

// userFile returns the path at which libpq looks for one of the user's files, or "" if the user has no home directory.
func userFile(name, windowsName string) string {
	dir := homeDir()
	if runtime.GOOS == "windows" {
		dir, name = os.Getenv("APPDATA"), filepath.Join("postgresql", windowsName)
	}
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, name)
}
