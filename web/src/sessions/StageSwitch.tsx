import { Switch } from "@mantine/core";

import { useWorkspace } from "../api";
import { formatCount } from "../ui";
import { type SessionStage, useSessionStage, useSwitchStages } from "./api";
import { Problems } from "./Problems";
import classes from "./sessions.module.css";

export interface StageSwitchProps {
  /** The stage's name. */
  stage: string;
}

const titles: Record<SessionStage["state"], string> = {
  stopped: "Stopped",
  running: "Running",
  held_back: "Held back",
  finished: "Finished",
  failed: "Failed",
  invalid: "Cannot run",
};

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

function shortCount(count: number): string {
  return count < 100_000 ? formatCount(count) : compact.format(count);
}

function ActiveStage({ stage }: { stage: SessionStage }) {
  const { canEdit } = useWorkspace();
  const switchStages = useSwitchStages();
  const { name, state, rows_in: rowsIn, rows_out: rowsOut, rows_rejected: rejected, problems } = stage;
  return (
    <>
      <Switch
        size="xs"
        aria-label={`Run ${name}`}
        classNames={{ input: classes.switchInput }}
        checked={switchStages.isPending ? switchStages.variables.running : stage.running}
        disabled={!canEdit}
        onChange={({ currentTarget }) => switchStages.mutate({ running: currentTarget.checked, stages: [name] })}
      />
      <div role="group" aria-label={`Test of ${name}`} className={classes.figures} data-state={state}>
        <strong title={state === "held_back" ? "A queue that it feeds is full" : undefined}>{titles[state]}</strong>
        {problems.length > 0 && <Problems label={`Problems of ${name}`} problems={problems} />}
        <span title={`${formatCount(rowsIn)} in, ${formatCount(rowsOut)} out, ${formatCount(rejected)} rejected`}>
          {shortCount(rowsIn)} in, {shortCount(rowsOut)} out
        </span>
      </div>
    </>
  );
}

/** Starts and stops one stage, on its tile, and puts its figures above that. Only while a test session is active. */
export function StageSwitch({ stage: name }: StageSwitchProps) {
  const stage = useSessionStage(name);
  return stage && <ActiveStage stage={stage} />;
}
