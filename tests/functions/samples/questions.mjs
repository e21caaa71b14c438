import { writeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

export const echo = (given) => ({ answer: "yes", why: JSON.stringify(given) });
export const returns = ({ question }) => JSON.parse(question.ask);
export const pid = () => ({ answer: "yes", why: String(process.pid) });
export const exits = () => process.exit(3);
export const endsNode = () => process.kill(process.pid, "SIGKILL");
export const waits = () => new Promise(() => {});

export async function noisy() {
  console.log('{"id": 0, "value": "no"}');
  writeSync(1, "no end of line");
  await sleep(30);
  return "yes";
}

export function throws() {
  throw new Error("no such order");
}

export function loops() {
  for (;;);
}

export function leavesATimer() {
  setTimeout(throws, 15);
  return "yes";
}

export function throwsInACallback() {
  return new Promise(() => setTimeout(() => Promise.reject(new Error("in a callback"))));
}
