import { IconActivity, IconArrowLeft, IconPlayerPause, IconPlayerPlay } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, queryClient, type Schemas, unwrap } from "../api";
import { DataGrid } from "../data/DataGrid";
import { Tool } from "../data/Tool";
import { EmptyState, Loading, plural, StatusBadge } from "../ui";
import { WhyNot } from "./Findings";
import classes from "./preview.module.css";
import { Withheld } from "./RowSets";
import { useDraftCall } from "./usePreview";

type Seen = Omit<Schemas["Tail"], "rows"> & { rows: string[] };

const rowsKept = 1000;

interface LivePreviewProps {
  input: string;
  /** Changes whenever the input may read something else. */
  source: string;
  reveal: boolean;
  onReveal: () => void;
  onClose: () => void;
}

/** An input's rows as they arrive, newest first. */
export function LivePreview({ input, source, reveal, onReveal, onClose }: LivePreviewProps) {
  const { params, text } = useDraftCall();
  const [isPaused, setPaused] = useState(false);
  const queryKey = ["tail", params.path, input, source, reveal];
  const { data, error } = useQuery({
    queryKey,
    queryFn: async ({ signal }): Promise<Seen> => {
      const seen = queryClient.getQueryData<Seen>(queryKey);
      const body = { text, input, reveal, cursor: seen?.cursor };
      const tail = await unwrap(api.POST("/api/workspaces/{workspace}/drafts/{draft}/tail", { params, body, signal }));
      return {
        ...tail,
        rows: [...tail.rows.map(({ json }) => json).reverse(), ...(seen?.rows ?? [])].slice(0, rowsKept),
      };
    },
    enabled: (query) => !isPaused || query.state.data === undefined,
    refetchInterval: (query) => (query.state.data?.live === false ? false : 1000),
    refetchOnWindowFocus: false,
    gcTime: 0,
  });

  function pause() {
    setPaused(true);
    void queryClient.cancelQueries({ queryKey });
  }

  let body = error ? null : <Loading />;
  if (data?.withheld) {
    body = <Withheld onReveal={onReveal} />;
  } else if (data?.rows.length) {
    // A row that is being read must keep still.
    body = (
      <DataGrid
        label="Live rows"
        rows={data.rows}
        onSelect={pause}
        summary={`${plural(data.rows.length, "row")}, newest first, as they arrive`}
      />
    );
  } else if (data) {
    body = (
      <EmptyState
        compact
        icon={IconActivity}
        title="Waiting for rows"
        description={data.note ?? "They appear here as they reach the input."}
      />
    );
  }
  return (
    <div className={classes.pane}>
      <div className={classes.toolbar}>
        <Tool icon={IconArrowLeft} onClick={onClose}>
          Back to the sample
        </Tool>
        <div className={classes.summary}>
          <StatusBadge tone={isPaused ? "neutral" : "good"}>{isPaused ? "Paused" : "Live"}</StatusBadge>
        </div>
        <Tool icon={isPaused ? IconPlayerPlay : IconPlayerPause} onClick={isPaused ? () => setPaused(false) : pause}>
          {isPaused ? "Resume" : "Pause"}
        </Tool>
      </div>
      <WhyNot stage={input} problems={undefined} error={error} />
      <div className={classes.body}>{body}</div>
    </div>
  );
}
