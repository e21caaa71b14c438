// Chat routes on the real `ai` package, with a scripted model: it refunds when asked to,
// reports a tool's result, and otherwise lists the parts of the prompt that it was given.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import * as ai from "ai";
import { MockLanguageModelV3 } from "ai/test";
import * as ai4 from "ai-v4";
import { z } from "zod";

let refunds = 0;
let callIds = 0;
const refund = async ({ amount }) => {
  refunds += 1;
  return { refunded: amount };
};

function script(prompt) {
  const last = prompt.at(-1);
  if (last.role === "tool") {
    return { text: JSON.stringify(last.content).includes("refunded") ? "Refunded." : "Not done." };
  }
  const said = last.content[0].text;
  if (said.includes("refund")) return { text: "One moment ☕", call: `call-${callIds++}` };
  if (said.includes("crash")) return { text: "So", error: new Error("overloaded") };
  return { text: prompt.flatMap((m) => m.content.map((p) => `${m.role}:${p.type}`)).join(" ") };
}

const model = new MockLanguageModelV3({
  async doStream({ prompt }) {
    const { text, call, error } = script(prompt);
    const chunks = [
      { type: "reasoning-start", id: "r" },
      { type: "reasoning-delta", id: "r", delta: "private thoughts" },
      { type: "reasoning-end", id: "r" },
      { type: "text-start", id: "t" },
      // Cut by UTF-16 unit, as a careless app would.
      ...text.split("").map((delta) => ({ type: "text-delta", id: "t", delta })),
      { type: "text-end", id: "t" },
      call && { type: "tool-call", toolCallId: call, toolName: "issueRefund", input: '{"amount":89}' },
      error && { type: "error", error },
      {
        type: "finish",
        finishReason: { unified: call ? "tool-calls" : "stop" },
        usage: { inputTokens: { total: 1 }, outputTokens: { total: 1 } },
      },
    ];
    return { stream: ReadableStream.from(chunks.filter(Boolean)) };
  },
});

const model4 = {
  specificationVersion: "v1",
  provider: "script",
  modelId: "script",
  async doStream({ prompt }) {
    const { text, call, error } = script(prompt);
    const named = { toolCallType: "function", toolCallId: call, toolName: "issueRefund" };
    const chunks = [
      { type: "text-delta", textDelta: text },
      call && { type: "tool-call", ...named, args: '{"amount":89}' },
      error && { type: "error", error },
      {
        type: "finish",
        finishReason: call ? "tool-calls" : "stop",
        usage: { promptTokens: 1, completionTokens: 1 },
      },
    ];
    return { stream: ReadableStream.from(chunks.filter(Boolean)), rawCall: {} };
  },
};

const schema = z.object({ amount: z.number() });

async function current(messages, response, needsApproval) {
  const tools = { issueRefund: ai.tool({ inputSchema: schema, needsApproval, execute: refund }) };
  const valid = await ai.validateUIMessages({ messages, tools });
  ai.streamText({
    model,
    tools,
    messages: await ai.convertToModelMessages(valid),
    stopWhen: ai.stepCountIs(5),
    onError() {},
  }).pipeUIMessageStreamToResponse(response, { originalMessages: valid });
}

const routes = {
  "/api/chat": (messages, response) => current(messages, response, false),
  "/api/careful": (messages, response) => current(messages, response, true),
  "/api/v4": (messages, response) => {
    const tools = { issueRefund: ai4.tool({ parameters: schema, execute: refund }) };
    ai4.streamText({ model: model4, tools, messages, maxSteps: 5 }).pipeDataStreamToResponse(response);
  },
};

globalThis.AI_SDK_LOG_WARNINGS = false;
const server = createServer(async (request, response) => {
  if (request.url === "/refunds") return response.end(String(refunds));
  try {
    await routes[request.url]((await json(request)).messages, response);
  } catch (error) {
    response.writeHead(500).end(String(error));
  }
}).listen(0, "127.0.0.1", () => console.log(String(server.address().port)));
