package subscription

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/check"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/check/subscribing"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/sqlgen"
)

// rehearse creates a stand-in for the subscription. An apply sends the password once for each list of publications.
func (p *proposal) rehearse(ctx context.Context, publications ir.Names, need reconcile.StandInNeed) (reconcile.StandInResult, error) {
	key := sqlgen.NameList(publications)
	if seen := p.standIns[key]; seen.Meets(need) {
		return seen, nil
	}
	subscription, here := p.link().Subscription, reconcile.Place{Cluster: p.client.Cluster, Database: p.Database}
	standIn := reconcile.StandIn{
		Connection: subscription.Connection, Server: subscription.Server, Publications: publications,
		BySuperuser: p.facts.Server.Superuser, IfRecorded: need,
	}
	if !p.Reconnect && len(p.live.Connection) > 0 {
		standIn.Connection = p.live.Connection
	}
	// Only the owner logs in by its user mapping, whose password must stay out of statements and so out of the server's log.
	if standIn.Server != "" && subscription.Owner != p.facts.Server.Role {
		standIn.Owner = subscription.Owner
	}
	seen, err := here.TryStandIn(ctx, standIn)
	if seen.Refused && standIn.Owner != "" {
		standIn.Owner = ""
		seen, err = here.TryStandIn(ctx, standIn)
	}
	p.standIns[key] = seen
	p.passwordRecorded = p.passwordRecorded || seen.Recorded
	return seen, err
}

// tryConnection has the subscriber reach the publisher with the new settings, which ALTER SUBSCRIPTION would accept
// untried. Only a failure to connect counts: the role may lack the right to create the stand-in.
func (p *proposal) tryConnection(ctx context.Context) error {
	seen, err := p.rehearse(ctx, p.target.Publications, reconcile.NeedsLogin)
	if seen.LoginFailure == nil {
		return err
	}
	return reconcile.WithAdvice(seen.LoginFailure,
		"Nothing was changed, since the subscription would have stopped. "+checkConninfo+" To set it all the same, also set enabled = false.")
}

// previewRefresh finds, before a refresh or a change of publications, what a plan cannot know without the publisher. A
// refusal of the stand-in is left to the real statement.
func (p *proposal) previewRefresh(ctx context.Context) ([]check.Finding, error) {
	if p.live == nil || p.publisher != nil || p.link().Subscription.Connection == nil || !diff.Refreshes(p.steps) && !has[diff.SetPublications](p.steps) {
		return nil, nil
	}
	// A refresh of the same publications needs no password of its own.
	need := reconcile.NeedsNothing
	if has[diff.SetPublications](p.steps) {
		need = reconcile.NeedsTables
	}
	seen, err := p.rehearse(ctx, p.target.Publications, need)
	if seen.Tables == nil {
		return nil, err
	}
	if missing := missingPublications(seen.Warnings); len(missing) > 0 {
		return check.AtLeast(check.RefuseApply, missing), nil
	}
	empty, err := p.findEmptyPublications(ctx, seen)
	if err != nil || !diff.Refreshes(p.steps) {
		return empty, err
	}
	added := slices.DeleteFunc(ir.SortedTables(seen.Tables), func(table ir.TableName) bool {
		_, subscribed := p.status.Copied[table]
		return subscribed
	})
	ofTables, err := p.checkAdded(ctx, added)
	return append(empty, ofTables...), err
}

// missingPublications reads the warnings that a subscriber gives from PostgreSQL 15.
func missingPublications(warnings pg.Warnings) []check.Finding {
	var findings []check.Finding
	for _, warning := range warnings {
		if warning.State == pgerrcode.UndefinedObject {
			findings = append(findings, linkcheck.MissingPublication(warning.Message))
		}
	}
	return findings
}

// findEmptyPublications is for PostgreSQL 14, to which a publication that is missing looks like one with no table. That
// is refused where it comes in place of tables.
func (p *proposal) findEmptyPublications(ctx context.Context, all reconcile.StandInResult) ([]check.Finding, error) {
	if p.facts.Server.Major.Has(ir.PublicationWarnings) {
		return nil, nil
	}
	unsubscribes := slices.ContainsFunc(ir.SortedTables(p.status.Copied), func(table ir.TableName) bool {
		_, stays := all.Tables[table]
		return !stays
	})
	var findings []check.Finding
	for _, name := range p.target.Publications.Without(p.live.Publications) {
		alone, err := p.rehearse(ctx, ir.Names{name}, reconcile.NeedsTables)
		if err != nil {
			return nil, err
		}
		if alone.Tables != nil && len(alone.Tables) == 0 {
			finding := linkcheck.MissingPublication(fmt.Sprintf("publication %s does not exist on the publisher, or has no table", name))
			finding.Verdict = check.RefusesApplyIf(unsubscribes)
			findings = append(findings, finding)
		}
	}
	return findings, nil
}

// checkAdded judges, from the subscriber alone, the tables that are about to be subscribed.
func (p *proposal) checkAdded(ctx context.Context, added []ir.TableName) ([]check.Finding, error) {
	link := p.link()
	link.Copied, link.Added = nil, added
	findings, err := p.client.CheckTables(ctx, link, check.Forward)
	if err != nil || !p.CopyData {
		return findings, err
	}
	filled, err := readFilled(ctx, p.client, p.Database, p.notRecopied(added))
	return append(findings, subscribing.FilledTables(filled, "holds rows")...), err
}
