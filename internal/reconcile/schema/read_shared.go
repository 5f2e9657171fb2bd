package schema

import (
	"hash/maphash"
	"maps"

	"terraform-provider-postgresql/internal/ir"
)

// pool keeps one copy of what many objects have alike. In a large database, that is most of what they have.
type pool struct {
	texts      map[string]string
	seed       maphash.Seed
	properties map[uint64]map[ir.Property]string
}

func newPool() pool {
	return pool{texts: map[string]string{}, seed: maphash.MakeSeed(), properties: map[uint64]map[ir.Property]string{}}
}

// share gives the object the pool's copies in place of its own.
func (p pool) share(object *ir.SchemaObject) {
	object.ID.Kind, object.Origin, object.Owner = shared(p, object.ID.Kind), shared(p, object.Origin), shared(p, object.Owner)
	object.Spelling, object.Definition = shared(p, object.Spelling), shared(p, object.Definition)

	// A sum does not depend on the order of the map.
	var sum uint64
	for property, value := range object.Properties {
		sum += maphash.Comparable(p.seed, [2]string{string(property), value})
	}
	if known, isKnown := p.properties[sum]; isKnown && maps.Equal(known, object.Properties) {
		object.Properties = known
	} else {
		p.properties[sum] = object.Properties
	}
}

func shared[Text ~string](p pool, text Text) Text {
	if known, isKnown := p.texts[string(text)]; isKnown {
		return Text(known)
	}
	p.texts[string(text)] = string(text)
	return text
}

// setOwnProperty is setProperty for an object that may share its properties.
func setOwnProperty(object *ir.SchemaObject, property ir.Property, value string) {
	object.Properties = maps.Clone(object.Properties)
	setProperty(object, property, value)
}
