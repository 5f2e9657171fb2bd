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

// addDefaultFiles names those of libpq's default files that exist. As in libpq, an empty setting does not turn one off.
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
		params["sslcrl"] = ambientCRL(params)
	}
}

// ambientCRL is the revocation list that the runner's environment gives. Like libpq, it passes over an absent or empty file.
func ambientCRL(params Params) string {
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

// existing gives path, or nothing if no such file can be seen. One that is there and cannot be read is for its reader to report.
func existing(path string) string {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, fs.ErrPermission) {
		return ""
	}
	return path
}

func defaultTLSFile(name string) string { return userFile(filepath.Join(".postgresql", name), name) }

// userFile is where libpq looks for one of the user's files. It is empty for a user without a home.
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
