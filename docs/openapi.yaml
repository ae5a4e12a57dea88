openapi: 3.0.3
info:
  title: Airlock approver API
  version: "1"
  description: What approvers' apps call. api.md explains the credentials, the stream and the errors.
security:
  - token: []
paths:
  /health:
    get:
      summary: The gate and its parts
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /metrics:
    get:
      summary: "Prometheus metrics, as metrics.md lists them"
      responses:
        "200": {description: Done, content: {text/plain: {}}}
        default: {$ref: "#/components/responses/Failure"}
  /mobile/approvals:
    get:
      summary: "The pending requests, oldest first"
      parameters:
        - $ref: "#/components/parameters/args"
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Approvals"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /mobile/approvals/stream:
    get:
      summary: "Server-sent events, each a Message"
      parameters:
        - $ref: "#/components/parameters/args"
        - $ref: "#/components/parameters/extended"
      responses:
        "200": {description: The stream, content: {text/event-stream: {}}}
        default: {$ref: "#/components/responses/Failure"}
  /mobile/approvals/socket:
    get:
      summary: "A WebSocket. The gate sends Message and Reply, and takes Command"
      parameters:
        - $ref: "#/components/parameters/args"
        - $ref: "#/components/parameters/extended"
      responses:
        "101": {description: Switched}
        default: {$ref: "#/components/responses/Failure"}
  /mobile/approvals/{id}/decision:
    post:
      summary: Decide one request
      parameters:
        - $ref: "#/components/parameters/id"
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Decision"}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /mobile/approvals/{id}/preview:
    post:
      summary: "Always unavailable, since a request carries its whole call"
      parameters:
        - $ref: "#/components/parameters/id"
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Preview"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /mobile/approvals/{id}/grant:
    post:
      summary: Grant what an approved request offered
      parameters:
        - $ref: "#/components/parameters/id"
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Allowance"}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /mobile/approvals/decisions:
    post:
      summary: Decide the requests in ids
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Decisions"}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /mobile/batches/{batch}/decision:
    post:
      summary: Decide the requests of one push. Leave ids out
      parameters:
        - $ref: "#/components/parameters/batch"
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Decisions"}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /mobile/approvals/history:
    get:
      summary: "Ended requests, newest first"
      parameters:
        - $ref: "#/components/parameters/args"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/q"
        - $ref: "#/components/parameters/agent"
        - $ref: "#/components/parameters/status"
        - $ref: "#/components/parameters/automatic"
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Approvals"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /mobile/approvals/export:
    get:
      summary: All of the history
      parameters:
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/q"
        - $ref: "#/components/parameters/agent"
        - $ref: "#/components/parameters/status"
        - $ref: "#/components/parameters/automatic"
      responses:
        "200": {description: A file in the format asked for}
        default: {$ref: "#/components/responses/Failure"}
  /mobile/stats:
    get:
      summary: Calls and prompts over time
      parameters:
        - $ref: "#/components/parameters/hours"
        - $ref: "#/components/parameters/buckets"
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Stats"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /mobile/grants:
    get:
      summary: The grants in force
      parameters:
        - $ref: "#/components/parameters/agent"
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Grants"}}}}
        default: {$ref: "#/components/responses/Failure"}
    post:
      summary: Grant one tool to an agent. Not for phones
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewGrant"}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /mobile/grants/{id}:
    delete:
      summary: Revoke a grant
      parameters:
        - $ref: "#/components/parameters/id"
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /mobile/pause:
    post:
      summary: Deny every request and call
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      summary: End the pause
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /mobile/activity:
    get:
      summary: "Announcements, newest first"
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Activities"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /mobile/links:
    post:
      summary: A one-time sign-in link. Not for phones
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Link"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /mobile/pairings:
    post:
      summary: A one-time pairing link and its QR code. Not for phones
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Link"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /mobile/session:
    post:
      summary: Exchange a link's code for a device token
      security: []
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/SignIn"}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /mobile/devices/register:
    post:
      summary: "Add an iPhone. The bearer is a pairing code, or a token other than a phone's"
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Registration"}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /mobile/devices:
    get:
      summary: The approvers. A phone sees only itself
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Devices"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /mobile/devices/{id}:
    delete:
      summary: Revoke an approver. Not for phones
      parameters:
        - $ref: "#/components/parameters/id"
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /mobile/device:
    put:
      summary: Set where the caller's pushes go
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/PushAddress"}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      summary: Sign the caller out
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /mobile/device/push:
    delete:
      summary: Stop the caller's pushes
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /mobile/phone:
    get:
      summary: Where phones reach the gate
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Phone"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /mobile/push/test:
    post:
      summary: Send a test push to all devices or to one. A phone reaches only itself
      parameters:
        - $ref: "#/components/parameters/device"
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Deliveries"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /mobile/setup:
    get:
      summary: The coding agents on the gate's machine
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Setup"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /mobile/setup/clients/{id}:
    post:
      summary: Connect one of them. Not for phones
      parameters:
        - $ref: "#/components/parameters/id"
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Connection"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /mobile/setup/test:
    post:
      summary: Hold a test request
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /audit:
    get:
      summary: "Records about calls, newest first. Not for phones"
      parameters:
        - $ref: "#/components/parameters/agent"
        - $ref: "#/components/parameters/tool"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/limit"
      responses:
        "200": {description: Done, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/AuditRow"}}}}}
        default: {$ref: "#/components/responses/Failure"}
  /version:
    get:
      summary: The gate's version
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Version"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /events:
    get:
      summary: As /mobile/approvals/stream
      parameters:
        - $ref: "#/components/parameters/args"
        - $ref: "#/components/parameters/extended"
      responses:
        "200": {description: The stream, content: {text/event-stream: {}}}
        default: {$ref: "#/components/responses/Failure"}
  /activity:
    get:
      summary: As /mobile/activity
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Activities"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /approve:
    post:
      summary: Approve by code
      parameters:
        - $ref: "#/components/parameters/code"
        - $ref: "#/components/parameters/remember"
        - $ref: "#/components/parameters/duration_ms"
        - $ref: "#/components/parameters/grant_scope"
        - $ref: "#/components/parameters/max_uses"
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /deny:
    post:
      summary: Deny by code
      parameters:
        - $ref: "#/components/parameters/code"
        - $ref: "#/components/parameters/reason"
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /approval-preview/{id}:
    post:
      summary: "As /mobile/approvals/{id}/preview"
      parameters:
        - $ref: "#/components/parameters/id"
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Preview"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /hitl/pending:
    get:
      summary: "The pending requests, as a bare array"
      parameters:
        - $ref: "#/components/parameters/args"
      responses:
        "200": {description: Done, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Approval"}}}}}
        default: {$ref: "#/components/responses/Failure"}
  /hitl/approve/{id}:
    post:
      summary: Approve. The optional body is a Decision that may leave decision out
      parameters:
        - $ref: "#/components/parameters/id"
      requestBody: {content: {application/json: {schema: {type: object}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /hitl/deny/{id}:
    post:
      summary: "Deny, with the same optional body"
      parameters:
        - $ref: "#/components/parameters/id"
      requestBody: {content: {application/json: {schema: {type: object}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /hitl/approvals/decisions:
    post:
      summary: As /mobile/approvals/decisions
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Decisions"}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /hitl/batches/{batch}/decision:
    post:
      summary: "As /mobile/batches/{batch}/decision"
      parameters:
        - $ref: "#/components/parameters/batch"
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Decisions"}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /hitl/grants:
    get:
      summary: As /mobile/grants
      parameters:
        - $ref: "#/components/parameters/agent"
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Grants"}}}}
        default: {$ref: "#/components/responses/Failure"}
    post:
      summary: As /mobile/grants
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewGrant"}}}}
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /hitl/grants/{id}:
    delete:
      summary: "As /mobile/grants/{id}"
      parameters:
        - $ref: "#/components/parameters/id"
      responses:
        "200": {description: Done, content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}}
        default: {$ref: "#/components/responses/Failure"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  responses:
    Failure: {description: Nothing was done, content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}}
  parameters:
    id: {name: id, in: path, required: true, schema: {type: string}}
    batch: {name: batch, in: path, required: true, schema: {type: string}}
    args: {name: args, in: query, schema: {type: string, enum: [text]}}
    extended: {name: extended, in: query, schema: {type: integer, enum: [1]}}
    automatic: {name: automatic, in: query, schema: {type: integer, enum: [1]}}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1}}
    hours: {name: hours, in: query, schema: {type: integer, minimum: 1}}
    buckets: {name: buckets, in: query, schema: {type: integer, minimum: 1}}
    format: {name: format, in: query, schema: {type: string, enum: [jsonl, csv]}}
    since: {name: since, in: query, schema: {type: string, format: date-time}}
    duration_ms: {name: duration_ms, in: query, schema: {type: number}}
    max_uses: {name: max_uses, in: query, schema: {type: integer}}
    remember: {name: remember, in: query, schema: {type: string, enum: [temporary, always]}}
    grant_scope: {name: grant_scope, in: query, schema: {type: string, enum: [tool]}}
    cursor: {name: cursor, in: query, schema: {type: string}}
    q: {name: q, in: query, schema: {type: string}}
    agent: {name: agent, in: query, schema: {type: string}}
    status: {name: status, in: query, schema: {type: string}}
    device: {name: device, in: query, schema: {type: string}}
    tool: {name: tool, in: query, schema: {type: string}}
    code: {name: code, in: query, required: true, schema: {type: string}}
    reason: {name: reason, in: query, schema: {type: string}}
  schemas:
    Time: {type: string, pattern: '^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$'}
    Approval:
      type: object
      additionalProperties: false
      required: [id, code, agentId, tool, createdAt, kind, rule, why, causes, offer]
      properties:
        id: {type: string}
        code: {type: string}
        agentId: {type: string}
        tool: {type: string}
        args: {type: object}
        argsText: {type: string}
        createdAt: {$ref: "#/components/schemas/Time"}
        timeoutMs: {type: integer}
        expiresAt: {$ref: "#/components/schemas/Time"}
        reason: {type: string}
        context: {$ref: "#/components/schemas/Context"}
        kind: {type: string, enum: [call, question]}
        provider: {type: string}
        escalated: {type: boolean}
        session: {type: string}
        dir: {type: string}
        project: {type: string}
        rule: {type: string}
        why: {type: string}
        causes: {type: array, items: {$ref: "#/components/schemas/Cause"}}
        offer: {type: array, items: {$ref: "#/components/schemas/Scope"}}
        grantOptions: {type: array, items: {$ref: "#/components/schemas/GrantOption"}}
        question: {$ref: "#/components/schemas/Question"}
        brief: {$ref: "#/components/schemas/Brief"}
        status: {type: string, enum: [approved, denied, timeout, cancelled, allowed, blocked]}
        resolvedAt: {$ref: "#/components/schemas/Time"}
        decidedBy: {type: string}
        decidedVia: {type: string}
        answer: {type: string}
        editedArgsText: {type: string}
        outcome: {type: string}
        error: {type: string}
        cut: {type: boolean}
    Question:
      type: object
      additionalProperties: false
      required: [text, choices]
      properties:
        text: {type: string}
        context: {type: string}
        choices: {type: array, items: {type: string}}
    Context:
      type: object
      additionalProperties: false
      properties:
        reason: {type: string}
    Cause:
      type: object
      additionalProperties: false
      required: [rule, reason]
      properties:
        rule: {type: string}
        reason: {type: string}
        arg: {type: string}
        part: {type: string}
        granted: {type: boolean}
    Scope:
      type: object
      additionalProperties: false
      required: [kind, value, label]
      properties:
        kind: {type: string, enum: [tool, command, read, write, profile]}
        value: {type: string}
        profile: {type: string}
        tool: {type: string}
        label: {type: string}
    Brief:
      type: object
      additionalProperties: false
      required: [lines, whole]
      properties:
        lines: {type: array, items: {type: string}}
        whole: {type: boolean}
        masked: {type: boolean}
    Approvals:
      type: object
      additionalProperties: false
      required: [approvals]
      properties:
        approvals: {type: array, items: {$ref: "#/components/schemas/Approval"}}
        next: {type: string}
    Decision:
      type: object
      additionalProperties: false
      required: [decision]
      properties:
        decision: {type: string, enum: [approved, denied]}
        reason: {type: string}
        args: {type: object}
        allow: {$ref: "#/components/schemas/Allowance"}
        surface: {type: string}
        remember: {type: string, enum: [temporary, always]}
        duration_ms: {type: number}
        durationMs: {type: number}
        grant: {$ref: "#/components/schemas/ToolGrant"}
        answer: {type: string, maxLength: 2000}
    GrantOption:
      type: object
      additionalProperties: false
      required: [scope, label]
      properties:
        scope: {type: string}
        label: {type: string}
    ToolGrant:
      type: object
      additionalProperties: false
      required: [scope]
      properties:
        scope: {type: string, enum: [tool]}
        duration_ms: {type: number}
        durationMs: {type: number}
        max_uses: {type: integer}
        maxUses: {type: integer}
        session_only: {type: boolean}
        sessionOnly: {type: boolean}
        tier: {type: string}
        profile: {type: string}
        same_provider: {type: boolean}
        sameProvider: {type: boolean}
    NewGrant:
      type: object
      additionalProperties: false
      required: [agent, scope]
      properties:
        agent: {type: string}
        scope: {$ref: "#/components/schemas/ToolScope"}
        duration_ms: {type: number}
        durationMs: {type: number}
        max_uses: {type: integer}
        maxUses: {type: integer}
    ToolScope:
      type: object
      additionalProperties: false
      required: [kind, tool]
      properties:
        kind: {type: string, enum: [tool]}
        tool: {type: string}
    Allowance:
      type: object
      additionalProperties: false
      properties:
        session: {type: boolean}
        durationMs: {type: integer}
        always: {type: boolean}
        anyProject: {type: boolean}
    Decisions:
      type: object
      additionalProperties: false
      required: [decision]
      properties:
        ids: {type: array, items: {type: string}}
        decision: {type: string, enum: [approved, denied]}
        reason: {type: string}
        include_flagged: {type: boolean}
        includeFlagged: {type: boolean}
        surface: {type: string}
    Result:
      type: object
      additionalProperties: false
      required: [ok]
      properties:
        ok: {type: boolean}
        approved: {type: array, items: {type: string}}
        denied: {type: array, items: {type: string}}
        skipped: {type: array, items: {type: string}}
        grants: {type: array, items: {$ref: "#/components/schemas/Grant"}}
        grant: {$ref: "#/components/schemas/Grant"}
    Error:
      type: object
      additionalProperties: false
      required: [error]
      properties:
        error: {type: string}
        code: {type: string, enum: [unauthorized, forbidden, invalid, blocked, not_found, approval_resolved, rate_limited, unavailable]}
    Grant:
      type: object
      additionalProperties: false
      required: [id, agentId, scope, label, source, rule, createdAt, createdBy, approvalId]
      properties:
        id: {type: string}
        agentId: {type: string}
        scope: {$ref: "#/components/schemas/Scope"}
        label: {type: string}
        source: {type: string, enum: [approval, operator]}
        rule: {type: string}
        project: {type: string}
        anyProject: {type: boolean}
        sessionId: {type: string}
        createdAt: {$ref: "#/components/schemas/Time"}
        expiresAt: {$ref: "#/components/schemas/Time"}
        createdBy: {type: string}
        approvalId: {type: string}
        usesRemaining: {type: integer}
    Grants:
      type: object
      additionalProperties: false
      required: [grants]
      properties:
        grants: {type: array, items: {$ref: "#/components/schemas/Grant"}}
    Message:
      type: object
      additionalProperties: false
      required: [type]
      properties:
        type: {type: string, enum: [new, resolved, activity, ready, pause, changed]}
        request: {$ref: "#/components/schemas/Approval"}
        badgeCount: {type: integer}
        id: {type: string}
        code: {type: string}
        action: {type: string, enum: [approved, denied, timeout, cancelled]}
        result: {type: string}
        decidedBy: {type: string}
        decidedVia: {type: string}
        event: {$ref: "#/components/schemas/Activity"}
        now: {$ref: "#/components/schemas/Time"}
        pause: {$ref: "#/components/schemas/Pause"}
        topic: {type: string}
    Pause:
      type: object
      additionalProperties: false
      required: [by, since]
      properties:
        by: {type: string}
        since: {$ref: "#/components/schemas/Time"}
    Activity:
      type: object
      additionalProperties: false
      required: [id, kind, agentId, title, body, severity, createdAt]
      properties:
        id: {type: string}
        kind: {type: string, enum: [notification, log]}
        agentId: {type: string}
        title: {type: string}
        body: {type: string}
        severity: {type: string, enum: [info, success, warning, error]}
        createdAt: {$ref: "#/components/schemas/Time"}
    Activities:
      type: object
      additionalProperties: false
      required: [events]
      properties:
        events: {type: array, items: {$ref: "#/components/schemas/Activity"}}
    Health:
      type: object
      additionalProperties: false
      required: [status, version, uptime, pendingApprovals, dataPlane, mcpHealth, upstreams, channels, agents, configPath]
      properties:
        status: {type: string, enum: [ok, degraded]}
        version: {type: string}
        uptime: {type: integer}
        pendingApprovals: {type: integer}
        dataPlane: {$ref: "#/components/schemas/DataPlane"}
        mcpHealth: {type: object, additionalProperties: {type: string}}
        upstreams: {type: array, items: {$ref: "#/components/schemas/Part"}}
        channels: {type: array, items: {$ref: "#/components/schemas/Part"}}
        agents: {type: array, items: {type: string}}
        configPath: {type: string}
        configError: {type: string}
        auditError: {type: string}
        pause: {$ref: "#/components/schemas/Pause"}
    DataPlane:
      type: object
      additionalProperties: false
      required: [status, host, port]
      properties:
        status: {type: string}
        host: {type: string}
        port: {type: integer}
    Part:
      type: object
      additionalProperties: false
      required: [name, state, detail]
      properties:
        name: {type: string}
        state: {type: string}
        detail: {type: string}
    Device:
      type: object
      additionalProperties: false
      required: [id, name, platform, createdAt, updatedAt]
      properties:
        id: {type: string}
        name: {type: string}
        platform: {type: string}
        createdAt: {$ref: "#/components/schemas/Time"}
        updatedAt: {$ref: "#/components/schemas/Time"}
        current: {type: boolean}
        paired: {type: boolean}
        push: {type: boolean}
    Devices:
      type: object
      additionalProperties: false
      required: [devices]
      properties:
        devices: {type: array, items: {$ref: "#/components/schemas/Device"}}
    Link:
      type: object
      additionalProperties: false
      required: [code, expiresAt]
      properties:
        code: {type: string}
        url: {type: string}
        qr: {type: string}
        expiresAt: {$ref: "#/components/schemas/Time"}
    SignIn:
      type: object
      additionalProperties: false
      required: [code, name]
      properties:
        code: {type: string}
        name: {type: string}
    Session:
      type: object
      additionalProperties: false
      required: [id, name, platform, token]
      properties:
        id: {type: string}
        name: {type: string}
        platform: {type: string}
        token: {type: string}
    Registration:
      type: object
      additionalProperties: false
      required: [platform, pushToken]
      properties:
        name: {type: string}
        platform: {type: string, enum: [ios]}
        pushToken: {type: string}
    PushAddress:
      type: object
      additionalProperties: false
      properties:
        pushToken: {type: string}
        subscription: {$ref: "#/components/schemas/Subscription"}
    Subscription:
      type: object
      additionalProperties: false
      required: [endpoint, keys]
      properties:
        endpoint: {type: string}
        expirationTime: {type: number}
        keys: {$ref: "#/components/schemas/SubscriptionKeys"}
    SubscriptionKeys:
      type: object
      additionalProperties: false
      required: [p256dh, auth]
      properties:
        p256dh: {type: string}
        auth: {type: string}
    Phone:
      type: object
      additionalProperties: false
      required: [manages]
      properties:
        url: {type: string}
        problem: {type: string}
        tailnet: {$ref: "#/components/schemas/Tailnet"}
        pushKey: {type: string}
        manages: {type: boolean}
    Tailnet:
      type: object
      additionalProperties: false
      required: [state, detail, allowedUsers]
      properties:
        state: {type: string, enum: [ok, starting, down]}
        detail: {type: string}
        signInUrl: {type: string}
        url: {type: string}
        agentUrl: {type: string}
        allowedUsers: {type: array, items: {type: string}}
    Deliveries:
      type: object
      additionalProperties: false
      required: [deliveries]
      properties:
        deliveries: {type: array, items: {$ref: "#/components/schemas/Part"}}
    Command:
      type: object
      additionalProperties: false
      required: [type, id, body]
      properties:
        type: {type: string, enum: [decision]}
        ref: {type: string}
        id: {type: string}
        body: {$ref: "#/components/schemas/Decision"}
    Reply:
      type: object
      additionalProperties: false
      required: [type, id, status]
      properties:
        type: {type: string, enum: [reply]}
        ref: {type: string}
        id: {type: string}
        status: {type: integer}
        body: {$ref: "#/components/schemas/Result"}
        failure: {$ref: "#/components/schemas/Error"}
    Preview:
      type: object
      additionalProperties: false
      required: [status]
      properties:
        status: {type: string, enum: [unavailable]}
    Version:
      type: object
      additionalProperties: false
      required: [version]
      properties:
        version: {type: string}
    AuditRow:
      type: object
      additionalProperties: false
      required: [id, ts, agent_id, tool, args, result, error, request_id]
      properties:
        id: {type: integer}
        ts: {$ref: "#/components/schemas/Time"}
        agent_id: {type: string}
        tool: {type: string}
        args: {type: string}
        result: {type: string}
        error: {type: string, nullable: true}
        request_id: {type: string}
        rule: {type: string}
        by: {type: string}
    Stats:
      type: object
      additionalProperties: false
      required: [buckets, frequent]
      properties:
        buckets: {type: array, items: {$ref: "#/components/schemas/Bucket"}}
        frequent: {type: array, items: {$ref: "#/components/schemas/Prompt"}}
    Bucket:
      type: object
      additionalProperties: false
      required: [start, calls, prompts]
      properties:
        start: {$ref: "#/components/schemas/Time"}
        calls: {type: integer}
        prompts: {type: integer}
    Prompt:
      type: object
      additionalProperties: false
      required: [approvalId, agentId, offer, count]
      properties:
        approvalId: {type: string}
        agentId: {type: string}
        project: {type: string}
        offer: {type: array, items: {$ref: "#/components/schemas/Scope"}}
        count: {type: integer}
    Setup:
      type: object
      additionalProperties: false
      required: [clients]
      properties:
        clients: {type: array, items: {$ref: "#/components/schemas/CodingAgent"}}
    CodingAgent:
      type: object
      additionalProperties: false
      required: [id, name, installed, connected]
      properties:
        id: {type: string}
        name: {type: string}
        installed: {type: boolean}
        connected: {type: boolean}
        problem: {type: string}
    Connection:
      type: object
      additionalProperties: false
      required: [path, diff]
      properties:
        path: {type: string}
        diff: {type: string}
        note: {type: string}
