package subscription

import (
	"context"
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// spareSecret fails in place of a statement with a password that the checks expect to fail, which the server would log. It
// asks the server nothing where they expect no failure.
func (p *proposal) spareSecret(ctx context.Context) error {
	steps := slices.DeleteFunc(slices.Clone(p.steps), func(step diff.Step) bool { return !reconcile.HoldsSecret(step) })
	mayLackRights := slices.ContainsFunc(p.findings, func(f check.Finding) bool { return f.Code == check.MissingPrivilege || f.Code == check.ServerReadOnly })
	lacking, refusal := p.lackingRelations(), p.refuseExpectedFailure()
	if len(steps) == 0 || !mayLackRights && len(lacking) == 0 && refusal == nil {
		return nil
	}
	return p.client.Cluster.Rehearse(ctx, string(p.Database), func(tx *pg.Tx) error {
		hidden, err := reconcile.BeginWithSecret(ctx, tx, steps...)
		switch {
		case err != nil || hidden:
			return err
		case len(lacking) > 0:
			return reconcile.WithAdvice(fmt.Errorf("the subscriber lacks %s", check.SomeTables(lacking)), createTablesFirst)
		}
		return refusal
	})
}

// refuseExpectedFailure gives an error if a create, or the trial of a login, is expected to fail.
func (p *proposal) refuseExpectedFailure() error {
	var expected []check.Finding
	for _, finding := range p.findings {
		failsLogin := finding.Code == check.MissingPrivilege && p.Desired.Enabled
		if finding.FailsCreate && (p.live == nil || failsLogin) {
			expected = append(expected, finding)
		}
	}
	return p.client.Refuse(Subject(p.Desired.Name), check.AtLeast(check.RefuseApply, expected), p.Waivers)
}

// lackingRelations names the published tables and sequences for want of which a create is known to fail.
func (p *proposal) lackingRelations() []ir.TableName {
	if p.live != nil || p.publisher == nil {
		return nil
	}
	tables := slices.DeleteFunc(slices.Clone(p.unsubscribed), func(name ir.TableName) bool {
		relation := p.facts.Tables.Get(name)
		return relation != nil && relation.IsTable()
	})
	sequences := slices.DeleteFunc(ir.SortedTables(p.link().SentSequences()), func(name ir.TableName) bool { return p.facts.Sequences.Get()[name] != ir.Sequence{} })
	return append(tables, sequences...)
}
