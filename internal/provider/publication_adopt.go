package provider

import (
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-postgresql/internal/ir"
)

// formerPublication is a publication in cyrilgdn/postgresql's state.
type formerPublication struct {
	object
	Owner     ir.Name  `json:"owner"`
	AllTables bool     `json:"all_tables"`
	Tables    []string `json:"tables"`
	Publish   []string `json:"publish_param"`
	ViaRoot   bool     `json:"publish_via_partition_root_param"`
}

var publicationAdopter = adopter[formerPublication, publicationModel]{publicationType, func(old formerPublication) (publicationModel, object) {
	p := &ir.Publication{
		Name: old.Name, Owner: old.Owner, AllTables: old.AllTables, ViaRoot: old.ViaRoot,
		Tables: map[ir.TableName]ir.Member{}, Generated: ir.GeneratedNone,
	}
	for _, name := range old.Publish {
		action, _ := ir.ParseAction(name) // The refresh that follows corrects whatever is left out here.
		p.Publish |= action
	}
	// That state lists the expansion, which for all_tables is every table.
	if !old.AllTables {
		for _, table := range old.Tables {
			if schema, name, qualified := strings.Cut(table, "."); qualified {
				p.Tables[ir.TableName{Schema: ir.Name(schema), Name: ir.Name(name)}] = ir.Member{}
			}
		}
	}
	return newPublicationModel(old.Database, p), old.object
}}

func (*publicationResource) UpgradeState(context.Context) map[int64]resource.StateUpgrader {
	return publicationAdopter.upgraders()
}

func (*publicationResource) MoveState(context.Context) []resource.StateMover {
	return publicationAdopter.movers()
}
