# A config as a user of upstream Airlock would have it. The lines that end in "refused" must go.
providers:
  exec: builtin
  http: builtin
  airlock: {type: builtin}
  github:
    type: stdio
    command: npx
    args: ["-y", "@modelcontextprotocol/server-github"]
    env:
      GITHUB_PERSONAL_ACCESS_TOKEN: ${GITHUB_TOKEN}
    credential_probe: {tool: get_me} # refused
  calendar:
    type: http
    url: https://calendar.example.com/mcp
    oauth: true
    instructions: Times are in UTC.
  wiki:
    type: sse
    url: https://wiki.example.com/sse
    headers: {Authorization: "Bearer ${GITHUB_TOKEN}"}
    enabled: false

value_sets:
  repos: [acme/shop, acme/docs]
  family: {values: [home, school], expose_values: false}
arg_dimensions:
  repo:
    bindings: {github/create_issue: repo}

default_profile: base
profiles:
  base:
    allow: [airlock/*, github/get*, github/list*, http/get]
    deny: [github/delete*]
    tool_overrides:
      github/create_issue: {description_append: Search for a duplicate first.}

agents:
  helena:
    token: ${HELENA_TOKEN}
    expose_tools_api: true
    approval_mode: hybrid
    allow: [exec/run, family_event]
    ask: [github/create_issue, http/post]
    arg_scope: {repo: repos}
    remember_allow: [{tool: github/merge}] # refused
    exec:
      allow: ["git status", "git diff*", "npm test*"]
      ask: ["git push*"]
      deny: ["sudo*", "rm -rf*"]
      env: {PATH: "/usr/local/bin:/usr/bin:/bin", CI: 1}
      default_timeout_ms: 60000
    http:
      domain_allowlist: [api.github.com, "*.sentry.io"]
      max_response_bytes: 500000
    limits:
      max_concurrent_calls_per_agent: 2
      max_sessions_per_agent: 4 # refused
    tool_overrides:
      family_event:
        alias_of: calendar/create_event
        description: Add an event to a family calendar.
        args:
          calendar: {in: family}
        sandbox_presets: [offline] # refused
    middleware: [{name: rate-limiter, max_requests: 60}] # refused
    sandbox: {enabled: true} # refused

approvals:
  provider:
    - {type: dashboard, port: 4112}
    - {type: webhook, url: "https://hooks.example.com/airlock"}
  timeout_ms: 600000
  batch_window_ms: 250
  previews: {} # refused
  grants: {default_duration_ms: 900000} # refused

security:
  blocked_hosts: [localhost, 127.0.0.1, "::1", "*.local", "10.*", "192.168.*", "172.16.0.0/12"]
  allowed_local: ["localhost:8080"]
  limits: {call_execution_timeout_ms: 120000}

server:
  port: 4111
  api_secret: ${AIRLOCK_SECRET}
  expose_tools_api: per-agent
  expose_hook_api: true # refused

audit:
  db_path: ./audit.db # refused
  redact_fields: [password, token]

clis: {git: {commands: {}}} # refused
apis: {pets: {spec: ./pets.json}} # refused
lint: {disable: []} # refused
