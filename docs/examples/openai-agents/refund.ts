// The OpenAI Agents SDK, with its approvals routed to Airlock.
//
//   OPENAI_API_KEY=... AIRLOCK_TOKEN=... npx tsx openai-agents/refund.ts

import { randomUUID } from "node:crypto";
import { Agent, run, setTracingDisabled, tool } from "@openai/agents";
import { z } from "zod";
import { Airlock } from "./airlock.js";

setTracingDisabled(true);

const { AIRLOCK_URL = "http://127.0.0.1:4111", AIRLOCK_TOKEN = "" } = process.env;
const airlock = new Airlock(AIRLOCK_URL, AIRLOCK_TOKEN, randomUUID());

const Refund = z.object({ order: z.string(), cents: z.int() });

const issueRefund = tool({
  name: "issue_refund",
  description: "Refund an order.",
  parameters: Refund,
  needsApproval: true,
  // The SDK passes the model's arguments. The approver may have changed them, so use the gate's.
  execute: (_proposed, _context, details) => {
    if (!details?.toolCall) throw new Error("the SDK gave no tool call");
    return airlock.execute(details.toolCall, async (approved) => {
      const { order, cents } = Refund.parse(approved);
      return `refunded ${cents} cents of ${order}`;
    });
  },
});

const support = new Agent({ name: "support", instructions: "You are a careful support agent.", tools: [issueRefund] });

let result = await run(support, "Refund order ord-42.");
while (result.interruptions.length > 0) {
  const { state, interruptions } = result;
  await Promise.all(
    interruptions.map(async (item) => {
      const objection = item.rawItem.type === "function_call" ? await airlock.objection(item.rawItem) : "not supported";
      if (objection === undefined) state.approve(item);
      else state.reject(item, { message: objection });
    }),
  );
  result = await run(support, state);
}
console.log(result.finalOutput);
