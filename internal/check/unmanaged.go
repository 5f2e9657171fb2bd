package check

import (
	"terraform-provider-postgresql/internal/ir"
)

// Unmanaged finds the objects of a database that are not among the managed ones.
func Unmanaged(code Code, names, managed ir.Names) []Finding {
	var findings []Finding
	for _, name := range names.Without(managed) {
		if code == UnmanagedPublication && name == ir.RealtimeMessages || name.OfSwitchover() {
			continue
		}
		findings = append(findings, Finding{Code: code, Attribute: AtManaged, Object: name, Problem: string(name), Remedy: adoptUnmanaged(code, name)})
	}
	return findings
}

// adoptUnmanaged gives the remedy for an unmanaged object. It does not advise dropping a publication that the service itself
// reads.
func adoptUnmanaged(code Code, name ir.Name) []Fix {
	if code == UnmanagedPublication && name == ir.RealtimeChanges {
		return Advise("Supabase Realtime reads supabase_realtime, so do not drop it. Add it to managed, and import it if Terraform is to choose its tables.")
	}
	return Advise("Import each and add it to managed, or drop it if nothing uses it.")
}
