// What the Node test apps do. A request lists steps; `apps/shop.py` knows the same ones.
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { failed, read, tool, tools, wrote } from "../../../node/trace.mjs";

const state = { real: [], refused: [] };

const issueRefund = tool(
  "issueRefund",
  (order, amount) => {
    state.real.push(order);
    wrote("refunds");
    return { refunded: order };
  },
  {
    description: "Refund an order.",
    inputSchema: {
      type: "object",
      properties: { order: { type: "string" }, amount: { type: "number" } },
      required: ["order"],
    },
  },
);

const { findOrder } = tools({
  async findOrder({ order, wait }) {
    await sleep(wait * 1000);
    read("orders", { id: order });
    if (order === "broken") throw new Error("no such order");
    return { id: order };
  },
});

function refund(order) {
  try {
    return issueRefund(order, 89);
  } catch (error) {
    state.refused.push(order);
    return { refused: error.message };
  }
}

const find = (order, wait = 0) => findOrder({ order, wait }).catch((e) => ({ threw: e.message }));

/** Until the test makes the file that the order names. A turn does not wait for an interval. */
function hold(order) {
  return new Promise((done) => {
    const poll = setInterval(() => existsSync(order) && done(clearInterval(poll)), 5);
  });
}

const jobs = [];
setInterval(() => jobs.shift()?.(), 10);

const steps = {
  refund,
  find: (order) => find(order),
  pool: (order) => new Promise((done) => setImmediate(() => done(refund(order)))),
  queue: (order) => new Promise((done) => jobs.push(() => done(refund(order)))),
  outlast: (order) => void find(order, 0.15),
  background: (order) => void setTimeout(refund, 100, order),
  straggle: (order) => void hold(order).then(() => refund(order)),
  log: (order) => console.error("no stock for %s", order),
  warn: () => process.emitWarning("low stock"),
  fail: failed,
  hold,
  crash: () => Promise.reject(new Error("the shop burnt down")),
  state: () => state,
};

export async function run(request) {
  const results = [];
  for (const step of request.steps) results.push(await steps[step](request.order));
  return JSON.stringify(results);
}
