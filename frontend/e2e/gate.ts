// A real gate in a scratch folder, with the real filesystem server behind it.
import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { type IncomingMessage, request } from "node:http";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Approval, Approvals } from "../src/api/wire";

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));

export const airlock = here("../../build/bin/airlock");
export const airlockDesktop = here("../../build/bin/airlock-desktop");
const filesystemServer = here("../node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");

/** Waits for a truthy answer. */
export async function until<T>(what: string, check: () => T | Promise<T>): Promise<NonNullable<T>> {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(25)) {
    const answer = await check();
    if (answer) return answer;
  }
  throw new Error(`gave up waiting for ${what}`);
}

export interface Options {
  timeoutMs?: number;
  /** Whether to put the filesystem server behind the gate, as "files". */
  files?: boolean;
  /** The config's agents block. By default "tester" may read files, and is asked about the rest. */
  agents?: object;
  /** The origin at which phones are told to reach the dashboard. */
  proxy?: string;
}

interface Running {
  pid: number;
  agentUrl: string;
  dashboardUrl: string;
  managementUrl: string;
}

interface HookCall {
  /** A name in the gate's vocabulary, such as exec/run. */
  tool: string;
  /** The arguments, or their exact JSON text. */
  input: object | string;
  agent?: string;
  session_id?: string;
  cwd?: string;
  reason?: string;
}

export class Gate {
  /** Stands in for the user's home folder. */
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), "airlock-")));
  readonly home = join(this.root, "home");
  /** The agents' project, which the filesystem server shares. */
  readonly project = join(this.root, "shop");
  readonly configPath = join(this.home, "airlock.yaml");
  readonly env = { PATH: process.env.PATH, HOME: this.root, AIRLOCK_HOME: this.home };
  log = "";

  private process?: ChildProcess;
  private ports = { agent: 0, dashboard: 0, management: 0 };
  private readonly tokens = new Map<string, Promise<string>>();
  private readonly clients: Client[] = [];

  /** Writes the config. Then either `serve`, or start the desktop app on `home` and await `started`. */
  constructor(private options: Options = {}) {
    mkdirSync(this.home, { mode: 0o700 });
    mkdirSync(this.project);
    this.configure({});
  }

  /** Saves the config with some options changed. JSON is YAML too. */
  configure(change: Options) {
    this.options = { ...this.options, ...change };
    const { timeoutMs = 300_000, files = true, agents, proxy } = this.options;
    const config = {
      server: {
        port: this.ports.agent,
        allowed_origins: proxy ? [proxy] : [],
        management_api: { port: this.ports.management },
      },
      approvals: { timeout_ms: timeoutMs, provider: { type: "dashboard", port: this.ports.dashboard } },
      providers: files
        ? { files: { type: "stdio", command: process.execPath, args: [filesystemServer, this.project] } }
        : { airlock: "builtin" },
      agents: agents ?? { tester: { default: "ask", allow: ["files/read_text_file", "file/read"] } },
    };
    writeFileSync(this.configPath, JSON.stringify(config, null, 2));
  }

  /** Runs `airlock serve`. After `stop`, it comes back on the same ports. */
  async serve() {
    this.configure({});
    const child = spawn(airlock, ["serve"], { env: this.env, stdio: ["ignore", "ignore", "pipe"] });
    this.process = child;
    child.stderr.on("data", (text) => {
      this.log += text;
    });
    await once(child, "spawn");
    await this.started(child);
    return this;
  }

  /** Waits until a process is this home's gate. */
  async started(child: ChildProcess) {
    await until("the gate to start", () => {
      if (child.exitCode !== null) throw new Error(`the gate exited:\n${this.log}`);
      return existsSync(join(this.home, "gate.json")) && this.running.pid === child.pid && this.running.agentUrl;
    });
    // The sockets open just after gate.json is written.
    await until("the gate's socket", async () => {
      const socket = connect(join(this.home, "agent.sock"));
      const opened = await once(socket, "connect").catch(() => undefined);
      socket.destroy();
      return opened;
    });
  }

  get running(): Running {
    return JSON.parse(readFileSync(join(this.home, "gate.json"), "utf8"));
  }

  async stop(signal: NodeJS.Signals = "SIGTERM") {
    const child = this.process;
    if (!child || child.exitCode !== null || child.signalCode !== null) return;
    const { agentUrl, dashboardUrl, managementUrl } = this.running;
    const portOf = (url: string) => Number(new URL(url).port);
    this.ports = { agent: portOf(agentUrl), dashboard: portOf(dashboardUrl), management: portOf(managementUrl) };
    child.kill(signal);
    await once(child, "exit");
  }

  async close() {
    await Promise.all(this.clients.map((client) => client.close()));
    await this.stop();
    rmSync(this.root, { recursive: true, force: true });
  }

  /** Runs an `airlock` command on this home, and returns what it printed. */
  async run(...args: string[]) {
    return (await promisify(execFile)(airlock, args, { env: this.env })).stdout.trim();
  }

  /** A token for an agent, or without one for an admin. */
  token(agent = "") {
    const token = this.tokens.get(agent) ?? this.run("token", "create", ...(agent ? ["--agent", agent] : ["--admin"]));
    this.tokens.set(agent, token);
    return token;
  }

  /** Calls the approver API as an admin. */
  async api<T>(method: string, path: string, body?: object): Promise<T> {
    const headers = { Authorization: `Bearer ${await this.token()}` };
    const response = await fetch(this.running.managementUrl + path, { method, headers, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${await response.text()}`);
    return response.json();
  }

  async pending() {
    return (await this.api<Approvals>("GET", "/mobile/approvals?args=text")).approvals;
  }

  decide({ id }: Approval, decision: "approved" | "denied", more: object = {}) {
    return this.api("POST", `/mobile/approvals/${id}/decision`, { decision, ...more });
  }

  /** Connects the official MCP client. The function that it returns calls a tool of the filesystem server. */
  async mcp(agent = "tester") {
    const client = new Client({ name: "e2e", version: "1" });
    const headers = { Authorization: `Bearer ${await this.token(agent)}` };
    const url = new URL(`${this.running.agentUrl}/agents/${agent}/mcp`);
    await client.connect(new StreamableHTTPClientTransport(url, { requestInit: { headers } }));
    this.clients.push(client);
    return async (tool: string, args: Record<string, unknown>) => {
      const { name } = await until(tool, async () =>
        (await client.listTools()).tools.find((t) => t.name.endsWith(tool)),
      );
      const { content, isError } = await client.callTool({ name, arguments: args }, undefined, { timeout: 300_000 });
      return { isError: isError === true, text: (content as { text: string }[]).map(({ text }) => text).join("\n") };
    };
  }

  /** Asks as a coding agent's hook does, on the home's socket. It resolves once the call is held or ruled on. */
  async hook({ input, agent = "tester", ...call }: HookCall) {
    const fields = { client: "e2e", agent, project: this.project, cwd: this.project, can_edit: true, ...call };
    const caller = request({ socketPath: join(this.home, "agent.sock"), method: "POST", path: "/hook", agent: false });
    caller.setHeader("Content-Type", "application/json");
    caller.end(
      `${JSON.stringify(fields).slice(0, -1)},"input":${typeof input === "string" ? input : JSON.stringify(input)}}`,
    );
    const response: IncomingMessage = (await once(caller, "response"))[0];
    const text = readText(response);
    if (response.statusCode !== 200) throw new Error(`the hook got ${response.statusCode}: ${await text}`);
    // A test may end with calls still held.
    caller.on("error", () => {});
    text.catch(() => {});
    return {
      /** The answer's exact text, once there is one. */
      text,
      answer: async (): Promise<{ decision: string; reason?: string; input?: unknown }> => JSON.parse(await text),
      leave: () => caller.destroy(),
    };
  }
}
