package reconcile

import (
	"errors"
	"slices"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/pg"
)

// Advice is a feature's table of what to say when the server refuses its DDL. The first row that has something wins.
type Advice []AdviceRow

// AdviceRow is about one SQLSTATE or, without a State, about any. It has one of Codes, Findings and Text.
type AdviceRow struct {
	State string
	// When, if it is set, narrows the row further.
	When func(*pg.Error) bool

	// Codes are those of the findings that predict the refusal, and hold its remedy.
	Codes []check.Code
	// Findings makes findings for a refusal that none predicted.
	Findings func(*pg.Error, []diff.Step) []check.Finding
	Text     string
}

// Explain adds to a refusal of the steps what to do about it. predictions are the findings from before they ran.
func (a Advice) Explain(err error, subject check.Subject, predictions []check.Finding, steps []diff.Step) error {
	refusal, refused := errors.AsType[*pg.Error](err)
	_, advised := errors.AsType[*advisedError](err)
	if !refused || advised || !refusal.Statement.DDL || errors.Is(err, pg.ErrConnectionLost) {
		return err
	}
	for _, row := range a {
		if row.State != "" && row.State != refusal.State || row.When != nil && !row.When(refusal) {
			continue
		}
		if row.Text != "" {
			return WithAdvice(err, row.Text)
		}
		if findings := row.findings(refusal, predictions, steps); len(findings) > 0 {
			return &RefusedError{[]check.Report{check.Explain(subject, findings, refusal.Error())}}
		}
	}
	return err
}

func (row AdviceRow) findings(refusal *pg.Error, predictions []check.Finding, steps []diff.Step) []check.Finding {
	if row.Findings != nil {
		return row.Findings(refusal, steps)
	}
	for _, code := range row.Codes {
		matching := slices.DeleteFunc(slices.Clone(predictions), func(f check.Finding) bool { return f.Code != code })
		if len(matching) > 0 {
			return matching
		}
	}
	return nil
}

type advisedError struct {
	err    error
	advice string
}

func (e *advisedError) Error() string { return e.err.Error() + "\n\n" + e.advice }
func (e *advisedError) Unwrap() error { return e.err }

// WithAdvice adds to a failure what to do about it.
func WithAdvice(err error, advice string) error { return &advisedError{err, advice} }
