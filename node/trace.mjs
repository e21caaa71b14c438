import trace from "./trace.cjs";

export const { record, tool, tools, read, wrote, failed, ToolRefusedError } = trace;
