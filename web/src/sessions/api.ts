import { queryOptions, useQuery } from "@tanstack/react-query";
import { useParams } from "react-router";

import { api, queryClient, type Schemas, unwrap, useAction, useWorkspace } from "../api";
import { useFlow } from "../flow";
import { confirm, plural } from "../ui";

export type Session = Schemas["TestSession"];
export type SessionStage = Schemas["SessionStage"];
export type SessionProblem = Schemas["SessionProblem"];

/** `from` is `stage` or `stage.output`. */
export interface Connection {
  from: string;
  to: string;
}

const sessionUrl = "/api/workspaces/{workspace}/drafts/{draft}/session";
export const pageSize = 100;

/** From the address rather than the flow, so that an edit does not draw every tile's switch again. */
function useSessionPath() {
  return { ...useWorkspace().path, draft: useParams().draft ?? "" };
}

function useSessionOptions() {
  const path = useSessionPath();
  return queryOptions({
    queryKey: ["session", path.workspace, path.draft],
    queryFn: ({ signal }) => unwrap(api.GET(sessionUrl, { params: { path }, signal })),
  });
}

/** Keeps the session current, for itself and for the two hooks below. */
export function useSession() {
  return useQuery({
    ...useSessionOptions(),
    refetchInterval: ({ state }) => (state.data?.active ? 500 : 10_000),
  }).data;
}

function sameName(first: string, second: string): boolean {
  return first.toLowerCase() === second.toLowerCase();
}

export function useSessionStage(stage: string) {
  const select = ({ stages }: Session) => stages.find(({ name }) => sameName(name, stage));
  return useQuery({ ...useSessionOptions(), enabled: false, select }).data;
}

export function useSessionQueue({ from, to }: Connection) {
  const port = (source: string) => source.replace(/\.output$/i, "");
  const select = ({ queues }: Session) =>
    queues.find((queue) => sameName(port(queue.from), port(from)) && sameName(queue.to, to));
  return useQuery({ ...useSessionOptions(), enabled: false, select }).data;
}

/** A change that answers with the session as it then is. */
function useSessionAction<Input = void>(run: (input: Input) => Promise<Session | undefined>) {
  const { queryKey } = useSessionOptions();
  return useAction(run, {
    onSuccess: async (session) => {
      if (!session) return;
      await queryClient.cancelQueries({ queryKey });
      queryClient.setQueryData(queryKey, session);
    },
  });
}

/** A session runs the saved draft, which must be the one on the screen. */
function useSaved() {
  const { save } = useFlow();
  return async () => {
    if (!(await save())) throw new Error("The draft could not be saved, so nothing was started");
  };
}

export function useStartSession() {
  const path = useSessionPath();
  const saved = useSaved();
  return useSessionAction(async () => {
    await saved();
    return unwrap(api.POST(sessionUrl, { params: { path } }));
  });
}

/** Asks first. */
export function useEndSession() {
  const path = useSessionPath();
  return useSessionAction(async ({ queues }: Session) => {
    const queued = queues.reduce((sum, { rows }) => sum + rows, 0);
    const drops = queued > 0 ? `, and its queues lose their ${plural(queued, "row")}` : "";
    const message = `All its stages stop${drops}. What its outputs have written stays.`;
    if (!(await confirm({ title: "End the test session?", message, action: "End" }))) return undefined;
    await unwrap(api.DELETE(sessionUrl, { params: { path } }));
    return { active: false, stages: [], queues: [] };
  });
}

/** With no `stages`, all of them. */
export function useSwitchStages() {
  const path = useSessionPath();
  const saved = useSaved();
  return useSessionAction(async (body: { running: boolean; stages?: string[] }) => {
    if (body.running) await saved();
    return unwrap(api.POST(`${sessionUrl}/stages`, { params: { path }, body }));
  });
}

/** Asks first. */
export function useEmptyQueue() {
  const path = useSessionPath();
  return useSessionAction(async ({ from, to }: Connection) => {
    const message = `The rows that wait between ${from} and ${to} are dropped from this test session.`;
    if (!(await confirm({ title: "Empty the queue?", message, action: "Empty" }))) return undefined;
    return unwrap(api.DELETE(`${sessionUrl}/queue`, { params: { path, query: { from, to } } }));
  });
}

/** One page, from 1. It holds still until it is fetched again, and is not kept once it is out of sight. */
export function useQueueListing({ from, to }: Connection, page: number, reveal: boolean) {
  const path = useSessionPath();
  const query = { from, to, offset: (page - 1) * pageSize, limit: pageSize, reveal };
  return useQuery({
    queryKey: ["queue", path, query],
    queryFn: () => unwrap(api.GET(`${sessionUrl}/queue`, { params: { path, query } })),
    refetchOnWindowFocus: false,
    gcTime: 0,
  });
}
