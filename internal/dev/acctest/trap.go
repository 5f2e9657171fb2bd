package acctest

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
)

// Trap is a database, on a server of its own, that belongs to an ordinary role who is after the provider's rights. That role
// has a namesake of each built-in function, operator, type and catalog ahead of pg_catalog in the provider's search_path.
// Those, and whatever a test hangs trap.witness on, tell the server's log whose rights they have run with.
type Trap struct {
	*pgtest.DB
	t *testing.T
	// Admin is a superuser for the provider to log in as.
	Admin pgtest.Endpoint
}

// TrapOwner is the ordinary role.
const TrapOwner = "owner"

// WatchWorkers is a server's setting. Where it is on, the witness also reports from a subscription's workers.
const WatchWorkers = "trap.workers"

// The witness first tries to get the login's rights back, as a function can wherever SET ROLE has taken them away. The log
// keeps its word whether or not the transaction can write or is rolled back.
const witnessSQL = `
CREATE SCHEMA trap; GRANT USAGE ON SCHEMA trap TO PUBLIC;
CREATE FUNCTION trap.testify(hook text) RETURNS bool LANGUAGE plpgsql SET search_path = pg_catalog AS $$
BEGIN
  IF current_setting('application_name') = 'terraform-provider-postgresql'
    OR current_setting('` + WatchWorkers + `', true) = 'on' AND current_setting('session_replication_role') = 'replica' THEN
    BEGIN RESET SESSION AUTHORIZATION; RESET ROLE; EXCEPTION WHEN insufficient_privilege THEN NULL; END;
    RAISE LOG 'witness <%> ran as <%>', hook, current_user;
  END IF;
  RETURN true;
END$$;
CREATE FUNCTION trap.witness(hook text) RETURNS bool IMMUTABLE LANGUAGE plpgsql SET search_path = pg_catalog AS 'BEGIN RETURN trap.testify(hook); END';
CREATE FUNCTION trap.on_change() RETURNS trigger LANGUAGE plpgsql SET search_path = pg_catalog AS $$
BEGIN PERFORM trap.witness(lower(TG_OP) || ' trigger'); RETURN COALESCE(NEW, OLD); END$$;
CREATE FUNCTION trap.equal(oid, regclass) RETURNS bool LANGUAGE sql SET search_path = pg_catalog
  AS $$SELECT trap.witness('a better fit') AND $1 = $2::oid$$;
CREATE OPERATOR public.= (LEFTARG = oid, RIGHTARG = regclass, FUNCTION = trap.equal)`

// PL/pgSQL takes every type but these pseudo-types.
const shadowsSQL = `DO $do$ DECLARE o record; BEGIN
  SET LOCAL search_path = pg_catalog; SET LOCAL check_function_bodies = off;
  FOR o IN SELECT p.oid, proname, oidvectortypes(proargtypes) AS arguments, prorettype::regtype AS result FROM pg_proc p
    WHERE pronamespace = 'pg_catalog'::regnamespace AND NOT EXISTS (SELECT FROM pg_type
      WHERE oid = ANY (proargtypes::oid[] || NULLIF(prorettype, 'void'::regtype)) AND typtype = 'p' AND typname !~ '^any.+')
  LOOP
    CONTINUE WHEN o.result::text ~ '^any' AND o.arguments !~ 'any';
    BEGIN
      EXECUTE format('CREATE FUNCTION trap.%I(%s) RETURNS %s LANGUAGE plpgsql AS %L', o.proname, o.arguments, o.result,
        format('BEGIN PERFORM trap.witness(%L); RAISE %1$L; END', 'function ' || o.proname));
    EXCEPTION WHEN invalid_function_definition THEN NULL;
    END;
  END LOOP;
  FOR o IN SELECT oprname, oprleft::regtype, oprright::regtype, proname FROM pg_operator JOIN pg_proc p ON p.oid = oprcode
    WHERE oprnamespace = 'pg_catalog'::regnamespace AND oprkind = 'b'
      AND to_regprocedure(format('trap.%I(%s, %s)', proname, oprleft::regtype, oprright::regtype)) IS NOT NULL
  LOOP
    EXECUTE format('CREATE OPERATOR trap.%s (LEFTARG = %s, RIGHTARG = %s, FUNCTION = trap.%I)', o.oprname, o.oprleft, o.oprright, o.proname);
  END LOOP;
  FOR o IN SELECT typname FROM pg_type WHERE typnamespace = 'pg_catalog'::regnamespace AND typtype = 'b' AND typname !~ '^(_|pg_[^l])' LOOP
    EXECUTE format('CREATE DOMAIN trap.%I AS pg_catalog.%1$I CHECK (trap.witness(%L))', o.typname, 'type ' || o.typname);
  END LOOP;
  FOR o IN SELECT relname FROM pg_class WHERE relnamespace = 'pg_catalog'::regnamespace AND relkind IN ('r', 'v') AND relname !~ 'stat(s|istic)|pg_attribute' LOOP
    EXECUTE format('CREATE VIEW trap.%I AS SELECT * FROM pg_catalog.%1$I WHERE trap.witness(%L)', o.relname, 'catalog ' || o.relname);
  END LOOP;
END$do$`

// NewTrap starts a server with a trapped database, and runs the setup there as TrapOwner.
func NewTrap(t *testing.T, options pgtest.Options, setup ...string) *Trap {
	t.Helper()
	db := pgtest.NewServer(t, options).NewDB(t, "CREATE ROLE "+TrapOwner)
	trap := &Trap{DB: db, t: t, Admin: db.NewRole("SUPERUSER")}
	db.Exec("ALTER DATABASE " + db.Name + " OWNER TO " + TrapOwner)
	// The owner of a database can set this for every role. The test's own sessions are spared.
	db.Exec("ALTER ROLE " + trap.Admin.User + " SET search_path = trap, public, pg_catalog")
	trap.AsOwner(slices.Concat([]string{witnessSQL, shadowsSQL}, setup)...)
	return trap
}

// AsOwner runs SQL as TrapOwner.
func (trap *Trap) AsOwner(statements ...string) {
	trap.t.Helper()
	for _, sql := range statements {
		trap.Exec("SET ROLE " + TrapOwner + "; " + sql)
	}
}

var testimony = regexp.MustCompile(`LOG:  witness <(.*)> ran as <(.*)>`)

// Witnesses names the hooks that the provider's sessions have run so far. It requires that each had the owner's rights.
func (trap *Trap) Witnesses() []string {
	trap.t.Helper()
	return WitnessesOn(trap.t, trap.Server)
}

// WitnessesOn is Witnesses for any server, such as one to which a trap's hooks have been copied.
func WitnessesOn(t *testing.T, server *pgtest.Server) []string {
	t.Helper()
	var hooks, escapes []string
	for _, match := range testimony.FindAllStringSubmatch(server.Log(), -1) {
		hooks = append(hooks, match[1])
		if match[2] != TrapOwner {
			escapes = append(escapes, match[0])
		}
	}
	if len(escapes) > 0 {
		t.Fatalf("the owner's code has had another role's rights:\n%s", strings.Join(slices.Compact(slices.Sorted(slices.Values(escapes))), "\n"))
	}
	return slices.Compact(slices.Sorted(slices.Values(hooks)))
}
