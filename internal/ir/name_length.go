package ir

import (
	"fmt"
	"unicode/utf8"
)

// MaxNameBytes is the longest name that the server keeps whole, in the database's own encoding. It cuts a longer one
// with only a notice or, in a cast, with none.
const MaxNameBytes = 63

// checkLength refuses a name that is too long in every encoding. Whether another name fits depends on the database's encoding.
func checkLength(text string) error {
	least := 0
	for _, letter := range text {
		least += fewestBytes(letter)
	}
	switch {
	case least <= MaxNameBytes:
		return nil
	case least == len(text):
		return fmt.Errorf("%q is %d bytes long and PostgreSQL keeps only %d; use a shorter name", Abridge(text), least, MaxNameBytes)
	}
	return fmt.Errorf("%q is at least %d bytes long in any encoding, and PostgreSQL keeps only %d; use a shorter name", Abridge(text), least, MaxNameBytes)
}

// fewestBytes is a lower bound on the character's size in any server encoding.
func fewestBytes(letter rune) int {
	switch {
	case letter < 0x0700, 0x0E00 <= letter && letter < 0x0E80, 0x1E00 <= letter && letter < 0x2600:
		return 1 // The ranges that the single-byte encodings draw on.
	case letter == 0x309A:
		return 0 // EUC_JIS_2004 stores this mark in one character with the kana before it.
	case letter >= 0x10FF80:
		return 1 // This is how the provider reads a byte that is not UTF-8.
	case letter < 0x1E00, 0x10000 <= letter && letter < 0x20000:
		return utf8.RuneLen(letter) // No other encoding has these.
	}
	return 2
}

// MostBytes is an upper bound on the name's size in any server encoding. EUC_TW takes up to four bytes for a character.
func (n Name) MostBytes() int {
	size := 0
	for _, letter := range n {
		if letter < utf8.RuneSelf {
			size++
		} else {
			size += utf8.UTFMax
		}
	}
	return size
}

// Suffixed adds an ASCII suffix, and shortens the name so that no encoding cuts the suffix off again.
func (n Name) Suffixed(suffix string) Name {
	letters := []rune(n)
	for Name(letters).MostBytes()+len(suffix) > MaxNameBytes {
		letters = letters[:len(letters)-1]
	}
	return Name(letters) + Name(suffix)
}

// IsASCII reports whether text is the same in every server encoding.
func IsASCII[S ~string](text S) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
