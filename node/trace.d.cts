/** The names that the app marks with `read` and `wrote`, so that their absence can be told. */
export interface Declared {
  reads?: readonly string[];
  writes?: readonly string[];
}

/** What the sandbox is told of a plain function. A schema is JSON Schema, or a Zod 4 schema. */
export interface ToolDetails {
  name?: string;
  description?: string;
  inputSchema?: unknown;
  outputSchema?: unknown;
}

/** Let Sparring see what this app does during a run. Call it once, as the app starts. */
export function record(declared?: Declared): void;

/** Record the calls of a function, or of an object's `execute`, and let the sandbox answer them. */
export function tool<T extends object>(name: string, target: T, details?: ToolDetails): T;
export function tool<T extends Function>(name: string, details: ToolDetails, target: T): T;
export function tool<T extends Function>(details: ToolDetails & { name: string }, target: T): T;
export function tool<T extends object>(target: T, details?: string | ToolDetails): T;

/** Wrap, in place, an object of tools by name (the `ai` package's `tools`) or an array of them. */
export function tools<T extends object>(set: T): T;

/** Mark that the app read from `name`: a table, an index, a document. */
export function read(name: string, details?: unknown): void;

/** Mark that the app wrote to `name`. */
export function wrote(name: string, details?: unknown): void;

/** Mark an error that does not go through `console.error`. */
export function failed(error: unknown): void;

/** Thrown in place of a tool's result when the sandbox does not let the call through. */
export class ToolRefusedError extends Error {}
