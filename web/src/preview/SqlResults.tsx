import { Badge, Button, Tabs } from "@mantine/core";
import { IconPlayerPlay, IconRefresh, IconSql } from "@tabler/icons-react";
import { useMemo, useState } from "react";

import { useAction, useWorkspace } from "../api";
import data from "../data/data.module.css";
import { DataGrid } from "../data/DataGrid";
import { type Stage, useFlow } from "../flow";
import { EmptyState, formatCount } from "../ui";
import { Findings, WhyNot } from "./Findings";
import { PlanGraph } from "./PlanGraph";
import classes from "./preview.module.css";
import { describeCount, IfRows, type RowSet } from "./RowSets";
import { describeSample, type SampleInfo, SampleTools } from "./SampleTools";
import { fetchPreview, type Preview, useDraftCall } from "./usePreview";

export interface SqlResultsProps {
  /** The id of a `sql` step. */
  stage: string;
}

const mostRows = 100_000;

function inputsBefore(stage: string, stages: Stage[]): Stage[] {
  const reached = new Set([stage]);
  for (const name of reached) {
    for (const upstream of stages.find((other) => other.name === name)?.from ?? []) reached.add(upstream.stage);
  }
  return stages.filter(({ name, role }) => role === "input" && reached.has(name));
}

function Result({ set, onReveal }: { set: RowSet; onReveal: () => void }) {
  const rows = useMemo(() => set.rows.map(({ json }) => json), [set]);
  return (
    <IfRows set={set} hint="The query gives none for this sample." onReveal={onReveal}>
      <DataGrid label={`Results of ${set.name}`} rows={rows} fields={set.fields} summary={describeCount(set)} />
    </IfRows>
  );
}

function SqlTest({ stage }: SqlResultsProps) {
  const { stages } = useFlow();
  const { canEdit } = useWorkspace();
  const { params, text } = useDraftCall();
  const [tab, setTab] = useState<string | null>(null);
  const [samples, setSamples] = useState(new Map<string, SampleInfo | undefined>());
  const [good, setGood] = useState<{ preview: Preview; text: string | undefined; reveal: boolean; samples: unknown }>();
  const test = useAction(
    async (reveal: boolean) => {
      const preview = await fetchPreview(params, { stage, text, reveal, limit: mostRows });
      if (preview.status === "ok") {
        const used = new Map(preview.samples.map((info) => [info.input, info]));
        setSamples(used);
        setGood({ preview, text, reveal, samples: used });
      }
      return preview;
    },
    { inlineError: true },
  );

  const outputs = good?.preview.after ?? [];
  const tabs = outputs.map(({ name }) => `output-${encodeURIComponent(name)}`);
  const isStale = good && (good.text !== text || good.samples !== samples);
  const RunIcon = good ? IconRefresh : IconPlayerPlay;
  return (
    <Tabs
      value={tab === "plan" || (tab !== null && tabs.includes(tab)) ? tab : (tabs[0] ?? "results")}
      onChange={setTab}
      keepMounted={false}
      classNames={{ root: classes.pane, list: classes.tabs, panel: classes.body }}
    >
      {inputsBefore(stage, stages).map(({ name, label }) => {
        const info = samples.get(name);
        return (
          <div key={name} role="group" aria-label={`Sample of ${label}`} className={classes.toolbar}>
            <div className={classes.summary}>
              <b>{label}</b> {info && describeSample(info)}
            </div>
            {canEdit && (
              <SampleTools
                input={name}
                info={info}
                reveal={good?.reveal ?? false}
                onChange={(fresh) => setSamples((known) => new Map(known).set(name, fresh))}
              />
            )}
          </div>
        );
      })}
      <div className={classes.tabBar}>
        <Tabs.List aria-label="Results and plan">
          {outputs.map(({ name, count }, index) => (
            <Tabs.Tab
              key={name}
              value={tabs[index] ?? ""}
              rightSection={
                <Badge size="sm" color="gray">
                  {formatCount(count)}
                </Badge>
              }
            >
              {name}
            </Tabs.Tab>
          ))}
          {outputs.length === 0 && <Tabs.Tab value="results">Results</Tabs.Tab>}
          <Tabs.Tab value="plan">Plan</Tabs.Tab>
        </Tabs.List>
        {isStale && <span className={classes.aside}>Changed since this test</span>}
        <Findings preview={good?.preview} onReveal={() => test.mutate(true)} />
        <Button
          size="compact-sm"
          leftSection={<RunIcon size={14} aria-hidden />}
          loading={test.isPending}
          onClick={() => test.mutate(false)}
        >
          {good ? "Rerun" : "Test"}
        </Button>
      </div>
      <Tabs.Panel value="results">
        <EmptyState
          compact
          icon={IconSql}
          title="Test the query to see its results"
          description="It runs on a sample of each input, or on a file that you upload, and writes nothing."
        />
      </Tabs.Panel>
      {outputs.map((set, index) => (
        <Tabs.Panel key={set.name} value={tabs[index] ?? ""} className={isStale ? data.stale : undefined}>
          <Result set={set} onReveal={() => test.mutate(true)} />
        </Tabs.Panel>
      ))}
      <Tabs.Panel value="plan">
        <PlanGraph stage={stage} />
      </Tabs.Panel>
      {tab !== "plan" && <WhyNot stage={stage} problems={test.data?.problems} error={test.error} />}
    </Tabs>
  );
}

/** Tests a query and shows its results and plan. Fills its parent, which must have a height. */
export function SqlResults({ stage }: SqlResultsProps) {
  return <SqlTest key={stage} stage={stage} />;
}
