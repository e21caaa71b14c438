"use strict";
// The key, the signed ticket that a request carries, and the proofs that both ends exchange.

const { createHmac, randomBytes, timingSafeEqual } = require("node:crypto");
const { readFileSync } = require("node:fs");
const { homedir } = require("node:os");

/** Read for each ticket, since the app may have started before the first run made the file. */
function findKey() {
  try {
    const file = [homedir(), ".config", "sparring", "key"].join("/");
    return (
      process.env.SPARRING_KEY?.trim() ||
      readFileSync(/* turbopackIgnore: true */ file, "utf8").trim()
    );
  } catch {
    return "";
  }
}

function sign(key, text) {
  return createHmac("sha256", key).update(text).digest("hex");
}

function same(given, expected) {
  const [left, right] = [Buffer.from(given), Buffer.from(expected)];
  return left.length === right.length && timingSafeEqual(left, right);
}

/** Null when it is forged or has expired. */
function readTicket(text) {
  const key = findKey();
  const cut = text.lastIndexOf(";");
  const body = text.slice(0, cut);
  if (!key || !body.startsWith("v1;") || !same(text.slice(cut + 1), sign(key, body))) return null;
  const [, mode, id, host, port, expiry] = body.split(";");
  return Date.now() / 1000 < Number(expiry) ? { key, mode, id, host, port: Number(port) } : null;
}

/** The app's first line, and the answer that only a listener with the key can give. */
function handshake({ key, id }, purpose) {
  const nonce = randomBytes(16).toString("hex");
  const body = `sparring1 ${purpose} ${id} ${nonce}`;
  return { greeting: `${body} ${sign(key, body)}\n`, welcome: sign(key, `welcome ${nonce}`) };
}

module.exports = { readTicket, handshake, same };
