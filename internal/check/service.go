package check

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// WALLevel checks that the server can stream at all. No managed service allows ALTER SYSTEM, so each has its own remedy.
func WALLevel(server ir.Server) []Finding {
	if server.CanDecode() {
		return nil
	}
	remedy := turnOnLogicalWAL(server.Service)
	if server.Standby && server.Major.Has(ir.DecodingOnDemand) {
		remedy = Fix{Text: "A standby follows its primary. Set wal_level = logical there, or keep a logical slot there."}
	}
	return []Finding{{Code: WALLevelNotLogical, Attribute: AtName, Problem: "wal_level is " + server.WALLevel, Remedy: []Fix{remedy}}}
}

// settingsPlace says where each service keeps the server's settings.
var settingsPlace = map[ir.Service]string{
	ir.RDS: "the parameter group", ir.CloudSQL: "the instance's database flags", ir.AlloyDB: "the instance's database flags",
	ir.Azure: "the server parameters", ir.Neon: "the project's settings", ir.Supabase: "the project's Postgres configuration",
	ir.Aiven: "the service's advanced configuration",
}

// logicalWALSetting holds what turns wal_level to logical. Supabase and Aiven have it so from the start.
var logicalWALSetting = map[ir.Service]string{
	ir.RDS: "rds.logical_replication = 1", ir.CloudSQL: "cloudsql.logical_decoding = on", ir.AlloyDB: "alloydb.logical_decoding = on",
	ir.Azure: "wal_level = logical",
}

func turnOnLogicalWAL(service ir.Service) Fix {
	if service == ir.Neon {
		return Fix{Text: "On Neon, enable logical replication in the project's settings, which restarts its computes."}
	}
	if setting, known := logicalWALSetting[service]; known {
		return Fix{fmt.Sprintf("On %s, set this in %s, and restart the server:", service, settingsPlace[service]), setting}
	}
	return Fix{"Change it, in the parameter group on a managed service, and restart the server:", sqlgen.SetLogicalWAL}
}

// OnService adds, to each finding whose remedy is a server setting, where the managed service keeps its settings. service is
// empty for a server that is not managed.
func OnService(service ir.Service, findings []Finding) []Finding {
	if service == "" {
		return findings
	}
	where := Fix{Text: fmt.Sprintf("On %s, ALTER SYSTEM is not allowed. Make the change in %s, if the setting is offered there.", service, settingsPlace[service])}
	for i, finding := range findings {
		if slices.Contains([]Code{ReplicationLimit, FailoverNotReady, SlotRetainsWAL}, finding.Code) {
			findings[i].Remedy = append(slices.Clone(finding.Remedy), where)
		}
	}
	return findings
}

// AllowReplication gives the remedy for a role that may not replicate. lead is the sentence that introduces the SQL.
func AllowReplication(service ir.Service, role ir.Name, lead string) []Fix {
	alter := Fix{lead, sqlgen.AllowReplication(role)}
	switch service {
	case ir.RDS:
		return []Fix{{lead, sqlgen.GrantRole(ir.RDSReplicationRole, role)}}
	case ir.Neon:
		return []Fix{alter, {Text: "If Neon refuses that, use a role made in its console, CLI or API, which has REPLICATION."}}
	case ir.Aiven:
		return []Fix{alter, {Text: "If Aiven refuses that, set pg_allow_replication on the service user, or use avnadmin."}}
	default:
		return []Fix{alter}
	}
}

// CreateLogin gives the SQL that creates a role which may log in and replicate.
func CreateLogin(service ir.Service, role ir.Name) string {
	if service == ir.RDS {
		return sqlgen.CreateLoginOnRDS(role)
	}
	return sqlgen.CreateLogin(role)
}

// useSuperuser advises the role that is nearest to a superuser on the service. It offers no grant, which would leave the
// provider's role with every right for the sake of one change.
func useSuperuser(service ir.Service) Fix {
	if admin, has := ir.AdminRoles[service]; has {
		return ApplyAs(admin)
	}
	switch service {
	case ir.Supabase:
		return Fix{Text: "Supabase has no role that may do this. Leave it out; a subscription there takes PostgreSQL 16 or later, and a password."}
	case ir.Aiven:
		return Fix{Text: "Aiven has no role that may do this. List the tables of a publication, or make the object with a function of aiven_extras and import it."}
	default:
		return Fix{Text: "No grant short of superuser allows this. Leave it out, or give this resource a provider block whose role is a superuser already. " +
			"A role that only plans need not be one."}
	}
}
