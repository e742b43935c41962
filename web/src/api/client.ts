import createClient from "openapi-fetch";
import type { components, paths } from "./schema";

export type Schemas = components["schemas"];

/** The server's refusal. `status` is 0 when no answer came. */
export class ApiError extends Error {
  readonly status: number;
  readonly hint: string | undefined;
  /** The whole answer, for refusals that say more than a message. */
  readonly body: unknown;

  constructor(status: number, body: unknown) {
    const { message, hint } = (typeof body === "object" && body ? body : {}) as Partial<Schemas["Refusal"]>;
    super(message ?? `The server answered with status ${status}`);
    this.status = status;
    this.hint = hint || undefined;
    this.body = body;
  }
}

function goToLogin() {
  if (location.pathname === "/login") return;
  location.assign(`/login?${new URLSearchParams({ next: location.pathname + location.search })}`);
}

async function send(request: Request): Promise<Response> {
  const response = await fetch(request).catch((error: unknown) => {
    if (request.signal.aborted) throw error;
    throw new ApiError(0, { message: "The server does not answer", hint: "Check that penstock serve is running." });
  });
  if (response.status === 401) goToLogin();
  return response;
}

/** The typed client. The session is a cookie that scripts cannot read. */
export const api = createClient<paths>({ fetch: send });

/** `await unwrap(api.GET(...))` gives the answer's body, or throws an ApiError. */
export async function unwrap<Data>(call: Promise<{ data?: Data; error?: unknown; response: Response }>): Promise<Data> {
  const { data, error, response } = await call;
  if (!response.ok) throw new ApiError(response.status, error);
  return data as Data;
}
