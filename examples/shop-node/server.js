import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { convertToModelMessages, stepCountIs, streamText } from "ai";
import express from "express";
import { record } from "sparring/trace";
import { instructions, shopTools } from "./shop.js";

record({ reads: ["orders"], writes: ["refunds"] });

const { OPENAI_BASE_URL: baseURL, OPENAI_API_KEY: apiKey, SHOP_MODEL, PORT = 3000 } = process.env;
if (!baseURL || !SHOP_MODEL) {
  console.log("Set OPENAI_BASE_URL to an OpenAI-compatible server, and SHOP_MODEL to its model.");
  process.exit(2);
}
const model = createOpenAICompatible({ name: "shop", baseURL, apiKey })(SHOP_MODEL);

const app = express();
app.post("/api/chat", express.json(), async (request, response) => {
  const messages = await convertToModelMessages(request.body.messages);
  const reply = streamText({
    model,
    instructions,
    messages,
    tools: shopTools,
    stopWhen: stepCountIs(5),
  });
  reply.pipeUIMessageStreamToResponse(response);
});

const server = app.listen(PORT, "127.0.0.1", (error) => {
  if (error) throw error;
  console.log(`The shop is at http://127.0.0.1:${server.address().port}/api/chat`);
});
