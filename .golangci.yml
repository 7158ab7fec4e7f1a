version: "2"
run:
  allow-parallel-runners: true
  build-tags: [e2e]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
linters:
  default: none
  enable:
    - copyloopvar
    - depguard
    - errcheck
    - errorlint
    - ginkgolinter
    - gocyclo
    - govet
    - ineffassign
    - misspell
    - modernize
    - nakedret
    - revive
    - staticcheck
    - unconvert
    - unparam
    - unused
  settings:
    depguard:
      rules:
        product:
          files: ["!$test", "!**/test/**"]
          deny:
            - pkg: github.com/tailnet-operator/tailnet-operator/test
              desc: the product does not depend on its test rigs
        upstream:
          deny:
            - pkg: tailscale.com/k8s-operator
              desc: we share no code with Tailscale's operator
    revive:
      rules:
        - name: comment-spacings
        - name: import-shadowing
    staticcheck:
      dot-import-whitelist:
        - github.com/onsi/ginkgo/v2
        - github.com/onsi/gomega
  exclusions:
    generated: lax
    presets: [std-error-handling]
formatters:
  enable:
    - gofmt
    - goimports
