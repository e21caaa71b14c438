"use strict";
// `record`: runs each HTTP request inside its scope, and listens to `console.error`.

const inventory = require("./inventory.cjs");
const { failed } = require("./marks.cjs");
const { Scope, current, detached, isWatching } = require("./scope.cjs");

const HEADER = "x-sparring-ticket";
const SEEN = Symbol("sparring.seen");
const REFUSAL =
  "This request asked for Sparring's sandbox, which could not be set up. The app and Sparring " +
  "need the same SPARRING_KEY, and the app must be able to reach recorder.url.";

let hooked = false;

function record({ reads = [], writes = [] } = {}) {
  for (const name of [reads].flat()) inventory.names.read.add(String(name));
  for (const name of [writes].flat()) inventory.names.write.add(String(name));
  if (hooked) return;
  hooked = true;
  // `net` covers HTTPS too; `http` is for when a tracer has already put its own `emit` there.
  hookServers(require("node:net").Server.prototype);
  const { prototype } = require("node:http").Server;
  if (Object.hasOwn(prototype, "emit")) hookServers(prototype);
  hookConsole();
}

function hookServers(prototype) {
  const { emit } = prototype;
  prototype.emit = function (event, request, response) {
    if (event !== "request" || !request?.headers || request[SEEN])
      return emit.apply(this, arguments);
    request[SEEN] = true;
    const handle = () => emit.apply(this, arguments);
    const ticket = request.headers[HEADER];
    if (ticket === undefined) return serve(new Scope(), request, response, handle);
    detached(() => admit(ticket, request, response, handle));
    return true;
  };
}

async function admit(ticket, request, response, handle) {
  const turn = await require("./link.cjs").openTurn(ticket);
  const probing = ticket.startsWith("v1;probe;");
  if (!turn && (probing || ticket.startsWith("v1;isolate;"))) {
    response.writeHead(403, { "content-type": "text/plain" }).end(REFUSAL);
  } else if (probing) {
    answerProbe(turn, request, response, handle);
  } else if (response.destroyed) {
    turn?.release();
  } else {
    // Out of this promise, so that what the handler throws reaches the process as it always did.
    process.nextTick(serve, turn ?? new Scope(), request, response, handle);
  }
}

/** Most apps never see the probe, as a bare handler would take it for a chat message. */
function answerProbe(turn, request, response, handle) {
  const report = async () => {
    const tools = await Promise.all([...inventory.tools.values()].map((tool) => tool.spec()));
    turn.link.send({ op: "specs", tools });
    turn.release();
  };
  response.once("close", report);
  // Next.js loads a route, and so its tools, only when asked for it. It answers OPTIONS itself.
  if (process.env.NEXT_RUNTIME) serve(new Scope(), request, response, handle);
  else response.end();
}

function serve(scope, request, response, handle) {
  carry(scope, request);
  carry(scope, response);
  const release = () => scope.release();
  response.on("close", () => process.nextTick(release)); // after the app's own listeners
  return current.run(scope, handle);
}

/** A body's events come from the socket, which is older than the request and its scope. */
function carry(scope, stream) {
  const { emit } = stream;
  stream.emit = function () {
    return current.run(scope, Reflect.apply, emit, this, arguments);
  };
}

function hookConsole() {
  const { error } = console;
  const warning = `(node:${process.pid})`; // Node prints its own warnings through here
  console.error = function (...parts) {
    if (isWatching() && !(typeof parts[0] === "string" && parts[0].startsWith(warning))) {
      const brief = parts.map((part) => (part instanceof Error ? String(part) : part));
      failed(require("node:util").format(...brief));
    }
    return error.apply(this, parts);
  };
}

module.exports = { record };
