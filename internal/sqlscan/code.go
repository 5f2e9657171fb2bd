package sqlscan

import "strings"

// Code gives a function's body in a form that does not depend on its comments, its layout, or the letter case of its
// keywords. Two bodies that have the same Code are the same tokens to the server.
func Code(body string) (string, error) {
	tokens, err := scan(body)
	if err != nil {
		return "", err
	}
	var code strings.Builder
	for i, token := range tokens {
		if i > 0 && !formOneToken(tokens[i-1], token) {
			code.WriteByte(' ')
		}
		if token.Kind == Word {
			code.WriteString(token.Spelling())
		} else {
			code.WriteString(token.Text)
		}
	}
	return code.String(), nil
}

// formOneToken reports whether the server may read two neighboring tokens as one, as it does <@, :=, x'1f' and U&"a".
func formOneToken(first, second Token) bool {
	if first.End != second.Start {
		return false
	}
	switch {
	case isOperatorCharacter(first) && isOperatorCharacter(second):
		return true
	case first.Is("u") && second.Is("&"):
		return true
	case first.Kind == Word || first.Is("&"):
		return second.Kind == Literal || second.Kind == QuotedName
	}
	return false
}

func isOperatorCharacter(token Token) bool {
	return token.Kind == Symbol && !strings.ContainsAny(token.Text, "()[],;")
}
