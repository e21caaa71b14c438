"use strict";
// Reads, writes and errors, as the app marks them.

const inventory = require("./inventory.cjs");
const { holdTurn } = require("./scope.cjs");
const { describe, plain } = require("./values.cjs");

function mark(kind, subject, details) {
  const name = describe(subject);
  if (kind !== "error") inventory.learn(kind, name);
  const turn = holdTurn(kind, name);
  turn?.link.send({ op: "event", kind, name, args: plain(details) });
  turn?.release();
}

module.exports = {
  read: (name, details) => mark("read", name, details),
  wrote: (name, details) => mark("write", name, details),
  failed: (error) => mark("error", error),
};
