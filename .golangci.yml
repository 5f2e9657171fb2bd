version: "2"

run:
  build-tags: [extras]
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
    - gocritic
    - godox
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
        linters: [dupl, unparam]

  settings:
    exhaustive:
      default-signifies-exhaustive: true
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
            - terraform-provider-postgresql/internal/diff$
          deny: *other-packages
        check:
          files: ["**/internal/check/**", "!$test"]
          list-mode: lax
          allow:
            - terraform-provider-postgresql/internal/ir$
            - terraform-provider-postgresql/internal/diff$
          deny: *other-packages
        pg:
          files: ["**/internal/pg/**", "!$test"]
          list-mode: lax
          deny: *other-packages
        catalog:
          files: ["**/internal/catalog/**", "!$test"]
          list-mode: lax
          allow:
            - terraform-provider-postgresql/internal/ir$
            - terraform-provider-postgresql/internal/pg$
            - terraform-provider-postgresql/internal/sqlgen$
          deny: *other-packages
        reconcile:
          files: ["**/internal/reconcile/**", "!$test"]
          list-mode: lax
          allow:
            - terraform-provider-postgresql/internal/ir$
            - terraform-provider-postgresql/internal/diff$
            - terraform-provider-postgresql/internal/sqlgen$
            - terraform-provider-postgresql/internal/check$
            - terraform-provider-postgresql/internal/pg$
            - terraform-provider-postgresql/internal/catalog$
          deny: *other-packages
        provider:
          files: ["**/internal/provider/**", "!$test"]
          list-mode: lax
          allow:
            - terraform-provider-postgresql/internal/ir$
            - terraform-provider-postgresql/internal/check$
            - terraform-provider-postgresql/internal/pg$
            - terraform-provider-postgresql/internal/reconcile$
          deny: *other-packages
        pgtest:
          files: ["**/internal/dev/pgtest/**", "!$test"]
          list-mode: lax
          deny: *other-packages
        driver:
          files: ["**/internal/ir/**", "**/internal/diff/**", "**/internal/sqlgen/**", "**/internal/check/**", "**/internal/provider/**", "!$test"]
          deny:
            - pkg: github.com/jackc/pgx
              desc: only pg, catalog and reconcile talk to the server
        framework:
          files: ["**/internal/**", "!**/internal/provider/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/hashicorp/terraform-plugin-log
          deny:
            - pkg: github.com/hashicorp/terraform-plugin-
              desc: only provider knows the Terraform framework
