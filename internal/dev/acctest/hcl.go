package acctest

import (
	"fmt"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/dev/tfcli"
)

// FeedHCL writes a publication that is named as its resource, unless the arguments, which "; " separates, start with a name.
func FeedHCL(name, arguments string) string {
	if !strings.HasPrefix(arguments, "name =") {
		arguments = fmt.Sprintf("name = %q; %s", name, arguments)
	}
	return fmt.Sprintf("resource \"postgresql_publication\" %q {\n%s\n}\n", name, strings.ReplaceAll(arguments, "; ", "\n"))
}

// IdentityHCL writes a replica identity, with further arguments, one each.
func IdentityHCL(label, table, mode string, arguments ...string) string {
	return fmt.Sprintf("resource \"postgresql_replica_identity\" %q {\ntable = %s\nmode = %q\n%s\n}\n",
		label, tfcli.Quote(table), mode, strings.Join(arguments, "\n"))
}

// PublicationHCL writes a resource whose label is also its name.
func PublicationHCL(name string, arguments ...string) string {
	return fmt.Sprintf("resource \"postgresql_publication\" %[1]q {\nname = %[1]q\n%s\n}\n", name, strings.Join(arguments, "\n"))
}

// ImportHCL writes an import block.
func ImportHCL(address, id string) string {
	return fmt.Sprintf("import {\nto = %s\nid = %s\n}\n", address, tfcli.Quote(id))
}

// LaterHCL is a resource whose output, like local.later, is unknown at plan whenever the round changes.
func LaterHCL(round int, values string) string {
	return fmt.Sprintf(`
		resource "terraform_data" "later" {
			triggers_replace = %d
			input            = { %s }
		}
		locals { later = terraform_data.later.output }
		`, round, values)
}

// SlotAddress is the address of SlotBlock's resource.
const SlotAddress = "postgresql_replication_slot.s"

// SlotBlock writes a replication slot, with further arguments, one each.
func SlotBlock(name string, arguments ...string) string {
	return fmt.Sprintf("resource \"postgresql_replication_slot\" \"s\" {\nname = %q\n%s\n}\n", name, strings.Join(arguments, "\n"))
}

// RetypeBlock writes the action postgresql_retype_column.it.
func RetypeBlock(arguments ...string) string {
	return "\naction \"postgresql_retype_column\" \"it\" {\nconfig {\n" + strings.Join(arguments, "\n") + "\n}\n}\n"
}

// RetypeOnCreate has an ordinary apply run the action.
func RetypeOnCreate(arguments ...string) string {
	return RetypeBlock(arguments...) + `resource "terraform_data" "trigger" {
		lifecycle {
			action_trigger {
				events  = [before_create]
				actions = [action.postgresql_retype_column.it]
			}
		}
	}`
}

// FailingHCL is a resource, terraform_data.failing, whose create fails. The lines go into its block.
func FailingHCL(lines ...string) string {
	return "resource \"terraform_data\" \"failing\" {\nprovisioner \"local-exec\" { command = \"exit 1\" }\n" + strings.Join(lines, "\n") + "\n}\n"
}

// CreateBeforeDestroy is the lifecycle block that asks for that.
const CreateBeforeDestroy = "lifecycle { create_before_destroy = true }"

// PolicyAddress is the address of PolicyHCL's resource.
const PolicyAddress = "postgresql_replica_identity_policy.rule"

// PolicyHCL writes a policy named rule, with further arguments, one each.
func PolicyHCL(arguments ...string) string {
	return "resource \"postgresql_replica_identity_policy\" \"rule\" {\nname = \"rule\"\n" + strings.Join(arguments, "\n") + "\n}\n"
}

// MemberHCL writes a table of the publication shared, with further arguments, one each.
func MemberHCL(label, table string, arguments ...string) string {
	if !slices.ContainsFunc(arguments, func(argument string) bool { return strings.HasPrefix(argument, "publication =") }) {
		arguments = append(arguments, `publication = "shared"`)
	}
	return fmt.Sprintf("resource \"postgresql_publication_table\" %q {\ntable = %s\n%s\n}\n", label, tfcli.Quote(table), strings.Join(arguments, "\n"))
}
