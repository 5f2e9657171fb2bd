package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// ErrUnfit marks a name or a text that a database cannot hold as it is written.
var ErrUnfit = errors.New("does not fit the database's encoding")

// Text is a name or another string from the configuration that is sent to a database.
type Text struct {
	Value  string
	IsName bool
}

// FindUnfit says what is wrong with each text that the database would refuse, alter or cut short. It asks the server
// nothing about ASCII, which the parsers have judged.
func FindUnfit(ctx context.Context, tx *pg.Tx, texts []Text) (map[Text]error, error) {
	var values []string
	for _, text := range texts {
		if !ir.IsASCII(text.Value) {
			values = append(values, text.Value)
		}
	}
	if len(values) == 0 {
		return map[Text]error{}, nil
	}
	slices.Sort(values)
	measured, err := tx.Measure(ctx, slices.Compact(values))
	if err != nil {
		return nil, err
	}

	unfit := map[Text]error{}
	for _, text := range texts {
		switch stored := measured[text.Value]; {
		case stored.Lacks != "":
			unfit[text] = fmt.Errorf("%q %w: %s, which database %q uses, has no character %q (%U); write it without that character",
				ir.Abridge(text.Value), ErrUnfit, stored.Encoding, tx.Database(), stored.Lacks, []rune(stored.Lacks)[0])
		case text.IsName && stored.Bytes > ir.MaxNameBytes:
			unfit[text] = fmt.Errorf("%q %w: it is %d bytes long in %s, which database %q uses, and PostgreSQL keeps only %d; use a shorter name",
				ir.Abridge(text.Value), ErrUnfit, stored.Bytes, stored.Encoding, tx.Database(), ir.MaxNameBytes)
		}
	}
	return unfit, nil
}

// CheckNames fails with ErrUnfit for a name that a lookup or a statement would take for another, or refuse.
func CheckNames(ctx context.Context, tx *pg.Tx, names ...ir.Name) error {
	texts := make([]Text, len(names))
	for i, name := range names {
		texts[i] = Text{string(name), true}
	}
	unfit, err := FindUnfit(ctx, tx, texts)
	for _, text := range texts {
		err = cmp.Or(err, unfit[text])
	}
	return err
}

// CheckNames is the function of that name, for a caller with no transaction.
func (c *Client) CheckNames(ctx context.Context, database ir.Name, names ...ir.Name) error {
	if !slices.ContainsFunc(names, func(name ir.Name) bool { return !ir.IsASCII(name) }) {
		return nil
	}
	return c.Read(ctx, database, func(tx *pg.Tx) error { return CheckNames(ctx, tx, names...) })
}
