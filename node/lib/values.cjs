"use strict";
// The app's values as JSON. Nothing here throws, whatever the value does.

const DEEPEST = 40;

function describe(subject) {
  try {
    const isData = typeof subject === "object" && !(subject instanceof Error);
    return isData ? JSON.stringify(plain(subject)) : String(subject);
  } catch {
    return "<unreadable>";
  }
}

/** A copy made of JSON's types, so that later changes to the value do not show. */
function plain(value, parents = []) {
  if (typeof value === "bigint")
    return Number.isSafeInteger(Number(value)) ? Number(value) : `${value}`;
  if (typeof value === "function" || typeof value === "symbol") return `<${typeof value}>`;
  if (typeof value !== "object" || value === null) return value ?? null;
  try {
    if (!parents.includes(value) && parents.length < DEEPEST) {
      return takenApart(value, [...parents, value]);
    }
  } catch {
    // A getter threw.
  }
  return "<object>";
}

function takenApart(value, parents) {
  if (value instanceof Error) return String(value);
  if (ArrayBuffer.isView(value)) return `<${value.byteLength} bytes>`;
  if (typeof value.toJSON === "function") return plain(value.toJSON(), parents);
  if (Array.isArray(value) || value instanceof Set)
    return Array.from(value, (v) => plain(v, parents));
  // A request, a socket or a database client: large, and often holding secrets.
  if (typeof value.emit === "function") return `<${value.constructor.name}>`;
  const entries = value instanceof Map ? [...value] : Object.entries(value);
  const given = entries.filter(([, item]) => item !== undefined);
  return Object.fromEntries(given.map(([key, item]) => [String(key), plain(item, parents)]));
}

module.exports = { describe, plain };
