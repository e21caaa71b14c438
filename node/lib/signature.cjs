"use strict";
// What a tool's function and its details say about it. Read only in a run.

const { plain } = require("./values.cjs");

class Signature {
  constructor(name, target, details) {
    this.name = name;
    this.target = target;
    this.details = details;
  }

  /** A call's arguments by name: the one object that it got, or else its parameters' names. */
  arguments(given) {
    const [first, second] = given;
    const isRecord = typeof first === "object" && first !== null && !Array.isArray(first);
    const alone = given.length === 1 || this.target.length === 1 || second?.toolCallId;
    if (this.details.execute || (isRecord && alone)) return plain(first ?? {});
    const names = parameterNames(this.target);
    const named = given.flatMap((value, at) => {
      if (names[at]) return [[names[at], value]];
      return at === 0 && isRecord ? Object.entries(value) : [[at, value]];
    });
    return plain(Object.fromEntries(named));
  }

  /** Without the schemas that take a promise to get. */
  specNow() {
    const spec = this.#spec();
    for (const key of ["parameters", "output"]) {
      spec[key] = spec[key]?.then ? null : plain(spec[key]);
    }
    return spec;
  }

  async spec() {
    const spec = this.#spec();
    for (const key of ["parameters", "output"]) {
      spec[key] = plain(await Promise.resolve(spec[key]).catch(() => null));
    }
    return spec;
  }

  #spec() {
    const { description, inputSchema, parameters, outputSchema } = this.details;
    return {
      name: this.name,
      description: typeof description === "string" ? description : "",
      parameters: jsonSchema(inputSchema ?? parameters, "input"),
      output: jsonSchema(outputSchema, "output"),
    };
  }
}

/** From a Standard Schema (Zod 4), the `ai` package's `jsonSchema()`, or JSON Schema itself. */
function jsonSchema(schema, side) {
  try {
    if (schema["~standard"]) {
      return schema["~standard"].jsonSchema[side]({ target: "draft-2020-12" });
    }
    if (typeof schema === "function") return jsonSchema(schema(), side);
    return schema.jsonSchema ?? (typeof schema.type === "string" ? schema : null);
  } catch {
    return null;
  }
}

/** As its source spells them, up to the first that is more than a name with a simple default. */
function parameterNames(target) {
  const source = Function.prototype.toString.call(target).replace(/\/\*.*?\*\/|\/\/.*/g, "");
  const list = /^(?:async\s+)?([\w$]+)\s*=>|\(([^)]*)/.exec(source);
  const names = [];
  for (const parameter of (list?.[1] ?? list?.[2] ?? "").split(",")) {
    const name = /^\s*([\w$]+)\s*(=|$)/.exec(parameter)?.[1];
    if (name) names.push(name);
    if (!name || /[[{(]/.test(parameter)) break;
  }
  return names;
}

module.exports = { Signature };
