"use strict";
// Which request the running code belongs to, and what happens when that is unknown.

const { AsyncLocalStorage, createHook } = require("node:async_hooks");
const inventory = require("./inventory.cjs");

/** How long a turn waits for the timers that it set. */
const BACKGROUND_MS = 2000;
/** How long after a sandboxed turn a call from nowhere may still be that turn's queued work. */
const QUARANTINE_MS = 30_000;

const current = new AsyncLocalStorage();
const openTurns = new Set();
let quarantineEnds = 0;

class ToolRefusedError extends Error {
  name = "ToolRefusedError";
}

/** An ordinary request. It is live until its response is over. */
class Scope {
  live = true;

  release() {
    this.live = false;
  }
}

const timerWatch = createHook({
  init(_id, type, _trigger, resource) {
    if (type !== "Timeout" && type !== "Immediate") return;
    const scope = current.getStore();
    if (scope instanceof Turn && scope.live) scope.timers.push(resource);
  },
});

/** A request that Sparring sent. */
class Turn {
  live = true;
  timers = [];
  #busy = 1;
  #lost = new Set();
  #patienceEnds;

  constructor(link, isolated) {
    this.link = link;
    this.isolated = isolated;
    openTurns.add(this);
    timerWatch.enable();
  }

  hold() {
    if (this.live) this.#busy += 1;
    return this.live;
  }

  release() {
    this.#busy -= 1;
    // Not at once: the code that awaited a tool may be about to call the next.
    if (this.#busy === 0) detached(() => setImmediate(() => this.#closeWhenIdle()));
  }

  /** Tell Sparring that an event may have been this turn's. */
  lose(kind, name) {
    if (this.#lost.has(kind)) return;
    this.#lost.add(kind);
    const message = { op: "lost", kind, name };
    if (this.live) this.link.send(message);
    else detached(() => this.link.sendLate(message));
  }

  #closeWhenIdle() {
    if (this.#busy > 0 || !this.live) return;
    this.#patienceEnds ??= Date.now() + BACKGROUND_MS;
    this.timers = this.timers.filter(firesSoon);
    if (this.timers.length > 0 && Date.now() < this.#patienceEnds) {
      setTimeout(() => this.#closeWhenIdle(), 5);
      return;
    }
    if (this.isolated) quarantineEnds = Date.now() + QUARANTINE_MS;
    this.live = false;
    this.timers = [];
    openTurns.delete(this);
    if (openTurns.size === 0) timerWatch.disable();
    this.link.send(inventory.closingMessage());
    this.link.close();
  }
}

function firesSoon(timer) {
  const pending = timer._destroyed === false && timer.hasRef() && !timer._repeat;
  return pending && (timer._idleTimeout ?? 0) <= BACKGROUND_MS;
}

/** Run the recorder's own work outside the request. */
function detached(work) {
  return current.run(undefined, work);
}

/**
 * The turn that an event belongs to, held for the caller to release.
 *
 * Code with no request, or with one that is over, may be working for any open turn (a queue's
 * worker, say). Those turns then stop vouching for this kind of event, and if one is sandboxed a
 * tool is refused.
 */
function holdTurn(kind, name) {
  const scope = current.getStore();
  if (scope instanceof Scope && scope.live) return null;
  if (scope instanceof Turn && scope.hold()) return scope;
  const suspects = scope instanceof Turn ? [scope, ...openTurns] : [...openTurns];
  for (const turn of suspects) turn.lose(kind, name);
  if (kind === "tool" && (suspects.some((turn) => turn.isolated) || Date.now() < quarantineEnds)) {
    throw new ToolRefusedError(
      `${name} was not run: Sparring is sandboxing this app, and the call came from ` +
        "outside any request, or after its request had ended",
    );
  }
  return null;
}

function isWatching() {
  return openTurns.size > 0 || current.getStore() instanceof Turn;
}

module.exports = { Scope, Turn, ToolRefusedError, current, detached, holdTurn, isWatching };
