"use strict";
// `tool` and `tools`: wrappers that keep a function's name, length and way of returning.

const { Call } = require("./calls.cjs");
const inventory = require("./inventory.cjs");
const { holdTurn } = require("./scope.cjs");
const { Signature } = require("./signature.cjs");

const signatures = new WeakMap();

const isRunnable = (part) => typeof part === "function" || typeof part?.execute === "function";

/** Takes a name, what to run and its details, in any order. */
function tool(...given) {
  const target = given.find(isRunnable);
  const details = given.find((part) => typeof part === "object" && part !== target);
  const name = given.find((part) => typeof part === "string") ?? details?.name ?? target?.name;
  if (!name || !target) {
    throw new TypeError(
      'sparring: write tool("name", fn), with a function or an object that has `execute`',
    );
  }
  if (typeof target === "function") return wrap(name, target, details ?? {});
  const execute = wrap(name, target.execute, { ...target, ...details });
  return Reflect.set(target, "execute", execute) ? target : { ...target, execute };
}

function tools(set) {
  const wrapped = Array.isArray(set) ? [...set] : { ...set };
  for (const [key, target] of Object.entries(set)) {
    // A tool with nothing to run is one that the browser, or the model's provider, runs.
    if (typeof target !== "function" && !target?.execute && !target?.invoke) continue;
    wrapped[key] = Array.isArray(set) ? tool(target) : tool(key, target);
  }
  const inPlace = Object.keys(set).every((key) => Reflect.set(set, key, wrapped[key]));
  return inPlace ? set : wrapped;
}

function wrap(name, given, details) {
  const known = signatures.get(given);
  if (known?.name === name && !details.execute) return given;
  const target = known?.target ?? given;
  const signature = new Signature(name, target, details);
  const begin = (args) => {
    const turn = holdTurn("tool", name);
    return turn && new Call(turn, signature, args);
  };
  const around = AROUND[target[Symbol.toStringTag]] ?? aroundFunction;
  const wrapper = around(target, begin, Boolean(details.execute));
  Object.defineProperties(wrapper, {
    name: { value: target.name },
    length: { value: target.length },
  });
  signatures.set(wrapper, signature);
  inventory.tools.set(name, signature);
  return Object.assign(wrapper, target);
}

async function runAsync(call, run) {
  try {
    return call.end((await call.isRealAsync()) ? await run() : call.result);
  } catch (error) {
    return call.fail(error);
  }
}

function aroundAsync(target, begin) {
  return async function (...args) {
    const call = begin(args);
    return call ? runAsync(call, () => target.apply(this, args)) : target.apply(this, args);
  };
}

/** It may return a value or a promise. A value suits a caller who awaits and one who does not. */
function aroundFunction(target, begin, isAwaited) {
  return function (...args) {
    const call = begin(args);
    if (!call) return target.apply(this, args);
    if (isAwaited && call.isolated) return runAsync(call, () => target.apply(this, args));
    try {
      if (!call.isReal()) return call.end(call.result);
      const result = target.apply(this, args);
      if (typeof result?.then !== "function") return call.end(result);
      return Promise.resolve(result).then(call.end.bind(call), call.fail.bind(call));
    } catch (error) {
      return call.fail(error);
    }
  };
}

/** The last value that it yields is its result. */
function aroundAsyncGenerator(target, begin) {
  return async function* (...args) {
    const call = begin(args);
    if (!call) return yield* target.apply(this, args);
    let last;
    try {
      for await (last of (await call.isRealAsync()) ? target.apply(this, args) : [call.result]) {
        yield last;
      }
    } catch (error) {
      call.fail(error);
    } finally {
      call.end(last);
    }
  };
}

const AROUND = { AsyncFunction: aroundAsync, AsyncGeneratorFunction: aroundAsyncGenerator };

module.exports = { tool, tools };
