package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

// This uses nothing that PostgreSQL 14 lacks. Each step also requires the plan after it to be empty.
func TestMainPathPublicationLifecycle(t *testing.T) {
	t.Parallel()
	const address, undeclared = "postgresql_publication.p", "CREATE PUBLICATION undeclared FOR TABLE t;"
	db := pgtest.NewDB(t, acctest.ShopSchema, undeclared)
	holds, owner := acctest.DumpOracle(t, db, acctest.ShopSchema), db.NewRole("").User
	step := func(action plancheck.ResourceActionType, arguments, sql string) resource.TestStep {
		return resource.TestStep{
			Config:           "resource \"postgresql_publication\" \"p\" {\n" + arguments + "\n}",
			ConfigPlanChecks: acctest.PlannedAs(address, action),
			PostApplyFunc:    func() { holds(undeclared + sql) },
		}
	}

	acctest.RunSteps(t, db,
		step(plancheck.ResourceActionCreate, `
			name   = "p"
			tables = ["kept", "public.t"]`,
			"CREATE PUBLICATION p FOR TABLE kept, t"),
		step(plancheck.ResourceActionUpdate, `
			name                       = "q"
			all_tables                 = false
			tables                     = ["public.kept", "public.ev"]
			publish                    = ["insert", "update"]
			publish_via_partition_root = true
			owner                      = "`+owner+`"
			comment                    = "it's a \\ feed"`,
			`CREATE PUBLICATION q FOR TABLE kept, ev WITH (publish = 'insert, update', publish_via_partition_root);
			COMMENT ON PUBLICATION q IS 'it''s a \ feed'; ALTER PUBLICATION q OWNER TO `+owner),
		resource.TestStep{ResourceName: address, ImportState: true, ImportStateVerify: true},
		// What is left out goes back to its default, but for the owner.
		step(plancheck.ResourceActionUpdate, `name = "q"`, "CREATE PUBLICATION q; ALTER PUBLICATION q OWNER TO "+owner),
		step(plancheck.ResourceActionDestroyBeforeCreate, "name = \"q\"\nall_tables = true", "CREATE PUBLICATION q FOR ALL TABLES"),
		step(plancheck.ResourceActionDestroyBeforeCreate, "name = \"q\"\ntables = [\"t\"]", "CREATE PUBLICATION q FOR TABLE t"),
	)
	holds(undeclared)
}

func TestMainPathEachFormBecomesTheNext(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	db := pgtest.NewDB(t, acctest.ShopSchema)
	holds := acctest.DumpOracle(t, db, acctest.ShopSchema)

	var steps []resource.TestStep
	for shift := range 2 {
		var step resource.TestStep
		var sql strings.Builder
		for i, was := range acctest.PublicationForms {
			name, form := fmt.Sprint("p", i), acctest.PublicationForms[(i+shift)%len(acctest.PublicationForms)]
			action := plancheck.ResourceActionUpdate
			if shift == 0 {
				action = plancheck.ResourceActionCreate
			} else if was == acctest.PublicationForms[0] || form == acctest.PublicationForms[0] {
				action = plancheck.ResourceActionDestroyBeforeCreate
			}
			step.Config += acctest.PublicationHCL(name, form.Arguments)
			step.ConfigPlanChecks.PreApply = append(step.ConfigPlanChecks.PreApply, plancheck.ExpectResourceAction("postgresql_publication."+name, action))
			fmt.Fprintf(&sql, "CREATE PUBLICATION %s %s;", name, form.SQL)
		}
		step.PostApplyFunc = func() { holds(sql.String()) }
		steps = append(steps, step)
	}
	acctest.RunSteps(t, db, steps...)
	holds("")
}
