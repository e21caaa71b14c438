"use strict";
// One call of a wrapped tool, in a turn.

const { ToolRefusedError } = require("./scope.cjs");
const { describe, plain } = require("./values.cjs");

let nextId = 0;

/** Keeps its turn open until `end` or `fail`, and reports how the call ended. */
class Call {
  /** What the sandbox gave in the tool's place. */
  result;
  #id = nextId++;
  #started = false;
  #turn;
  #signature;
  #args;

  constructor(turn, signature, given) {
    this.isolated = turn.isolated;
    this.#turn = turn;
    this.#signature = signature;
    this.#args = signature.arguments(given);
  }

  /** Whether to run the tool. If not, `result` has been set, or this throws. */
  isReal() {
    const [id, args, { link }] = [this.#id, this.#args, this.#turn];
    if (!this.isolated) {
      link.send({ op: "call", id, name: this.#signature.name, args });
      return (this.#started = true);
    }
    let ruling;
    try {
      ruling = link.askSync({ op: "ask", id, tool: this.#signature.specNow(), args });
    } catch (error) {
      this.#unanswered(error);
    }
    return this.#obey(ruling);
  }

  async isRealAsync() {
    if (!this.isolated) return this.isReal();
    const ask = { op: "ask", id: this.#id, tool: await this.#signature.spec(), args: this.#args };
    return this.#obey(await this.#turn.link.ask(ask).catch((error) => this.#unanswered(error)));
  }

  end(result) {
    this.#finish({ result: plain(result) });
    return result;
  }

  fail(error) {
    this.#finish({ error: describe(error) });
    throw error;
  }

  #finish(outcome) {
    if (this.#started) this.#turn?.link.send({ op: "end", id: this.#id, ...outcome });
    this.#turn?.release();
    this.#turn = null;
  }

  #obey({ source, result, error }) {
    // A fabricated failure comes as `{ error }`, which a declared output schema does not allow for.
    const breaksSchema = error && this.#signature.details.outputSchema;
    if (source === "refused" || breaksSchema) throw new ToolRefusedError(error);
    this.result = result;
    return (this.#started = source === "real");
  }

  #unanswered(error) {
    const { name } = this.#signature;
    this.#turn.lose("tool", name);
    throw new ToolRefusedError(
      `${name} was not run: the sandbox gave no answer (${error.message})`,
    );
  }
}

module.exports = { Call };
