"use strict";
// A turn's connection to Sparring's listener: one JSON message a line.

const { connect } = require("node:net");
const { Turn } = require("./scope.cjs");
const { handshake, readTicket, same } = require("./ticket.cjs");

const LINE_BYTES = 10_000_000;
const TIMEOUT_MS = 10_000;
const RULING_MS = 600_000;

// A sync tool cannot await its ruling, so a child process fetches it while this one stands still.
const COURIER = `
  const { host, port, text } = JSON.parse(require("fs").readFileSync(0, "utf8"));
  require("net").connect(port, host).end(text).pipe(process.stdout);
`;

class Link {
  #ticket;
  #socket;
  #readers = [];

  constructor(ticket) {
    this.#ticket = ticket;
    this.#socket = connect({ host: ticket.host, port: ticket.port, noDelay: true });
    let unread = "";
    this.#socket.setEncoding("utf8").on("data", (text) => {
      const lines = text.split("\n");
      lines[0] = unread + lines[0];
      unread = lines.pop();
      for (const line of lines) this.#readers.shift()?.resolve(line);
    });
    this.#socket.on("error", () => {}); // with no closing message, the turn counts as unwatched
    this.#socket.on("close", () => {
      for (const reader of this.#readers.splice(0)) reader.reject(new Error("the turn is over"));
    });
  }

  /** Rejects unless the listener accepts the turn and shows that it has the key. */
  static async open(ticket, purpose) {
    const link = new Link(ticket);
    const { greeting, welcome } = handshake(ticket, purpose);
    // In a sandbox, another turn's sync tool may stop this process for as long as a ruling takes.
    link.#socket.setTimeout(ticket.mode === "isolate" ? RULING_MS : TIMEOUT_MS);
    link.#socket.on("timeout", () => link.#socket.destroy());
    if (!same(await link.#exchange(greeting), welcome)) {
      link.#socket.destroy();
      throw new Error("the listener does not have the key");
    }
    link.#socket.setTimeout(0);
    return link;
  }

  send(message) {
    if (this.#socket.writable) this.#socket.write(toLine(message));
  }

  async ask(message) {
    return JSON.parse(await this.#exchange(toLine(message)));
  }

  askSync(message) {
    const { host, port } = this.#ticket;
    const { greeting, welcome } = handshake(this.#ticket, "side");
    const { stdout } = require("node:child_process").spawnSync(process.execPath, ["-e", COURIER], {
      input: JSON.stringify({ host, port, text: greeting + toLine(message) }),
      env: { ...process.env, NODE_OPTIONS: "" },
      encoding: "utf8",
      maxBuffer: LINE_BYTES,
      timeout: RULING_MS,
    });
    const [answer, ruling] = stdout.split("\n");
    if (!same(answer, welcome) || !ruling) throw new Error("the turn is over");
    return JSON.parse(ruling);
  }

  sendLate(message) {
    const deliver = (side) => {
      side.send(message);
      side.close();
    };
    Link.open(this.#ticket, "side").then(deliver, () => {});
  }

  close() {
    this.#socket.end();
  }

  #exchange(line) {
    return new Promise((resolve, reject) => {
      if (!this.#socket.writable) throw new Error("the turn is over");
      this.#readers.push({ resolve, reject });
      this.#socket.write(line);
    });
  }
}

function toLine(message) {
  let line = JSON.stringify(message);
  if (Buffer.byteLength(line) >= LINE_BYTES) {
    line = JSON.stringify({ ...message, args: null, result: null });
  }
  // Only half of a broken surrogate pair is ever written as such an escape, and it is no text.
  return `${line.replace(/\\\\|\\ud[89a-f]../g, (found) => (found.length > 2 ? "?" : found))}\n`;
}

/** The turn that a ticket stands for. Null for a bad one, or when Sparring does not answer. */
async function openTurn(text) {
  try {
    const ticket = readTicket(text);
    return ticket && new Turn(await Link.open(ticket, "open"), ticket.mode === "isolate");
  } catch {
    return null;
  }
}

module.exports = { openTurn };
