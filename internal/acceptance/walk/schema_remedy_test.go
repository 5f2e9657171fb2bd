package walk

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// recopyCodes holds the findings whose recopy the walk follows.
var recopyCodes = []check.Code{check.MigrationNeedsRecopy, check.ChangesMissed, check.SubscriptionNotRunning}

// recopies holds, for the rootOID of each table that was copied again, the finding that first asked for it.
type recopies map[string]check.Code

// applyUntilGreen pastes each recopy that is offered, until an apply gets through and offers none.
func (w *schemaWorld) applyUntilGreen(s *schemaStep) recopies {
	copies := recopies{}
	for range mostRounds {
		result := w.apply(s)
		isMended := func(d tfcli.Diagnostic) bool { return w.isMendedGap(d, copies) }
		offers := slices.DeleteFunc(recopyOffers(result), isMended)
		switch {
		case len(offers) > 0:
			w.followOffer(offers[0], copies)
		case result.ExitCode == 0:
			return copies
		default:
			w.fail(badRemedy, "the apply fails and offers no recopy")
		}
		// A publication warns of its gap until its resource changes, so its message asks for a new comment along with the copy.
		if slices.ContainsFunc(result.Diagnostics, isMended) {
			w.settings.gapsMended++
		}
	}
	w.fail(badRemedy, "after %d rounds of remedies, another is offered", mostRounds)
	return nil
}

// applyDisabled leaves any recopy to the next apply, since a disabled subscription copies nothing.
func (w *schemaWorld) applyDisabled(s *schemaStep) {
	w.settings.disabled = true
	result := w.apply(s)
	w.settings.disabled = false
	if result.ExitCode != 0 && len(recopyOffers(result)) == 0 {
		w.fail(badRemedy, "the apply of a disabled subscription fails and offers no recopy")
	}
}

// recopyOffers gives the errors that offer a recopy or, after a green apply, such warnings.
func recopyOffers(result *tfcli.Result) []tfcli.Diagnostic {
	failed := result.ExitCode != 0
	return where(result.Diagnostics, func(d tfcli.Diagnostic) bool {
		return isError(d) == failed && slices.Contains(recopyCodes, codeOf(d)) && printedArgument(d, "recopy") != ""
	})
}

// printedArgument gives the line that sets the argument in a message, or "".
func printedArgument(d tfcli.Diagnostic, name string) string {
	for _, a := range adviceIn(d) {
		if strings.HasPrefix(a.code, name+" = ") {
			return a.code
		}
	}
	return ""
}

// followOffer pastes the whole recopy argument.
func (w *schemaWorld) followOffer(offer tfcli.Diagnostic, copies recopies) {
	code, argument := codeOf(offer), printedArgument(offer, "recopy")
	w.note("%s of %s offers %s", code, offer.Address, argument)
	w.figures.add("remedies followed: "+string(code), 1)
	for _, entry := range quotedEntry.FindAllString(argument, -1) {
		oid := w.rootOIDOfEntry(entry)
		if !strings.Contains(w.settings.recopy, entry) && copies[oid] == "" {
			copies[oid] = code
		}
	}
	w.settings.recopy = argument
}

// isMendedGap reports a publication's warning about tables that have been copied again, which it cannot see.
func (w *schemaWorld) isMendedGap(d tfcli.Diagnostic, copies recopies) bool {
	if d.Address == subscriptionAddress || codeOf(d) != check.ChangesMissed {
		return false
	}
	entries := quotedEntry.FindAllString(printedArgument(d, "recopy"), -1)
	return !slices.ContainsFunc(entries, func(entry string) bool { return copies[w.rootOIDOfEntry(entry)] == "" })
}

var quotedEntry = regexp.MustCompile(`("(?:[^"\\]|\\.)*") = "[^"]*"`)

func (w *schemaWorld) rootOIDOfEntry(entry string) string {
	key, err := strconv.Unquote(quotedEntry.FindStringSubmatch(entry)[1])
	acctest.Must(w.t, err)
	// No name in the walk holds a dot.
	schema, table, _ := strings.Cut(key, ".")
	return w.rootOID(pgtest.Ident(schema, table))
}
