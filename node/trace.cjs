"use strict";

// A bundler may put a copy of this package in each route. They must all share one recorder.
module.exports = globalThis[Symbol.for("sparring.trace.v1")] ??= {
  ...require("./lib/record.cjs"),
  ...require("./lib/marks.cjs"),
  ...require("./lib/tools.cjs"),
  ToolRefusedError: require("./lib/scope.cjs").ToolRefusedError,
};
