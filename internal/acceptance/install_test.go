package acceptance

import (
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestMainPathInstallIsFoundFromAnyDirectory(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	root, err := tfcli.ModuleRoot()
	acctest.Must(t, err)
	home := t.TempDir()
	out, err := acctest.RunMake(t, root, []string{"HOME=" + home}, "install")
	if err != nil || !strings.Contains(out, tfcli.Source) {
		t.Fatalf("make install: %v\n%s", err, out)
	}

	f := acctest.UninstalledFixture(t).Env("HOME=" + home)
	f.RunMainJob()
}
