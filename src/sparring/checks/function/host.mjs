// Hands questions to worker threads, one at a time each, so that a function which loops or exits
// costs only its own thread. This thread runs no user code.
import { Worker } from "node:worker_threads";

const { mark, seconds, files } = JSON.parse(process.argv[2]);
const MOST_WORKERS = 32;
const PATIENCE_MS = 100;

const queue = [];
const workers = new Set();
let growth;

function answer(id, reply) {
  process.stdout.write(`\n${mark}${JSON.stringify({ id, ...reply })}\n`);
}

function startWorker() {
  const options = { workerData: files, stdout: true };
  const worker = { thread: new Worker(new URL("worker.mjs", import.meta.url), options) };
  workers.add(worker);
  worker.thread.stdout.on("data", (text) => process.stderr.write(text));
  worker.thread.on("message", (reply) => {
    if (!reply.ready) return finish(worker, reply);
    worker.ready = true;
    dispatch();
  });
  worker.thread.on("error", (error) => retire(worker, { failed: `crashed: ${error}` }));
  worker.thread.on("exit", (code) => retire(worker, { failed: `exited with code ${code}` }));
}

function finish(worker, reply) {
  if (worker.job) answer(worker.job.id, reply);
  clearTimeout(worker.job?.deadline);
  worker.job = undefined;
  dispatch();
}

function retire(worker, reply) {
  workers.delete(worker);
  worker.thread.terminate();
  finish(worker, reply);
}

function dispatch() {
  for (const worker of workers) {
    if (worker.job || !queue.length) continue;
    const question = queue.shift();
    const deadline = setTimeout(() => retire(worker, { hung: true }), seconds * 1000);
    worker.job = { id: question[0], deadline };
    worker.thread.postMessage(question);
    clearTimeout(growth);
    growth = undefined;
  }
  if (!queue.length || workers.size >= MOST_WORKERS) return;
  if (!workers.size) grow();
  // Quick functions share one thread. Another starts only when the queue stands still.
  else if ([...workers].every((worker) => worker.ready)) growth ??= setTimeout(grow, PATIENCE_MS);
}

function grow() {
  growth = undefined;
  startWorker();
  dispatch();
}

// Not `readline`, which also ends a line at the U+2028 that JSON may hold.
let unfinished = "";
process.stdin.setEncoding("utf8");
process.stdin.on("data", (chunk) => {
  const lines = chunk.split("\n");
  lines[0] = unfinished + lines[0];
  unfinished = lines.pop();
  for (const line of lines) queue.push(JSON.parse(line));
  dispatch();
});
// `exit` would wait for a thread that is stuck in a blocking call.
process.stdin.on("end", () => process.kill(process.pid, "SIGKILL"));
