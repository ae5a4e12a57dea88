// A client of Airlock's call API. It needs only fetch, as on Node, Vercel and Cloudflare.

/** The gate said no. The message is written for the model to read. */
export class Refused extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }

  /** Whether this is a verdict on the call, and not a fault such as a wrong token. */
  get isVerdict(): boolean {
    return ["invalid", "blocked", "denied", "timeout", "cancelled"].includes(this.code);
  }
}

export type ToolCall = { callId: string; name: string; arguments: string };
export type Proposal = { id: string; status: string; reason?: string };

export class Airlock {
  constructor(
    private readonly url: string,
    private readonly token: string,
    /** Names the conversation. Keep it with the run's state if the run moves between processes. */
    private readonly session: string,
  ) {}

  /** Proposing a call again returns the same proposal, so nobody has to keep its id. */
  propose(call: ToolCall): Promise<Proposal> {
    return this.send("POST", "/calls", {
      format: "openai-responses",
      toolCall: { type: "function_call", call_id: call.callId, name: call.name, arguments: call.arguments },
      session: this.session,
      key: `${this.session}/${call.callId}`,
    });
  }

  /** Waits for a person if need be. Returns why the call may not run, or undefined if it may. */
  async objection(call: ToolCall): Promise<string | undefined> {
    try {
      let proposal = await this.propose(call);
      while (proposal.status === "pending") {
        proposal = await this.send("GET", `/calls/${proposal.id}?wait=25`);
      }
      if (proposal.status === "allowed" || proposal.status === "approved") return undefined;
      return proposal.status === "denied" ? `denied: ${proposal.reason ?? "no reason given"}` : proposal.status;
    } catch (error) {
      if (error instanceof Refused && error.isVerdict) return error.message;
      throw error;
    }
  }

  /** Spends the approval, runs the tool with the approved arguments, and reports how it went. */
  async execute(call: ToolCall, tool: (args: unknown) => Promise<string>): Promise<string> {
    const path = `/calls/${(await this.propose(call)).id}`;
    const { args, edited } = await this.send<{ args: unknown; edited: boolean }>("POST", `${path}/claim`);
    // The tool has run by then, so a lost report must not look like its failure.
    const report = (body: object) => this.send("POST", `${path}/report`, body).catch(console.error);
    try {
      const output = await tool(args);
      await report({ outcome: "success" });
      return edited ? `The approver changed the arguments to ${JSON.stringify(args)}.\n${output}` : output;
    } catch (error) {
      await report({ outcome: "error", error: String(error) });
      throw error;
    }
  }

  private async send<Reply = Proposal>(method: string, path: string, body?: object): Promise<Reply> {
    const response = await fetch(this.url.replace(/\/$/, "") + path, {
      method,
      headers: { Authorization: `Bearer ${this.token}`, "Content-Type": "application/json" },
      body: body && JSON.stringify(body),
    });
    if (response.ok) return (await response.json()) as Reply;
    const { code, error } = (await response.json()) as { code: string; error: string };
    throw new Refused(code, error);
  }
}
