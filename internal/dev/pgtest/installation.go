package pgtest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
)

// installation is one set of PostgreSQL programs, with the result of its initdb for servers to copy.
type installation struct {
	bin      string
	major    int
	template string
}

var installations = struct {
	sync.Mutex
	byDir map[string]*installation
}{byDir: map[string]*installation{}}

func (i *installation) program(name string) string { return filepath.Join(i.bin, name) }

func installationIn(bin string) (*installation, error) {
	if bin == "" {
		var err error
		bin, err = findBinDir()
		if err != nil {
			return nil, err
		}
	}
	installations.Lock()
	defer installations.Unlock()
	if known := installations.byDir[bin]; known != nil {
		return known, nil
	}

	h, err := newHome()
	if err != nil {
		return nil, err
	}
	if err := h.write(map[string]string{"password": Password}); err != nil {
		return nil, err
	}
	i := &installation{bin: bin, template: h.path("data")}
	_, err = h.run(i.program("initdb"), "--pgdata", i.template, "--username", Superuser, "--pwfile", "password",
		"--auth", "scram-sha-256", "--encoding", "UTF8", "--locale", "C", "--no-sync")
	if errors.Is(err, os.ErrPermission) && h.account != nil {
		return nil, fmt.Errorf("PostgreSQL refuses root, and the user nobody cannot run %s; `make test` finds a copy that it can: %w", bin, err)
	} else if err != nil {
		return nil, err
	}
	version, err := os.ReadFile(filepath.Join(i.template, "PG_VERSION"))
	if err != nil {
		return nil, err
	}
	i.major, err = strconv.Atoi(strings.TrimSpace(string(version)))
	if err != nil {
		return nil, err
	}
	installations.byDir[bin] = i
	return i, nil
}

func findBinDir() (string, error) {
	if dir := os.Getenv("PGREPL_PG_BIN"); dir != "" {
		return filepath.Abs(dir)
	}
	if path, err := exec.LookPath("postgres"); err == nil {
		path, err = filepath.EvalSymlinks(path)
		if err == nil {
			return filepath.Dir(path), nil
		}
	}
	for major := 19; major >= 14; major-- {
		for _, pattern := range []string{
			"/usr/lib/postgresql/%d/bin", "/usr/pgsql-%d/bin",
			"/opt/homebrew/opt/postgresql@%d/bin", "/usr/local/opt/postgresql@%d/bin",
		} {
			dir := fmt.Sprintf(pattern, major)
			if _, err := os.Stat(filepath.Join(dir, "postgres")); err == nil {
				return dir, nil
			}
		}
	}
	return "", errors.New("no PostgreSQL server found: run `make test`, which installs one, or set PGREPL_PG_BIN to its bin directory")
}
