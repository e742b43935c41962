import { Alert, Badge, Box, Button, Modal, Tooltip } from "@mantine/core";
import { IconAlertCircle, IconAlertTriangle, IconClockExclamation, IconSettings } from "@tabler/icons-react";
import { useMemo, useState } from "react";

import type { Schemas } from "../api";
import { DataGrid } from "../data/DataGrid";
import { RecordViewer } from "../data/RecordViewer";
import { useFlow } from "../flow";
import { inFormWords } from "../forms/wording";
import { formatCount, plural } from "../ui";
import { describeError } from "../ui/notify";
import classes from "./preview.module.css";
import type { Preview } from "./usePreview";

interface WhyNotProps {
  stage: string;
  problems: Schemas["Problem"][] | undefined;
  error: unknown;
}

/** A line that says why a stage has no result, if it has none. */
export function WhyNot({ stage, problems, error }: WhyNotProps) {
  const problem = problems?.find(({ level }) => level === "error");
  const type = useFlow().stages.find(({ name }) => name === problem?.stage)?.type;
  const shown = error ? describeError(error) : problem && inFormWords(problem, type);
  if (!shown) return null;
  const needsSetup = !error && problem?.needs_setup;
  const Glyph = needsSetup ? IconSettings : IconAlertCircle;
  return (
    <Alert
      role="status"
      color={needsSetup ? "yellow" : "red"}
      radius={0}
      className={classes.whyNot}
      icon={<Glyph size={16} aria-hidden />}
    >
      {!error && problem?.stage !== undefined && problem.stage !== stage && <b>{problem.stage}: </b>}
      {shown.message.replace(/\.?$/, ".")} {shown.hint}
    </Alert>
  );
}

function Rejects({ preview, onReveal }: { preview: Preview; onReveal: () => void }) {
  const { rejects, rejected } = preview;
  const rows = useMemo(
    () => rejects.map(({ stage, reason, record }) => JSON.stringify({ stage, reason, record })),
    [rejects],
  );
  return (
    <Box h="50vh" className={classes.framed}>
      <DataGrid
        label="Rejected rows"
        rows={rows}
        details={(index) => (
          <RecordViewer label="Rejected record" content={rejects[index]?.record ?? rejects[index]?.reason ?? ""} />
        )}
        summary={
          <>
            {rows.length < rejected && `First ${formatCount(rows.length)} of `}
            {plural(rejected, "row")}
            {preview.withheld && rejects.some(({ withheld }) => withheld) && (
              <Button size="compact-xs" variant="subtle" ml="xs" onClick={onReveal}>
                Show raw rows
              </Button>
            )}
          </>
        }
      />
    </Box>
  );
}

/** What a preview found beside its rows: those rejected, and those that would be late. */
export function Findings({ preview, onReveal }: { preview: Preview | undefined; onReveal: () => void }) {
  const [showsRejects, setShowsRejects] = useState(false);
  return (
    <>
      {preview && preview.rejected > 0 && (
        <Button
          size="compact-xs"
          variant="light"
          color="red"
          leftSection={<IconAlertTriangle size={14} aria-hidden />}
          onClick={() => setShowsRejects(true)}
        >
          {formatCount(preview.rejected)} rejected
        </Button>
      )}
      {preview && preview.late > 0 && (
        <Tooltip label="In a live job, these rows would arrive past the flow's tolerance for events out of order.">
          <Badge color="yellow" miw="max-content" leftSection={<IconClockExclamation size={14} aria-hidden />}>
            {formatCount(preview.late)} would be late
          </Badge>
        </Tooltip>
      )}
      <Modal opened={showsRejects} title="Rejected rows" size="70rem" onClose={() => setShowsRejects(false)}>
        {preview && <Rejects preview={preview} onReveal={onReveal} />}
      </Modal>
    </>
  );
}
