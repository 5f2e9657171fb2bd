package base

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// MapKeys holds, for each argument that is a map by table, how the configuration spells its keys.
type MapKeys map[check.Attribute]map[ir.TableName]string

// AddReports turns reports into diagnostics. keys may be nil.
func AddReports(diags *diag.Diagnostics, reports []check.Report, keys MapKeys) {
	for _, report := range reports {
		var d diag.Diagnostic = diag.NewWarningDiagnostic(report.Summary, ir.PrintableLines(report.Detail()))
		if report.IsError {
			d = diag.NewErrorDiagnostic(d.Summary(), d.Detail())
		}
		if report.Attribute != "" && !slices.Contains(secretArguments, string(report.Attribute)) {
			at := path.Root(string(report.Attribute))
			for _, table := range report.Tables {
				if key, ok := keys[report.Attribute][table]; ok {
					at = path.Root(string(report.Attribute)).AtMapKey(key)
				}
			}
			d = diag.WithPath(at, d)
		}
		diags.Append(d)
	}
}

// Operation is something that is tried on the server, for the wording of its failure.
type Operation struct {
	Verb    string
	Subject check.Subject
	keys    MapKeys
	// importCommand is set for an object that has a name to be taken.
	importCommand                  string
	hasTimeouts, renames, ofMember bool
}

// Report adds err, if there is one.
func (o Operation) Report(diags *diag.Diagnostics, err error) {
	if err == nil {
		return
	}
	if refused, ok := errors.AsType[*reconcile.RefusedError](err); ok {
		AddReports(diags, refused.Reports, o.keys)
		return
	}
	if taken, ok := errors.AsType[*reconcile.NameTakenError](err); ok {
		AddReports(diags, check.Refusals(o.Subject, []check.Finding{o.nameInUse(taken).AtApply()}, nil), nil)
		return
	}

	detail := Sentence(err)
	if refusal, ok := errors.AsType[*pg.Error](err); ok && refusal.Statement.DDL {
		detail += "\n\nThe statement was:\n\n" + check.Indent(ir.Abridge(refusal.Statement.String()))
	}
	if remedy := o.remedy(err); remedy != "" {
		detail += "\n\n" + remedy
	}
	object := check.Subject{Kind: strings.ToLower(o.Subject.Kind), Name: o.Subject.Name}
	diags.AddError(fmt.Sprintf("Cannot %s %s", o.Verb, object), detail)
}

func (o Operation) nameInUse(taken *reconcile.NameTakenError) check.NameInUse {
	if taken.Elsewhere != "" {
		return check.NameInUse{Problem: taken.Elsewhere}
	}
	if o.ofMember {
		return check.NameInUse{Problem: "the publication lists the table already", ImportCommand: o.importCommand, OfMember: true}
	}
	problem := fmt.Sprintf("the database has a %s named %s", strings.ToLower(o.Subject.Kind), o.Subject.Name)
	return check.NameInUse{Problem: problem, ImportCommand: o.importCommand, Renames: o.renames}
}

func (o Operation) remedy(err error) string {
	_, locked := errors.AsType[*pg.LockError](err)
	switch {
	case errors.Is(err, pg.ErrOutcomeUnknown) && o.importCommand != "":
		return "The server holds either the old definition or the new one, whole. Apply again once it is back. " +
			"If that says that the name exists, the change went through; import it:\n\n" + check.Indent(o.importCommand)
	case errors.Is(err, pg.ErrOutcomeUnknown):
		return "The server holds either the old definition or the new one, whole. Look at which before you run this again."
	case pg.HasRemedy(err):
		return ""
	case errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, pg.ErrConnect) && !o.hasTimeouts:
		return "The operation ran out of time and was cancelled on the server. Run again once the server is less busy."
	case errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, pg.ErrConnect):
		return "The operation ran out of time and was cancelled on the server. Raise the limit in the resource's timeouts block."
	case errors.Is(err, context.Canceled):
		return "The run was interrupted, and the statement was cancelled on the server."
	case locked:
		return "The transaction was rolled back. Let the other transaction end, or end it with pg_terminate_backend, and run again; " +
			"or raise the provider's lock_retry_for. Autovacuum gives way only when lock_timeout is above the server's deadlock_timeout."
	case errors.Is(err, pg.ErrConnectionLost):
		return "The server rolls back what was not committed. Run again once it is reachable."
	case errors.Is(err, pg.ErrNoDatabase):
		return "Correct the database argument or, if this run creates the database, depend on the resource that does."
	case errors.Is(err, pg.ErrOffline):
		return "Add a depends_on for the resource that creates the server, or apply that resource first with -target. " +
			"If the server is gone for good, remove this resource with terraform state rm."
	case errors.Is(err, pg.ErrConnect) && strings.Contains(err.Error(), "server refused TLS"):
		return `The provider requires TLS by default. For a server without it, set sslmode = "disable".`
	case errors.Is(err, pg.ErrConnect) && strings.Contains(err.Error(), "x509:"):
		return "The server's certificate was not accepted. Give the authority that signed it in sslrootcert, and use a host that the certificate names."
	case errors.Is(err, pg.ErrRole):
		return "Correct the provider's role, or log in as a user that is a member of it."
	case errors.Is(err, pg.ErrConnect) && pg.State(err) == "":
		return "Check the provider's host, port and TLS settings, and that the server can be reached from where Terraform runs."
	}
	return remediesBySQLState[pg.State(err)]
}

// remediesBySQLState holds those that do not depend on the feature.
var remediesBySQLState = map[string]string{
	pgerrcode.InvalidPassword:                   "Check the provider's username and password.",
	pgerrcode.InvalidAuthorizationSpecification: "Check the provider's username and client certificate, and the server's pg_hba.conf.",
	pgerrcode.TooManyConnections:                "Lower the provider's max_connections, or raise the server's or the role's limit.",
	pgerrcode.InsufficientPrivilege:             "Grant the privilege to the provider's role, or use a role that has it.",
	pgerrcode.ReadOnlySQLTransaction:            "The server or the role is read-only. A plan works on a standby, but an apply needs the primary, and default_transaction_read_only off.",
	pgerrcode.QueryCanceled:                     "The server's statement_timeout, or an administrator, cancelled the statement. Keep that setting above the provider's lock_timeout, and run again.",
	pgerrcode.UndefinedObject:                   "Names are exact, letter case included. Correct the name or, if this run creates the object, depend on the resource that does.",
	pgerrcode.StatementTooComplex:               "The expression is too deep for the server's max_stack_depth. Flatten it, for instance with = ANY (...) in place of many ORs.",
	pgerrcode.ProgramLimitExceeded:              "The definition is more than the server can store. Shorten it.",
	pgerrcode.OutOfMemory: "The server's lock table is probably full, as each table in a change takes a lock or two, and the change was rolled back. " +
		"Raise max_locks_per_transaction, which takes a restart, or change fewer tables in one apply.",
}

// Sentence sets an error as a diagnostic's text. A first word that may be an argument's name keeps its case.
func Sentence(err error) string {
	text := ir.PrintableLines(err.Error())
	if first, _, _ := strings.Cut(text, " "); !strings.Contains(first, "_") && !strings.HasPrefix(first, "ssl") {
		letter, size := utf8.DecodeRuneInString(text)
		text = string(unicode.ToUpper(letter)) + text[size:]
	}
	if strings.Contains(text, "\n") || strings.HasSuffix(text, ".") || strings.HasSuffix(text, "?)") {
		return text
	}
	return text + "."
}
