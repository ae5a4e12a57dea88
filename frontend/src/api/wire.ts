// Generated from mobileapi/wire.go by `npm run build`. Do not edit.

export interface Approval {
  id: string;
  code: string;
  agentId: string;
  tool: string;
  args?: unknown;
  argsText?: string;
  createdAt: string;
  timeoutMs?: number;
  expiresAt?: string;
  reason?: string;
  context?: Context;
  kind: string;
  provider?: string;
  escalated?: boolean;
  session?: string;
  dir?: string;
  project?: string;
  rule: string;
  why: string;
  causes: Cause[];
  offer: Scope[];
  grantOptions?: GrantOption[];
  question?: Question;
  brief?: Brief;
  status?: string;
  resolvedAt?: string;
  decidedBy?: string;
  decidedVia?: string;
  answer?: string;
  editedArgsText?: string;
  outcome?: string;
  error?: string;
  cut?: boolean;
}

export interface Question {
  text: string;
  context?: string;
  choices: string[];
}

export interface Context {
  reason?: string;
}

export interface Cause {
  rule: string;
  reason: string;
  arg?: string;
  part?: string;
  granted?: boolean;
}

export interface Scope {
  kind: string;
  value: string;
  tool?: string;
  profile?: string;
  label: string;
}

export interface Brief {
  lines: string[];
  whole: boolean;
  masked?: boolean;
}

export interface Approvals {
  approvals: Approval[];
  next?: string;
}

export interface Decision {
  decision: string;
  reason?: string;
  args?: unknown;
  allow?: Allowance;
  surface?: string;
  remember?: string;
  duration_ms?: number;
  grant?: ToolGrant;
  answer?: string;
}

export interface GrantOption {
  scope: string;
  label: string;
}

export interface ToolGrant {
  scope: string;
  duration_ms?: number;
  max_uses?: number;
  session_only?: boolean;
  tier?: string;
  profile?: string;
  same_provider?: boolean;
}

export interface NewGrant {
  agent: string;
  scope: ToolScope;
  duration_ms?: number;
  max_uses?: number;
}

export interface ToolScope {
  kind: string;
  tool: string;
}

export interface Allowance {
  session?: boolean;
  durationMs?: number;
  always?: boolean;
  anyProject?: boolean;
}

export interface Decisions {
  ids: string[];
  decision: string;
  reason?: string;
  include_flagged?: boolean;
  surface?: string;
}

export interface Result {
  ok: boolean;
  approved?: string[];
  denied?: string[];
  skipped?: string[];
  grants?: Grant[];
  grant?: Grant;
}

export interface Error {
  error: string;
  code?: string;
}

export interface Grant {
  id: string;
  agentId: string;
  scope: Scope;
  label: string;
  source: string;
  rule: string;
  project?: string;
  anyProject?: boolean;
  sessionId?: string;
  createdAt: string;
  expiresAt?: string;
  createdBy: string;
  approvalId: string;
  usesRemaining?: number;
}

export interface Grants {
  grants: Grant[];
}

export interface Message {
  type: string;
  request?: Approval;
  badgeCount?: number;
  id?: string;
  code?: string;
  action?: string;
  result?: string;
  decidedBy?: string;
  decidedVia?: string;
  event?: Activity;
  now?: string;
  pause?: Pause;
  topic?: string;
}

export interface Pause {
  by: string;
  since: string;
}

export interface Activity {
  id: string;
  kind: string;
  agentId: string;
  title: string;
  body: string;
  severity: string;
  createdAt: string;
}

export interface Activities {
  events: Activity[];
}

export interface Health {
  status: string;
  version: string;
  uptime: number;
  pendingApprovals: number;
  dataPlane: DataPlane;
  mcpHealth: Record<string, string>;
  upstreams: Part[];
  channels: Part[];
  agents: string[];
  configPath: string;
  configError?: string;
  auditError?: string;
  pause?: Pause;
}

export interface DataPlane {
  status: string;
  host: string;
  port: number;
}

export interface Part {
  name: string;
  state: string;
  detail: string;
}

export interface Device {
  id: string;
  name: string;
  platform: string;
  createdAt: string;
  updatedAt: string;
  current?: boolean;
  paired?: boolean;
  push?: boolean;
}

export interface Devices {
  devices: Device[];
}

export interface Link {
  code: string;
  url?: string;
  qr?: string;
  expiresAt: string;
}

export interface SignIn {
  code: string;
  name: string;
}

export interface Session {
  id: string;
  name: string;
  platform: string;
  token: string;
}

export interface Registration {
  name?: string;
  platform: string;
  pushToken: string;
}

export interface PushAddress {
  pushToken?: string;
  subscription?: Subscription;
}

export interface Subscription {
  endpoint: string;
  expirationTime?: number;
  keys: SubscriptionKeys;
}

export interface SubscriptionKeys {
  p256dh: string;
  auth: string;
}

export interface Phone {
  url?: string;
  problem?: string;
  tailnet?: Tailnet;
  pushKey?: string;
  manages: boolean;
}

export interface Tailnet {
  state: string;
  detail: string;
  signInUrl?: string;
  url?: string;
  agentUrl?: string;
  allowedUsers: string[];
}

export interface Deliveries {
  deliveries: Part[];
}

export interface Command {
  type: string;
  ref?: string;
  id: string;
  body: Decision;
}

export interface Reply {
  type: string;
  ref?: string;
  id: string;
  status: number;
  body?: Result;
  failure?: Error;
}

export interface Preview {
  status: string;
}

export interface Version {
  version: string;
}

export interface AuditRow {
  id: number;
  ts: string;
  agent_id: string;
  tool: string;
  args: string;
  result: string;
  error: string;
  request_id: string;
  rule?: string;
  by?: string;
}

export interface Stats {
  buckets: Bucket[];
  frequent: Prompt[];
}

export interface Bucket {
  start: string;
  calls: number;
  prompts: number;
}

export interface Prompt {
  approvalId: string;
  agentId: string;
  project?: string;
  offer: Scope[];
  count: number;
}

export interface Setup {
  clients: CodingAgent[];
}

export interface CodingAgent {
  id: string;
  name: string;
  installed: boolean;
  connected: boolean;
  problem?: string;
}

export interface Connection {
  path: string;
  diff: string;
  note?: string;
}
