package connect

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// trimText removes what an editor or a shell adds around a value.
func trimText(text string) string { return strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")) }

// expandHome replaces a leading ~/ with the user's home directory.
func expandHome(path string) string {
	rest, inHome := strings.CutPrefix(path, "~/")
	if !inHome || homeDir() == "" {
		return path
	}
	return filepath.Join(homeDir(), rest)
}

func homeDir() string {
	if home, err := os.UserHomeDir(); err == nil {
		return home
	}
	if account, err := user.Current(); err == nil {
		return account.HomeDir
	}
	return ""
}

// decodeText removes a byte-order mark, and converts the UTF-16 that Windows PowerShell writes.
func decodeText(content []byte) string {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return string(content)
	}
	return string(text)
}

// readSecretFile reads the file that a setting names. Its error omits the path, which may really be a secret that the user
// gave as text.
func readSecretFile(setting, path string) (string, error) {
	content, err := os.ReadFile(expandHome(trimText(path)))
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		return "", fmt.Errorf("cannot read the file that %s names: %w", setting, pathErr.Err)
	}
	return trimText(decodeText(content)), err
}

// variable gives the first of the environment variables that is set.
func variable(names ...string) string {
	for _, name := range names {
		if value := trimText(os.Getenv(name)); value != "" {
			return value
		}
	}
	return ""
}
