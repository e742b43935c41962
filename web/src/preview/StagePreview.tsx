import { IconActivity, IconColumns2, IconEyeOff, IconRefresh, IconTable } from "@tabler/icons-react";
import { useState } from "react";

import { useAction, useWorkspace } from "../api";
import { splitPath } from "../code/vocabulary";
import data from "../data/data.module.css";
import { DetailsTool, Tool } from "../data/Tool";
import { asText, type Stage, useFlow } from "../flow";
import { itemsOf } from "../forms/descriptors";
import { EmptyState, Loading } from "../ui";
import { Comparison } from "./Comparison";
import { Findings, WhyNot } from "./Findings";
import { LivePreview } from "./LivePreview";
import classes from "./preview.module.css";
import { describeOrigin, describeSample, SampleTools } from "./SampleTools";
import { fetchPreview, useDraftCall, usePreview } from "./usePreview";

interface SampledProps {
  stage: Stage;
  reveal: boolean;
  onReveal: (reveal: boolean) => void;
  onGoLive: () => void;
}

function SampledPreview({ stage, reveal, onReveal, onGoLive }: SampledProps) {
  const { canEdit } = useWorkspace();
  const { check } = useFlow();
  const { params, text, previews } = useDraftCall();
  const { answer, error, good, isFetching } = usePreview(stage.name, reveal);
  const [showsBefore, setShowsBefore] = useState(stage.role === "step");
  const [showsDetails, setShowsDetails] = useState(false);
  const refresh = useAction(() => fetchPreview(params, { stage: stage.name, text, refresh: true, limit: 0 }), {
    refresh: previews,
  });

  const isInput = stage.role === "input";
  const isLive = check?.stages.some(({ name, live }) => name === stage.name && live);
  const samples = (answer?.samples.length ? answer : good)?.samples ?? [];
  const about = samples
    .map((info) => `${info.input}: ${describeSample(info)}${info.note ? ` (${info.note})` : ""}`)
    .join(" · ");
  return (
    <div className={classes.pane}>
      <div className={classes.toolbar}>
        <div className={classes.summary} title={about}>
          <b>{stage.label}</b> {!isInput && about}
        </div>
        <Findings preview={good} onReveal={() => onReveal(true)} />
        {reveal && (
          <Tool icon={IconEyeOff} onClick={() => onReveal(false)}>
            Hide raw rows
          </Tool>
        )}
        {isInput && canEdit && isLive && (
          <Tool icon={IconActivity} onClick={onGoLive}>
            Live preview
          </Tool>
        )}
        {isInput && canEdit && <SampleTools input={stage.name} info={samples[0]} reveal={reveal} />}
        {!isInput && (
          <Tool icon={IconColumns2} pressed={showsBefore} onClick={() => setShowsBefore(!showsBefore)}>
            Before and after
          </Tool>
        )}
        <DetailsTool shown={showsDetails} onChange={setShowsDetails} />
        <Tool
          icon={IconRefresh}
          title="Sample the inputs again"
          loading={refresh.isPending}
          onClick={() => refresh.mutate()}
        >
          Refresh
        </Tool>
      </div>
      <div className={`${classes.body} ${good !== answer || error ? data.stale : ""}`} aria-busy={isFetching}>
        {good ? (
          <Comparison
            preview={good}
            note={isInput ? describeOrigin(samples[0]) : undefined}
            notable={stage.type === "mask" ? splitPath(asText(itemsOf(stage.options.fields)[0]))[0] : undefined}
            showsBefore={showsBefore}
            showsDetails={showsDetails}
            onOpenDetails={() => setShowsDetails(true)}
            onReveal={() => onReveal(true)}
          />
        ) : (answer ?? error) ? (
          <EmptyState
            compact
            icon={IconTable}
            title="No preview yet"
            description="Rows appear here as soon as this tile and those before it are set up."
          />
        ) : (
          <Loading />
        )}
      </div>
      <WhyNot stage={stage.name} problems={answer?.problems} error={error} />
    </div>
  );
}

/** Give it the stage's name as a key, so that raw rows are asked for anew on each tile. */
export function StagePreview({ stage }: { stage: Stage }) {
  const { flow } = useFlow();
  const [reveal, setReveal] = useState(false);
  const [isLive, setLive] = useState(false);
  if (!isLive)
    return <SampledPreview stage={stage} reveal={reveal} onReveal={setReveal} onGoLive={() => setLive(true)} />;
  return (
    <LivePreview
      input={stage.name}
      source={JSON.stringify([stage.options, flow.connections, flow.datasets, flow.parameters])}
      reveal={reveal}
      onReveal={() => setReveal(true)}
      onClose={() => setLive(false)}
    />
  );
}
