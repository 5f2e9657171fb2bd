package connect

import (
	"errors"
	"fmt"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// AdvisedError is a failure of a route or a login, whose text ends with its remedy.
type AdvisedError struct {
	cause  error
	remedy string
}

func (e *AdvisedError) Error() string { return e.cause.Error() + "; " + e.remedy }

func (e *AdvisedError) Unwrap() error { return e.cause }

// advise adds a remedy to an error, unless the error already has one.
func advise(cause error, remedy string, args ...any) error {
	if _, advised := errors.AsType[*AdvisedError](cause); advised {
		return cause
	}
	return &AdvisedError{cause, fmt.Sprintf(remedy, args...)}
}

// textOf keeps only the text of a dial's error. pgx replaces an error that wraps a timeout with one that does not name the
// proxy or bastion.
func textOf(cause error) error { return errors.New(cause.Error()) }

var tokenShaped = ir.LazyRegexp(`[A-Za-z0-9+=_%-]{40,}`)

// withoutSecrets hides the secrets, and anything that looks like a token, in the output of a program or a token endpoint.
func withoutSecrets(text string, secrets ...string) string {
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "(hidden)")
		}
	}
	return strings.TrimSpace(tokenShaped().ReplaceAllString(text, "(hidden)"))
}
