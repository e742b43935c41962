import { useQuery } from "@tanstack/react-query";

import { api, queryClient, unwrap, useAction } from "../api";
import { asOptions, asText, type FlowState, type Options, useFlow } from "../flow";
import { writeEntry } from "../flow/edits";
import { sameName } from "../flow/values";
import { useDraftCall } from "../preview/usePreview";

const route = "/api/workspaces/{workspace}/drafts/{draft}/parameters";

export interface Declared {
  name: string;
  isSensitive: boolean;
  options: Options;
}

export function declaredIn(flow: Options): Declared[] {
  return Object.entries(asOptions(flow.parameters)).map(([name, value]) => {
    const options = asOptions(value);
    return { name, options, isSensitive: sameName(asText(options.sensitive), "true") };
  });
}

export function parameterNameProblem(flow: Options, name: string): string | undefined {
  if (!/^[\p{L}_][^${}]*$/u.test(name)) return "A name starts with a letter, and has no $ or braces.";
  return declaredIn(flow).some((each) => sameName(each.name, name))
    ? "The flow has this parameter already."
    : undefined;
}

export function declare({ edit }: FlowState, name: string, options: Options): void {
  edit((document) => writeEntry(document, "parameters", name, document.createNode(options, { flow: true })));
}

/** The server's view of the parameters, which goes by the saved draft. */
export function useParameters() {
  const { draftId, flow, check, save } = useFlow();
  const { params } = useDraftCall();
  const shape = declaredIn(flow).map(({ name, isSensitive }) => [name, isSensitive]);
  return useQuery({
    queryKey: ["parameters", draftId, shape, check?.unset_parameters],
    queryFn: async () => {
      await save();
      return unwrap(api.GET(route, { params }));
    },
    placeholderData: (previous) => previous,
  });
}

/** Saves the draft and sets values, or clears those that are null. A running test session takes them too. */
export function useSetParameters(onSuccess?: () => void) {
  const { draftId, save } = useFlow();
  const { params, previews } = useDraftCall();
  const run = async (values: Record<string, string | null>) => {
    if (!(await save())) throw new Error("The values were not set, because the draft could not be saved");
    await unwrap(api.PUT(route, { params, body: { values } }));
    void queryClient.invalidateQueries({ queryKey: previews });
  };
  return useAction(run, { refresh: ["parameters", draftId], onSuccess });
}
