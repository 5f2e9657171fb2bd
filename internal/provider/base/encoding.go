package base

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// nonASCIIText is a part of an argument that is not ASCII, so that whether it can be stored depends on the database's encoding.
type nonASCIIText struct {
	reconcile.Text
	at path.Path
}

// noteNonASCII records the names and the SQL in a parsed value for CheckEncoding. It skips other strings, which may be secrets.
func (p *Parser) noteNonASCII(at path.Path, parsed any) {
	note := func(value string, isName bool) {
		// A database's own name need not be in that database's encoding. It is checked at login.
		if !ir.IsASCII(value) && argumentOf(at) != string(check.AtDatabase) {
			p.nonASCII = append(p.nonASCII, nonASCIIText{reconcile.Text{Value: value, IsName: isName}, at})
		}
	}
	switch value := parsed.(type) {
	case ir.Name:
		note(string(value), true)
	case ir.TableName:
		note(string(value.Schema), true)
		note(string(value.Name), true)
	case ir.Expression:
		note(string(value), false)
	case ir.Pattern:
		note(value.String(), false)
	case ir.TypeName:
		note(string(value), false)
	case string:
		if argumentOf(at) == string(check.AtComment) {
			note(value, false)
		}
	}
}

// CheckEncoding reports, through p, each argument that p has read and that the database's encoding cannot store unchanged.
// It does nothing if the database is not known yet, or does not exist.
func (s *Session) CheckEncoding(ctx context.Context, p *Parser, database ir.Name) error {
	if len(p.nonASCII) == 0 || s == nil || s.Offline() || database == "" {
		return nil
	}
	texts := make([]reconcile.Text, len(p.nonASCII))
	for i, text := range p.nonASCII {
		texts[i] = text.Text
	}
	var unfit map[reconcile.Text]error
	err := s.Read(ctx, database, func(tx *pg.Tx) (err error) {
		unfit, err = reconcile.FindUnfit(ctx, tx, texts)
		return err
	})
	for _, text := range p.nonASCII {
		if problem := unfit[text.Text]; problem != nil {
			p.Fail(text.at, problem)
			delete(unfit, text.Text)
		}
	}
	return reconcile.UnlessNoDatabase(err)
}

// findUnfit gives an error for each argument of a configuration that its database cannot hold.
func (l *lifecycle[M, N]) findUnfit(ctx context.Context, database ir.Name, config M) (diag.Diagnostics, error) {
	p := NewParser(&diag.Diagnostics{})
	l.feature.Validate(p, config)
	// The validator has already reported the errors that need no database, so those are discarded.
	var unfit diag.Diagnostics
	p.diags = &unfit
	err := l.session.CheckEncoding(ctx, p, database)
	return unfit, err
}

// fitsDatabase checks the configuration against the database's encoding, and reports whether the plan can go on. If the
// configuration has not changed it only warns, since this may be the plan that precedes a destroy.
func (p *planner[M, N]) fitsDatabase(ctx context.Context, call *Call[N]) bool {
	// A run that goes on without the server stores no text there.
	if p.isUpdate() && p.session.LostServer(p.object.Database) != nil {
		return true
	}
	unfit, err := p.findUnfit(ctx, p.object.Database, p.change.Config)
	if p.isUpdate() && p.session.GoesOnWithout(ctx, p.object.Database, err) {
		return true
	}
	p.operation("plan", call).Report(p.diags, err)
	if len(unfit) == 0 {
		return err == nil
	}
	if !p.declaration().unchanged {
		p.diags.Append(unfit...)
		return false
	}
	for _, d := range unfit {
		p.diags.AddWarning(d.Summary(), d.Detail()+" An apply that changes the resource will be refused.")
	}
	return p.hasOld
}

// checkKey fails with reconcile.ErrUnfit if the database cannot hold the object's name.
func (l *lifecycle[M, N]) checkKey(ctx context.Context, object ObjectRef) error {
	names := []ir.Name{ir.Name(object.Name)}
	if l.kind.Key.parts > 1 {
		names, _ = ir.ParseDotted(object.Name) // The key is canonical.
	}
	return reconcile.UnlessNoDatabase(l.session.CheckNames(ctx, object.Database, names...))
}

// mayExist is false if the database has been recreated in an encoding that cannot store the object's name. A lookup would
// then truncate the name, and might find another object.
func (l *lifecycle[M, N]) mayExist(ctx context.Context, object ObjectRef) (bool, error) {
	err := l.checkKey(ctx, object)
	if errors.Is(err, reconcile.ErrUnfit) {
		return false, nil
	}
	return err == nil, err
}
