import { QueryClient, useMutation, type QueryKey } from "@tanstack/react-query";
import { notifyError } from "../ui/notify";
import { ApiError } from "./client";

// The server is often on this machine, so whether the browser is online says nothing.
export const queryClient = new QueryClient({
  defaultOptions: {
    queries: {
      networkMode: "always",
      retry: (failures, error) => error instanceof ApiError && error.status === 0 && failures < 2,
    },
    mutations: { networkMode: "always" },
  },
});

interface ActionOptions<Result> {
  /** Queries whose keys start so are fetched again afterwards. */
  refresh?: QueryKey;
  onSuccess?: (result: Result) => unknown;
  /** The caller shows `error` itself, as a form does; otherwise it becomes a notification. */
  inlineError?: boolean;
}

/** A change on the server: `useAction((id: string) => unwrap(api.DELETE(...)), {refresh: key}).mutate(id)`. */
export function useAction<Result, Input = void>(
  run: (input: Input) => Promise<Result>,
  { refresh, onSuccess, inlineError }: ActionOptions<Result> = {},
) {
  return useMutation({
    mutationFn: run,
    onError: (error) => {
      if (!inlineError) notifyError(error);
    },
    onSuccess: async (result) => {
      if (refresh) await queryClient.invalidateQueries({ queryKey: refresh });
      await onSuccess?.(result);
    },
  });
}
