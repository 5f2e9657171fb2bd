package connect

import (
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// source is the content of a setting such as sslcert, or of the file that the setting names.
type source struct {
	// name identifies the source in errors, and holds no secret.
	name string
	// blocks holds the PEM blocks, or a single block of type derBlock if the content is not PEM.
	blocks []*pem.Block
}

const derBlock = "DER"

// readSource takes PEM text, its base64, or the path of a file that holds either or DER.
func readSource(keyword, value string) (source, error) {
	if text, ok := asPEM([]byte(value)); ok {
		return source{keyword, decodeBlocks(text)}, nil
	}
	name := keyword
	if keyword != "sslkey" && !mayBeKey().MatchString(value) {
		name = fmt.Sprintf("%s (%s)", keyword, value)
	}
	content, err := os.ReadFile(value)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // The path is left out, since it may really be a key in an unknown format.
	}
	if err != nil {
		return source{}, fmt.Errorf("%s is neither PEM text nor a readable file: %w; give its path, or its text from -----BEGIN on", name, err)
	}
	if text, ok := asPEM(content); ok {
		return source{name, decodeBlocks(text)}, nil
	}
	return source{name, []*pem.Block{{Type: derBlock, Bytes: content}}}, nil
}

// mayBeKey matches what is more likely a key without its first line than a path.
var mayBeKey = ir.LazyRegexp(`\n|-----|.{256}|^[A-Za-z0-9+/= ]{40,}$`)

func isInline(value string) bool {
	_, ok := asPEM([]byte(value))
	return ok
}

func asPEM(content []byte) (text string, ok bool) {
	text = decodeText(content)
	if decoded, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), "")); err == nil {
		text = decodeText(decoded)
	}
	return text, strings.Contains(text, "-----BEGIN")
}

func decodeBlocks(text string) []*pem.Block {
	var blocks []*pem.Block
	for block, rest := pem.Decode([]byte(cleanPEM(text))); block != nil; block, rest = pem.Decode(rest) {
		blocks = append(blocks, block)
	}
	return blocks
}

// lacks returns an error that says what the source holds instead of what is wanted.
func (s source) lacks(wanted string) error {
	var types []string
	for _, block := range s.blocks {
		types = append(types, block.Type)
	}
	switch {
	case len(types) == 0:
		return fmt.Errorf("%s holds no %s: its PEM text is cut short or damaged; give all of it, from -----BEGIN to the end of the -----END line", s.name, wanted)
	case types[0] == derBlock:
		return fmt.Errorf("%s holds no %s in PEM or DER; give the right file, or convert a PKCS#12 or other store to PEM with openssl", s.name, wanted)
	}
	return fmt.Errorf("%s holds no %s, only PEM of type %s; give the right one, or convert it with openssl",
		s.name, wanted, strings.Join(slices.Compact(types), ", "))
}

// certificates parses the source's certificates. It skips any that cannot be parsed, and fails only if none is left.
func (s source) certificates() ([]*x509.Certificate, error) {
	var certificates []*x509.Certificate
	failure := s.lacks("certificate")
	for _, block := range s.blocks {
		if block.Type != "CERTIFICATE" && block.Type != "X509 CERTIFICATE" && block.Type != derBlock {
			continue
		}
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err == nil {
			certificates = append(certificates, certificate)
		} else if block.Type != derBlock {
			failure = fmt.Errorf("%s holds a certificate that cannot be used: %w; copy it again, or have it issued again", s.name, err)
		}
	}
	if len(certificates) == 0 {
		return nil, failure
	}
	return certificates, nil
}
