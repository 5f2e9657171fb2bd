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

// foreignText is a part of an argument that is not ASCII, so that only its database can say whether it fits.
type foreignText struct {
	reconcile.Text
	at path.Path
}

// noteForeign keeps the names and the SQL of a parsed value for CheckEncoding. Other strings may be secrets.
func (p *Parser) noteForeign(at path.Path, parsed any) {
	note := func(value string, isName bool) {
		// A database's name is stored outside it, and is judged at login.
		if !ir.IsASCII(value) && argumentOf(at) != string(check.AtDatabase) {
			p.foreign = append(p.foreign, foreignText{reconcile.Text{Value: value, IsName: isName}, at})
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

// CheckEncoding fails, in p, each argument that p has read and that the database cannot hold as it is written. It
// leaves a database that is not known, or does not exist, to a later call.
func (s *Session) CheckEncoding(ctx context.Context, p *Parser, database ir.Name) error {
	if len(p.foreign) == 0 || s == nil || s.Offline() || database == "" {
		return nil
	}
	texts := make([]reconcile.Text, len(p.foreign))
	for i, text := range p.foreign {
		texts[i] = text.Text
	}
	var unfit map[reconcile.Text]error
	err := s.Read(ctx, database, func(tx *pg.Tx) (err error) {
		unfit, err = reconcile.FindUnfit(ctx, tx, texts)
		return err
	})
	for _, text := range p.foreign {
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
	// What the arguments show by themselves is the validator's to report.
	var unfit diag.Diagnostics
	p.diags = &unfit
	err := l.session.CheckEncoding(ctx, p, database)
	return unfit, err
}

// fitsDatabase reports whether the plan can go on. It only warns of a configuration that has not changed, which may be
// about to be destroyed.
func (p *planner[M, N]) fitsDatabase(ctx context.Context, call *Call[N]) bool {
	unfit, err := p.findUnfit(ctx, p.object.Database, p.change.Config)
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

// mayExist is false once the database has been made anew in an encoding that cannot hold the object's name. A lookup
// would then cut the name short, and might find another object.
func (l *lifecycle[M, N]) mayExist(ctx context.Context, object ObjectRef) (bool, error) {
	err := l.checkKey(ctx, object)
	if errors.Is(err, reconcile.ErrUnfit) {
		return false, nil
	}
	return err == nil, err
}
