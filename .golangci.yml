version: "2"

run:
  build-tags: [extras, pg19]
  allow-parallel-runners: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [terraform-provider-postgresql]

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - dupl
    - durationcheck
    - errorlint
    - exhaustive
    - forbidigo
    - gocritic
    - godox
    - importas
    - intrange
    - makezero
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - predeclared
    - reassign
    - revive
    - unconvert
    - unparam
    - usetesting
    - wastedassign

  exclusions:
    presets: [std-error-handling]
    rules:
      # A test reads best with its values in sight, even if they repeat.
      - path: _test\.go
        linters: [dupl, forbidigo, unparam]
      - path: internal/(connect|dev)/
        linters: [forbidigo]

  settings:
    exhaustive:
      default-signifies-exhaustive: true
    forbidigo:
      forbid:
        - pattern: ^(pgx|pgconn|pgxpool)\.(Connect(Config|WithOptions)?$|New$|NewWithConfig|ParseConfig$)|^net\.Dial
          msg: every connection gets its route and password from connect
    # These two packages have the names of common variables and of other packages.
    importas:
      no-unaliased: true
      alias:
        - pkg: terraform-provider-postgresql/internal/check/link
          alias: linkcheck
        - pkg: terraform-provider-postgresql/internal/check/switchover
          alias: switchovercheck
    nolintlint:
      require-explanation: true
      require-specific: true
    # Each package may import only the stages before it.
    depguard:
      rules:
        ir:
          files: ["**/internal/ir/**", "!$test"]
          list-mode: lax
          deny: &other-packages
            - pkg: terraform-provider-postgresql/internal
              desc: it is against the direction in which data flows
        parsers:
          files: ["**/internal/sqlscan/**", "**/internal/conninfo/**", "**/internal/tfconfig/**", "!$test"]
          list-mode: lax
          allow:
            - terraform-provider-postgresql/internal/ir$
          deny: *other-packages
        diff:
          files: ["**/internal/diff/**", "!$test"]
          list-mode: lax
          allow:
            - terraform-provider-postgresql/internal/ir$
          deny: *other-packages
        sqlgen:
          files: ["**/internal/sqlgen/**", "!$test"]
          list-mode: lax
          allow:
            - terraform-provider-postgresql/internal/ir$
            - terraform-provider-postgresql/internal/sqlscan$
            - terraform-provider-postgresql/internal/diff$
          deny: *other-packages
        check:
          files: ["**/internal/check/**", "!$test"]
          list-mode: lax
          allow:
            - terraform-provider-postgresql/internal/ir$
            - terraform-provider-postgresql/internal/sqlscan$
            - terraform-provider-postgresql/internal/diff$
            - terraform-provider-postgresql/internal/sqlgen$
            - terraform-provider-postgresql/internal/check$
            - terraform-provider-postgresql/internal/check/
          deny: *other-packages
        connect:
          files: ["**/internal/connect/**", "!$test"]
          list-mode: lax
          allow:
            - terraform-provider-postgresql/internal/ir$
            - terraform-provider-postgresql/internal/conninfo$
          deny: *other-packages
        pg:
          files: ["**/internal/pg/**", "!$test"]
          list-mode: lax
          allow:
            - terraform-provider-postgresql/internal/ir$
            - terraform-provider-postgresql/internal/connect$
          deny: *other-packages
        catalog:
          files: ["**/internal/catalog/**", "!$test"]
          list-mode: lax
          allow:
            - terraform-provider-postgresql/internal/ir$
            - terraform-provider-postgresql/internal/sqlscan$
            - terraform-provider-postgresql/internal/conninfo$
            - terraform-provider-postgresql/internal/sqlgen$
            - terraform-provider-postgresql/internal/pg$
          deny: *other-packages
        # The shared packages, reconcile and provider/base, import no feature.
        reconcile:
          files: ["**/internal/reconcile/*.go", "!$test"]
          list-mode: lax
          allow:
            - terraform-provider-postgresql/internal/ir$
            - terraform-provider-postgresql/internal/diff$
            - terraform-provider-postgresql/internal/sqlscan$
            - terraform-provider-postgresql/internal/sqlgen$
            - terraform-provider-postgresql/internal/check$
            - terraform-provider-postgresql/internal/check/
            - terraform-provider-postgresql/internal/pg$
            - terraform-provider-postgresql/internal/catalog$
          deny: *other-packages
        reconcile-features:
          files: ["**/internal/reconcile/*/*.go", "!$test"]
          list-mode: lax
          allow:
            - terraform-provider-postgresql/internal/ir$
            - terraform-provider-postgresql/internal/diff$
            - terraform-provider-postgresql/internal/sqlscan$
            - terraform-provider-postgresql/internal/sqlgen$
            - terraform-provider-postgresql/internal/check$
            - terraform-provider-postgresql/internal/check/
            - terraform-provider-postgresql/internal/pg$
            - terraform-provider-postgresql/internal/catalog$
            - terraform-provider-postgresql/internal/connect$
            - terraform-provider-postgresql/internal/reconcile$
            - terraform-provider-postgresql/internal/reconcile/
          deny: *other-packages
        subscription-decision:
          files: ["**/internal/reconcile/subscription/decide*.go", "!$test"]
          list-mode: lax
          deny:
            - pkg: context
              desc: &pure the decision is a pure function of what was read
            - pkg: terraform-provider-postgresql/internal/pg
              desc: *pure
            - pkg: terraform-provider-postgresql/internal/catalog
              desc: *pure
            - pkg: terraform-provider-postgresql/internal/reconcile
              desc: *pure
        provider-base:
          files: ["**/internal/provider/base/**", "!$test"]
          list-mode: lax
          allow:
            - terraform-provider-postgresql/internal/ir$
            - terraform-provider-postgresql/internal/conninfo$
            - terraform-provider-postgresql/internal/check$
            - terraform-provider-postgresql/internal/check/
            - terraform-provider-postgresql/internal/pg$
            - terraform-provider-postgresql/internal/reconcile$
            - terraform-provider-postgresql/internal/tfconfig$
          deny: *other-packages
        provider-features:
          files: ["**/internal/provider/*/*.go", "!**/internal/provider/base/**", "!$test"]
          list-mode: lax
          allow:
            - terraform-provider-postgresql/internal/ir$
            - terraform-provider-postgresql/internal/sqlscan$
            - terraform-provider-postgresql/internal/conninfo$
            - terraform-provider-postgresql/internal/check$
            - terraform-provider-postgresql/internal/check/
            - terraform-provider-postgresql/internal/reconcile$
            - terraform-provider-postgresql/internal/reconcile/
            - terraform-provider-postgresql/internal/provider/base$
          deny: *other-packages
        provider:
          files: ["**/internal/provider/*.go", "!$test"]
          list-mode: lax
          allow:
            - terraform-provider-postgresql/internal/ir$
            - terraform-provider-postgresql/internal/conninfo$
            - terraform-provider-postgresql/internal/check$
            - terraform-provider-postgresql/internal/check/
            - terraform-provider-postgresql/internal/connect$
            - terraform-provider-postgresql/internal/pg$
            - terraform-provider-postgresql/internal/reconcile$
            - terraform-provider-postgresql/internal/provider/
          deny: *other-packages
        pgtest:
          files: ["**/internal/dev/pgtest/**", "!$test"]
          list-mode: lax
          deny: *other-packages
        driver:
          files: ["**/internal/ir/**", "**/internal/sqlscan/**", "**/internal/conninfo/**", "**/internal/diff/**", "**/internal/sqlgen/**", "**/internal/check/**", "**/internal/provider/**", "!$test"]
          deny:
            - pkg: github.com/jackc/pgx
              desc: only connect, pg, catalog and reconcile talk to the server
        framework:
          files: ["**/internal/**", "!**/internal/provider/**", "!**/internal/dev/acctest/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/hashicorp/terraform-plugin-log
          deny:
            - pkg: github.com/hashicorp/terraform-plugin-
              desc: only provider knows the Terraform framework
