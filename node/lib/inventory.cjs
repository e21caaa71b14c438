"use strict";
// What this process is able to watch: its wrapped tools, and its reads and writes.

const MOST_NAMES = 1000; // an app may build names from ids

const tools = new Map();
const names = { read: new Set(), write: new Set() };

function learn(kind, name) {
  if (names[kind].size < MOST_NAMES) names[kind].add(name);
}

function closingMessage() {
  return {
    op: "close",
    language: "node",
    tools: [...tools.keys()],
    reads: [...names.read],
    writes: [...names.write],
  };
}

module.exports = { tools, names, learn, closingMessage };
