package follow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// This file decides about the labels of an enum. The stream carries a label as its text at the time of the write.

// followLabels follows a rename by the label's OID. Without a note, it takes the proof of the publisher's catalog.
func (p *planner) followLabels(want, have *ir.SchemaObject) {
	p.noteCopy(want, have)
	wanted, held := want.List(ir.PropLabels), have.List(ir.PropLabels)
	formerTexts, isNoted := p.formerLabels(want, have)
	passing := p.passingLabels(want, held, formerTexts)
	hasOthers := slices.ContainsFunc(held, func(text string) bool { return !slices.Contains(wanted, text) })
	all, present := p.publisher.labels[want.Address.OID], slices.Clone(held)
	for i, l := range slices.Backward(all) {
		former, isKnown := formerTexts[l.OID]
		isKnown = isKnown && slices.Contains(held, former)
		p.labelNotes[l.OID] = l.Text
		switch text, isPassing := passing[l.OID]; {
		case isPassing && isKnown:
			p.labelNotes[l.OID] = text
			p.add(p.renameLabel(want, former, text))
		case isKnown && former == l.Text:
		case isKnown && !slices.Contains(held, l.Text) && !slices.Contains(wanted, former):
			p.labelNotes[l.OID] = former
			p.renameLabelInTurn(want, former, l.Text)
		default:
			mayBeRenamed := isKnown || !isNoted && hasOthers && !slices.Contains(held, l.Text)
			p.doubtfulEnums[want] = p.doubtfulEnums[want] || mayBeRenamed
			p.addLabel(want, all[i:], &present)
		}
	}
}

// formerLabels gives the subscriber's text for those of the publisher's labels of which that is known, by their OIDs.
func (p *planner) formerLabels(want, have *ir.SchemaObject) (texts map[uint32]string, isNoted bool) {
	texts = map[uint32]string{}
	all := p.publisher.labels[want.Address.OID]
	for _, l := range all {
		if text, noted := p.notes.Labels[l.OID]; noted {
			texts[l.OID] = text
		}
	}
	if len(texts) > 0 || !ir.AltersLabels(want, have) {
		return texts, len(texts) > 0
	}
	for _, change := range ir.LabelChanges(want.List(ir.PropLabels), have.List(ir.PropLabels)) {
		if at := slices.IndexFunc(all, func(l label) bool { return l.Text == change.Label }); change.Former != nil {
			texts[all[at].OID] = *change.Former
		}
	}
	return texts, false
}

// passingLabels finds the label behind each text in the next transaction that neither side has. That is proved if only one
// label has been written since that transaction. Otherwise the tables that get such a text need a copy.
func (p *planner) passingLabels(enum *ir.SchemaObject, held []string, formerTexts map[uint32]string) map[uint32]string {
	passing := map[uint32]string{}
	if p.backlog == nil {
		return passing
	}
	for _, value := range p.backlog.NextValues {
		receiver := p.tableOf[p.publisher.table(value.Table)]
		isUnknown := value.Type == enum.Address.OID && !slices.Contains(held, value.Text) && !slices.Contains(enum.List(ir.PropLabels), value.Text)
		if !isUnknown || receiver == nil || receiver.fate != keepsRows {
			continue
		}
		candidates := slices.DeleteFunc(slices.Clone(p.publisher.labels[enum.Address.OID]), func(l label) bool {
			return !isLater(l.Version, p.backlog.Shapes[0].Writer)
		})
		if len(candidates) > 1 {
			candidates = slices.DeleteFunc(candidates, func(l label) bool {
				return p.hasOwnTextInNext(enum, l) || p.hasOwnTextInNext(enum, label{Text: formerTexts[l.OID]})
			})
		}
		if len(candidates) == 1 && cmp.Or(passing[candidates[0].OID], value.Text) == value.Text {
			passing[candidates[0].OID] = value.Text
		} else {
			p.needsRecopy(receiver, fmt.Sprintf("has changes on their way with a label of %s that has been renamed since, and nothing shows to what", describe(enum)))
		}
	}
	return passing
}

func (p *planner) hasOwnTextInNext(enum *ir.SchemaObject, l label) bool {
	return slices.ContainsFunc(p.backlog.NextValues, func(value ir.StreamValue) bool { return value.Type == enum.Address.OID && value.Text == l.Text })
}

// addLabel adds the first of the labels, unless it is present, before the next one that is.
func (p *planner) addLabel(enum *ir.SchemaObject, rest []label, present *[]string) {
	text := rest[0].Text
	if slices.Contains(*present, text) {
		return
	}
	var before *string
	for _, next := range rest[1:] {
		if local := p.labelNotes[next.OID]; slices.Contains(*present, local) {
			before = &local
			break
		}
	}
	*present = append(*present, text)
	p.markUsers(enum)
	p.add(step{entry: fmt.Sprintf("add label %s to %s", text, describe(enum)), stage: labels, manner: alone, statements: plain(sqlgen.AddLabel(enum, text, before))})
}

func (p *planner) renameLabel(enum *ir.SchemaObject, from, to string) step {
	p.markUsers(enum)
	return step{entry: fmt.Sprintf("rename label %s of %s to %s", from, describe(enum), to), stage: labels, manner: alone, statements: plain(sqlgen.ReplaceLabel(enum, from, to))}
}

// renameLabelInTurn waits until the stream stands at a transaction that has the new text, since earlier ones have the old. An
// array or a composite value only holds the text somewhere.
func (p *planner) renameLabelInTurn(enum *ir.SchemaObject, from, to string) {
	rename := p.renameLabel(enum, from, to)
	if p.backlog == nil {
		p.lastResorts = append(p.lastResorts, rename)
		return
	}
	rename.isLikely = slices.ContainsFunc(p.backlog.NextValues, func(value ir.StreamValue) bool {
		return value.Text == to || value.Type != enum.Address.OID && strings.Contains(value.Text, to)
	})
	if p.knowsApplied && !rename.isLikely && p.hasOwnTextInNext(enum, label{Text: from}) {
		rename.stage = waiting
		p.add(rename)
		return
	}
	p.lastResorts = append(p.lastResorts, rename)
}
