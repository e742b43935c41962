export type { Check } from "./check";
export { type FlowState, useFlow, useOptionalFlow } from "./context";
export { renameKey, writeIn } from "./nodes";
export type * from "./types";
export { asOptions, asText, isOptions } from "./values";
