package schema

import (
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// treatmentFor gives the least that mends an object which both databases have, or untouched if nothing does.
func treatmentFor(d ir.SchemaDifference) treatment {
	most := untouched
	for _, property := range d.Changed {
		most = max(most, treatmentForProperty(property, d.Want, d.Have))
	}
	return most
}

func treatmentForProperty(property ir.Property, want, have *ir.SchemaObject) treatment {
	kind := want.ID.Kind
	alteredIf := func(possible bool) treatment {
		if possible {
			return altered
		}
		return rebuilt
	}
	switch property {
	case ir.PropDefinition, ir.PropUnique, ir.PropTriggersOff:
		return rebuilt
	case ir.PropType:
		return retyped
	case ir.PropQuery:
		return alteredIf(kind == ir.ViewKind)
	case ir.PropColumns:
		wanted, held := want.List(property), have.List(property)
		return alteredIf(kind != ir.MaterializedViewKind && len(held) < len(wanted) && slices.EqualFunc(wanted[:len(held)], held, sameColumn))
	case ir.PropLabels:
		return alteredIf(ir.AltersLabels(want, have))
	case ir.PropNotValid:
		return alteredIf(kind == ir.NamedConstraintKind && have.Has(property))
	case ir.PropGeneration:
		if want.Origin == ir.Inherited {
			return untouched
		}
		return alteredIf(!want.Has(property) && strings.HasSuffix(have.Properties[property], "STORED"))
	case ir.PropLocale:
		if kind == ir.CollationKind {
			return rebuilt
		}
		return untouched
	case ir.PropSecrets:
		// Without the value, a statement can only take a secret away.
		if kind != ir.SettingKind && len(ir.LackingSecrets(want, have)) == 0 || kind == ir.SettingKind && !want.Has(property) {
			return altered
		}
		return untouched
	case ir.PropValue:
		if want.Has(ir.PropSecrets) {
			return untouched
		}
		return altered
	case ir.PropEncoding, ir.PropPassword, ir.PropOwnDefinition:
		return untouched
	case ir.PropPowers:
		// No remedy makes a role an administrator.
		if isTolerableChange(property, want, have) {
			return untouched
		}
		return altered
	default:
		return altered
	}
}
