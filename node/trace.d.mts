export * from "./trace.cjs";
