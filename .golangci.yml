version: "2"

run:
  build-tags: [slow, bench]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - revive
    - sloglint
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    # Imports point down the table in docs/architecture.md. Each rule names a package, and all that may import it.
    depguard:
      rules:
        sshd:
          files: ["!${base-path}/{cmd,integration,sshd}/**"]
          deny: [{pkg: github.com/panemux/panemux/sshd}]
        wsbridge:
          files: ["!${base-path}/{cmd,integration,wsbridge}/**"]
          deny: [{pkg: github.com/panemux/panemux/wsbridge}]
        mux:
          files: ["!${base-path}/{cmd,integration,sshd,wsbridge,mux}/**"]
          deny: [{pkg: github.com/panemux/panemux/mux}]
        hub:
          files: ["!${base-path}/{cmd,integration,sshd,wsbridge,internal/hub}/**"]
          deny: [{pkg: github.com/panemux/panemux/internal/hub}]
        cluster:
          files: ["!${base-path}/{cmd,integration,internal/cluster}/**"]
          deny: [{pkg: github.com/panemux/panemux/internal/cluster}]
        wire:
          files: ["!${base-path}/{cmd,integration,sshd,wsbridge,mux,internal/hub,internal/wire}/**"]
          deny: [{pkg: github.com/panemux/panemux/internal/wire}]
        mcp:
          files: ["!${base-path}/{cmd,integration,sshd,wsbridge,internal/mcp}/**"]
          deny: [{pkg: github.com/panemux/panemux/internal/mcp}]
        verbs:
          files: ["!${base-path}/{cmd,integration,sshd,wsbridge,mux,internal/hub,internal/wire,internal/mcp,internal/verbs}/**"]
          deny: [{pkg: github.com/panemux/panemux/internal/verbs}]
        console:
          files: ["!${base-path}/{cmd,integration,sshd,wsbridge,mux,internal/hub,internal/wire,internal/mcp,internal/verbs,internal/console}/**"]
          deny: [{pkg: github.com/panemux/panemux/internal/console}]
        service:
          files: ["!${base-path}/{cmd,integration,sshd,wsbridge,mux,internal/hub,internal/wire,internal/mcp,internal/verbs,internal/console,internal/service}/**"]
          deny: [{pkg: github.com/panemux/panemux/internal/service}]
        attention:
          files: ["!${base-path}/{cmd,integration,sshd,wsbridge,mux,internal/hub,internal/wire,internal/verbs,internal/console,internal/service,internal/attention}/**"]
          deny: [{pkg: github.com/panemux/panemux/internal/attention}]
        roster:
          files: ["!${base-path}/{cmd,integration,sshd,wsbridge,mux,internal/hub,internal/wire,internal/verbs,internal/console,internal/service,internal/roster}/**"]
          deny: [{pkg: github.com/panemux/panemux/internal/roster}]
        jobs:
          files: ["!${base-path}/{cmd,integration,sshd,wsbridge,mux,internal/hub,internal/wire,internal/verbs,internal/console,internal/service,internal/jobs}/**"]
          deny: [{pkg: github.com/panemux/panemux/internal/jobs}]
        audit:
          files: ["!${base-path}/{cmd,integration,sshd,wsbridge,mux,internal/hub,internal/wire,internal/verbs,internal/console,internal/service,internal/audit}/**"]
          deny: [{pkg: github.com/panemux/panemux/internal/audit}]
        layout:
          files: ["!${base-path}/{cmd,integration,sshd,wsbridge,mux,internal/hub,internal/wire,internal/verbs,internal/console,internal/service,internal/layout}/**"]
          deny: [{pkg: github.com/panemux/panemux/internal/layout}]
        sessions:
          files: ["!${base-path}/{cmd,integration,sshd,wsbridge,mux,internal/hub,internal/wire,internal/verbs,internal/console,internal/service,internal/attention,internal/roster,internal/jobs,internal/audit,sessions}/**"]
          deny: [{pkg: github.com/panemux/panemux/sessions}]
        keys:
          files: ["!${base-path}/{cmd,integration,sshd,wsbridge,mux,internal/hub,internal/wire,internal/mcp,internal/verbs,internal/console,internal/service,internal/openid,internal/jobs,internal/audit,keys}/**"]
          deny: [{pkg: github.com/panemux/panemux/keys}]
        openid:
          files: ["!${base-path}/{cmd,integration,wsbridge,internal/service,internal/openid}/**"]
          deny: [{pkg: github.com/panemux/panemux/internal/openid}]
        launch:
          files: ["!${base-path}/{cmd,integration,sshd,wsbridge,mux,internal/hub,internal/wire,internal/verbs,internal/console,internal/service,internal/jobs,internal/audit,sessions,keys,internal/launch}/**"]
          deny: [{pkg: github.com/panemux/panemux/internal/launch}]
        archive:
          files: ["!${base-path}/{cmd,integration,sshd,wsbridge,mux,internal/hub,internal/wire,internal/verbs,internal/console,internal/service,internal/jobs,sessions,internal/archive}/**"]
          deny: [{pkg: github.com/panemux/panemux/internal/archive}]
        files:
          files: ["!${base-path}/{cmd,integration,sshd,wsbridge,mux,internal/hub,internal/wire,internal/verbs,internal/console,internal/service,internal/jobs,internal/audit,sessions,keys,internal/launch,internal/files}/**"]
          deny: [{pkg: github.com/panemux/panemux/internal/files}]
        admission:
          files: ["!${base-path}/{cmd,integration,sshd,wsbridge,mux,internal/hub,internal/wire,internal/verbs,internal/console,internal/service,internal/jobs,internal/audit,sessions,keys,internal/launch,internal/admission}/**"]
          deny: [{pkg: github.com/panemux/panemux/internal/admission}]
        hotkey:
          files: ["!${base-path}/{cmd,integration,sshd,wsbridge,mux,internal/hub,internal/wire,internal/verbs,internal/console,internal/service,internal/jobs,internal/audit,sessions,keys,internal/launch,internal/hotkey}/**"]
          deny: [{pkg: github.com/panemux/panemux/internal/hotkey}]
        vt:
          files: ["!${base-path}/{cmd,integration,sshd,wsbridge,mux,internal/hub,internal/wire,internal/verbs,internal/console,internal/service,sessions,internal/archive,internal/status,internal/hotkey,internal/vt}/**"]
          deny: [{pkg: github.com/panemux/panemux/internal/vt}]
    errcheck:
      exclude-functions:
        # The server's own failures reach the log; a peer that has gone cannot be told more.
        - (net/http.ResponseWriter).Write
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]

formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/panemux/panemux]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
