import type { Schemas } from "../api";

export type Check = Schemas["Check"];
