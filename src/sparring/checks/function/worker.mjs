// Loads the user's files and calls their functions.
import { AsyncLocalStorage } from "node:async_hooks";
import { basename } from "node:path";
import { inspect } from "node:util";
import { parentPort, workerData as files } from "node:worker_threads";

const asking = new AsyncLocalStorage();
const show = (value) => inspect(value, { breakLength: Infinity, maxStringLength: Infinity });
const text = (value) => (value == null || typeof value === "string" ? value : false);

function describe(error) {
  if (!(error instanceof Error)) return show(error);
  const place = error.stack?.match(/[^/\s(]+\.[cm]?[jt]s:\d+/)?.[0];
  return place && place.split(":")[0] !== "worker.mjs" ? `${error} (${place})` : `${error}`;
}

const modules = Promise.allSettled(files.map((file) => import(file))).finally(() =>
  parentPort.postMessage({ ready: true }),
);

async function call(name, given) {
  const loaded = await modules;
  const home = loaded.find(({ value }) => typeof value?.[name] === "function");
  if (!home) return whyMissing(loaded);
  const value = await home.value[name](given);
  const fields = { answer: text(value?.answer), quote: text(value?.quote), why: text(value?.why) };
  return { value: typeof value === "string" ? value : fields, shown: show(value).toWellFormed() };
}

function whyMissing(loaded) {
  const at = loaded.findIndex(({ status }) => status === "rejected");
  if (at >= 0) {
    return { failed: `cannot be loaded from ${basename(files[at])}: ${describe(loaded[at].reason)}` };
  }
  const entries = loaded.flatMap(({ value }) => Object.entries(value));
  return { exports: entries.filter(([, item]) => typeof item === "function").map(([key]) => key) };
}

function settle(question, reply) {
  if (question.settled) return;
  question.settled = true;
  parentPort.postMessage(reply);
}

function fail(error) {
  const question = asking.getStore();
  // A timer left by a function that has answered must not break the next question.
  if (!question || question.settled) return console.error(describe(error));
  settle(question, { failed: `threw ${describe(error)}`.toWellFormed() });
}

process.on("uncaughtException", fail);
process.on("unhandledRejection", fail);
parentPort.on("message", ([, name, given]) => {
  const question = { settled: false };
  asking.run(question, () => call(name, given).then((reply) => settle(question, reply), fail));
});
