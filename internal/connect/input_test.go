package connect

import (
	"os"
	"path/filepath"
	"testing"
)

func TestHomeIsNeverTheWorkingDirectory(t *testing.T) {
	t.Setenv("HOME", "")
	const path = "~/.ssh/known_hosts"
	if got := expandHome(path); got != path && !filepath.IsAbs(got) {
		t.Errorf("got %s", got)
	}
}

func TestSecretFileAsPowerShellWritesIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "client")
	if err := os.WriteFile(path, []byte("\xff\xfei\x00d\x00\r\x00\n\x00"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, err := readSecretFile("the setting", path); err != nil || got != "id" {
		t.Errorf("got %q, %v", got, err)
	}
}
