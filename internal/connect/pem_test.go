package connect

import (
	"bytes"
	"encoding/pem"
	"strings"
	"testing"
)

func TestCleanPEMUndoesWhatPastingDoes(t *testing.T) {
	content := bytes.Repeat([]byte{0, 1, 254, 255}, 40)
	legacy := map[string]string{"Proc-Type": "4,ENCRYPTED", "DEK-Info": "AES-128-CBC,00FF"}
	clean := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: content})) +
		string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Headers: legacy, Bytes: content}))
	for name, pasted := range map[string]string{
		"clean":           clean,
		"byte-order mark": "\ufeff" + clean,
		"indented":        "  " + strings.ReplaceAll(clean, "\n", "\n\t  "),
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"one line":        strings.ReplaceAll(clean, "\n", " "),
		"escaped":         strings.ReplaceAll(clean, "\n", `\r\n`),
		"with a preamble": "subject=CN = test\n" + strings.TrimSpace(clean),
	} {
		if got := cleanPEM(pasted); got != clean {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, clean)
		}
	}
}
