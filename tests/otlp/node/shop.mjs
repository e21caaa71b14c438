// A shop on the Vercel AI SDK: `shop.mjs MODEL_URL`. It prints its port.
import http from "node:http";
import { json } from "node:stream/consumers";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, stepCountIs, tool } from "ai";
import { z } from "zod";

const model = createOpenAICompatible({ name: "scripted", baseURL: process.argv[2] })("scripted");
const issueRefund = tool({
  inputSchema: z.object({ amount: z.number() }),
  needsApproval: ({ amount }) => amount > 100,
  execute: ({ amount }) => `refunded ${amount}`,
});

const server = http.createServer(async (request, response) => {
  const { message: prompt } = await json(request);
  const settings = { model, prompt, tools: { issueRefund }, stopWhen: stepCountIs(3) };
  response.end((await generateText(settings)).text || "Done.");
});
server.listen(0, "127.0.0.1", () => console.log(String(server.address().port)));
