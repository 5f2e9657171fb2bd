package conninfo

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

const secretSetting = `(?:password|passwd|pwd|scram_client_key|scram_server_key|oauth_client_secret)\s*=`

var (
	// straySecret matches a secret setting, or a login as a URI writes it, inside another setting's value.
	straySecret = regexp.MustCompile(`(?i)` + secretSetting + `|://[^/]*:.*@`)
	// options may rightly hold a server setting such as app.password, so this pattern matches only whole keywords.
	straySecretInOptions = regexp.MustCompile(`(?i)(?:^|[\s,;&])(?:ssl)?` + secretSetting)
)

// CheckSecrets refuses settings in which a secret has slipped into a value that errors, logs and plans would print.
// After "user= ", for instance, libpq takes the whole of the next setting for the user's name.
func CheckSecrets(settings map[string]string) error {
	public := ir.ConnInfo(settings).Public()
	for _, keyword := range slices.Sorted(maps.Keys(public)) {
		if err := CheckPrintable(keyword, public[keyword]); err != nil {
			return err
		}
	}
	return nil
}

// CheckPrintable refuses a value that seems to hold a secret, for a setting that is not itself secret and so may be printed.
func CheckPrintable(keyword, value string) error {
	var holdsSecret bool
	switch keyword {
	case "sslcert", "sslkey", "sslrootcert", "sslcrl":
		// PEM text is never printed, and its base64 may spell anything.
		holdsSecret = !strings.Contains(value, "-----BEGIN") && straySecret.MatchString(value)
	case "options":
		holdsSecret = straySecretInOptions.MatchString(value)
	case "host", "hostaddr":
		login, _, hasLogin := strings.Cut(value, "@")
		holdsSecret = hasLogin && strings.Contains(login, ":") || straySecret.MatchString(value)
	default:
		holdsSecret = straySecret.MatchString(value)
	}
	if !holdsSecret {
		return nil
	}
	return &StraySecretError{keyword}
}

// StraySecretError reports that a setting which is not secret seems to hold a secret. Its value must not be printed.
type StraySecretError struct{ keyword string }

func (e *StraySecretError) Error() string {
	return fmt.Sprintf("the value of %s seems to hold a password, so it is not shown; give each setting its own value, "+
		"with a space between the settings of a connection string (& between the parameters of a URI)", e.keyword)
}
