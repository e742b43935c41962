import { Button, NativeSelect } from "@mantine/core";
import { IconEyeOff, IconTableOff } from "@tabler/icons-react";
import type { ReactNode } from "react";

import { type Schemas, useWorkspace } from "../api";
import { EmptyState, formatCount, plural } from "../ui";
import classes from "./preview.module.css";

export type RowSet = Schemas["RowSet"];

export function describeCount({ rows, count, withheld }: RowSet): string {
  return rows.length < count && !withheld
    ? `First ${formatCount(rows.length)} of ${plural(count, "row")}`
    : plural(count, "row");
}

export function Withheld({ onReveal }: { onReveal: () => void }) {
  const { canEdit } = useWorkspace();
  return (
    <div className={classes.centred}>
      <EmptyState
        compact
        icon={IconEyeOff}
        title="These rows are not masked yet"
        description={canEdit ? "They stay hidden until you ask." : "Only an editor can see them."}
      >
        {canEdit && (
          <Button size="xs" variant="default" onClick={onReveal}>
            Show raw rows
          </Button>
        )}
      </EmptyState>
    </div>
  );
}

/** Shows its children if the set lists any rows, and otherwise why it does not. */
export function IfRows({
  set,
  hint,
  onReveal,
  children,
}: {
  set: RowSet | undefined;
  hint: string;
  onReveal: () => void;
  children: ReactNode;
}) {
  if (set?.withheld) return <Withheld onReveal={onReveal} />;
  if (set?.rows.length) return children;
  return (
    <div className={classes.centred}>
      <EmptyState compact icon={IconTableOff} title="No rows" description={hint} />
    </div>
  );
}

interface SetChoiceProps {
  label: string;
  sets: RowSet[];
  chosen: RowSet | undefined;
  onChange: (name: string) => void;
}

export function SetChoice({ label, sets, chosen, onChange }: SetChoiceProps) {
  if (sets.length < 2) return null;
  return (
    <NativeSelect
      size="xs"
      aria-label={label}
      classNames={{ input: classes.choice }}
      data={sets.map(({ name, count }) => ({ value: name, label: `${name} (${formatCount(count)})` }))}
      value={chosen?.name}
      onChange={(event) => onChange(event.currentTarget.value)}
    />
  );
}
