// Every shape of tool that `tool` and `tools` take. A request runs the ones that it names.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { tool as aiTool, jsonSchema } from "ai";
import { z } from "zod";
import { record, tool, tools } from "../../../node/trace.mjs";

record();

const inputSchema = z.object({ order: z.string() });
const set = {
  zod: aiTool({
    description: "Find an order.",
    inputSchema,
    outputSchema: z.object({ price: z.number() }),
    execute: () => "real",
  }),
  json: aiTool({
    inputSchema: jsonSchema(Promise.resolve({ type: "object", required: ["order"] })),
    execute: () => Promise.resolve("real"),
  }),
  streaming: aiTool({
    inputSchema,
    async *execute() {
      yield "working";
      yield "real";
    },
  }),
  inBrowser: aiTool({ inputSchema }),
};
tools(tools(set));
const [named] = tools([
  async function named(order, count = 1) {
    return "real";
  },
]);
const awkward = tool("awkward", () => {
  const loop = { big: 10n, half: "\ud83d", when: new Date(0), map: new Map([["a", NaN]]) };
  return Object.assign(loop, { loop });
});

const find = () => async (_query) => "real";
const orders = {
  nameLast: tool(find(), "nameLast"),
  detailsFirst: tool({ name: "detailsFirst", description: "Find." }, find()),
  detailsBetween: tool("detailsBetween", { description: "Find." }, find()),
  detailsLast: tool(find(), { name: "detailsLast", description: "Find." }),
};

async function execute(name, order) {
  if (name in orders) return orders[name]({ order });
  let last = await set[name].execute({ order }, { toolCallId: "1", messages: [] });
  if (last[Symbol.asyncIterator]) for await (const item of last) last = item;
  return last;
}

const steps = { named: (order) => named(order, 2), awkward: () => typeof awkward() };

createServer(async (request, response) => {
  const { order, steps: names } = await json(request);
  const results = names.map((name) => steps[name]?.(order) ?? execute(name, order).catch(String));
  response.end(JSON.stringify(await Promise.all(results)));
}).listen({ fd: Number(process.argv[2]) });
