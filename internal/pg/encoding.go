package pg

import (
	"context"
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"
)

// The two server encodings that store what the provider sends unchanged.
const (
	encodingUTF8 = "UTF8"
	encodingNone = "SQL_ASCII"
)

func (t *Tx) encoding() string { return t.conn.PgConn().ParameterStatus("server_encoding") }

// StoredText describes a text as a database would store it.
type StoredText struct {
	Encoding string
	Bytes    int
	// Lacks is a character that the encoding does not have, or converts to a different one. Bytes is then meaningless.
	Lacks string
}

// Measure asks how the database stores each text. That takes a round trip only if its encoding converts them.
func (t *Tx) Measure(ctx context.Context, texts []string) (map[string]StoredText, error) {
	if err := t.connect(ctx); err != nil {
		return nil, err
	}
	encoding := t.encoding()
	stored := map[string]StoredText{}
	var probes []Statement
	for _, text := range texts {
		switch encoding {
		case encodingUTF8:
			stored[text] = StoredText{Encoding: encoding, Bytes: len(text)}
		case encodingNone:
			stored[text] = StoredText{Encoding: encoding, Bytes: len(restoreBytes(text))}
		default:
			probes = append(probes, measure(text, encoding, stored))
		}
	}
	return stored, t.Run(ctx, probes...)
}

func measure(text, encoding string, into map[string]StoredText) Statement {
	type row struct {
		Bytes    int
		ReadBack string
	}
	probe := Query("SELECT octet_length($1::text), $1::text", func(r row) error {
		into[text] = StoredText{Encoding: encoding, Bytes: r.Bytes, Lacks: firstChanged(text, r.ReadBack)}
		return nil
	}, Text(text))
	probe.Refused = func(refusal *Error) {
		into[text] = StoredText{Encoding: encoding, Lacks: untranslated(refusal.Message)}
	}
	return probe
}

func firstChanged(text, readBack string) string {
	for at, letter := range text {
		if !strings.HasPrefix(readBack[at:], string(letter)) {
			return string(letter)
		}
	}
	return ""
}

var byteInMessage = regexp.MustCompile(`0x([0-9a-f]{2})`)

// untranslated returns the character whose bytes a conversion error lists, whatever the language of the message.
func untranslated(message string) string {
	var digits strings.Builder
	for _, match := range byteInMessage.FindAllStringSubmatch(message, -1) {
		digits.WriteString(match[1])
	}
	sequence, _ := hex.DecodeString(digits.String()) // The pattern admits only pairs of digits.
	letter, _ := utf8.DecodeRune(sequence)
	return string(letter)
}

// explainEncodingError makes an error's text valid UTF-8 and its position a count of characters. To a failed conversion it
// adds a hint.
func (t *Tx) explainEncodingError(refusal *Error) {
	refusal.Message, refusal.Detail, refusal.Hint = escapeBytes(refusal.Message), escapeBytes(refusal.Detail), escapeBytes(refusal.Hint)
	if t.encoding() == encodingNone {
		sent := restoreBytes(refusal.Statement.SQL)
		refusal.Position = utf8.RuneCountInString(sent[:min(refusal.Position, len(sent))])
	}
	if refusal.State != pgerrcode.UntranslatableCharacter && refusal.State != pgerrcode.CharacterNotInRepertoire {
		return
	}
	if len(refusal.Statement.Secrets) > 0 {
		// The server's message spells the character out, and it may be a password's.
		refusal.Message = "the statement, or its connection string, has a character that the database cannot store"
	}
	refusal.Hint = fmt.Sprintf("The database's encoding is %s. Write only characters that it has. If the configuration does, the bytes come "+
		"from the server, most often as the name of a role that was created from a database of another encoding; rename that in ASCII.", t.encoding())
}
