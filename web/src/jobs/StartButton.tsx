import { Anchor, Button, Group, Text, Tooltip } from "@mantine/core";
import { useState } from "react";
import { Link } from "react-router";
import { useAction, useWorkspace } from "../api";
import { useFlow, type Check } from "../flow";
import { formatCount } from "../ui";
import { isActive, useCreateJob, useJobs, useJobsKey, type Job } from "./api";
import { startIcon, StopButton } from "./JobControl";
import { DraftDiffers, JobStatus } from "./JobStatus";
import { outputPage } from "./JobOutputs";
import { StartDialog } from "./StartDialog";

function whyNotStart(check: Check | undefined): string | undefined {
  if (!check) return "The flow is being checked";
  const error = check.problems.find((problem) => problem.level === "error");
  if (error) return error.stage ? `${error.stage}: ${error.message}` : error.message;
  if (check.unset_parameters.length > 0) return `No value set for ${check.unset_parameters.join(", ")}`;
  return undefined;
}

function JobSummary({ job }: { job: Job }) {
  const { link } = useWorkspace();
  const [first, ...others] = new Set(job.outputs.map(outputPage));
  const output = others.length > 0 ? `jobs/${job.id}` : first;
  return (
    <Group role="group" aria-label="Job" gap={10} wrap="nowrap" style={{ whiteSpace: "nowrap" }}>
      <span role="status">
        <Anchor
          component={Link}
          to={link(`jobs/${job.id}`)}
          title="Open the job's metrics"
          display="flex"
          underline="never"
        >
          <JobStatus job={job} />
        </Anchor>
      </span>
      {isActive(job) && <DraftDiffers job={job} />}
      <Text size="xs" c="dimmed" style={{ fontVariantNumeric: "tabular-nums" }}>
        {formatCount(job.rows_read)} in, {formatCount(job.rows_written)} out
        {job.rows_rejected > 0 && `, ${formatCount(job.rows_rejected)} rejected`}
      </Text>
      {output && (
        <Anchor component={Link} to={link(output)} size="xs">
          View output
        </Anchor>
      )}
    </Group>
  );
}

/** For the designer's ribbon: starts the open draft as a job, then shows how that goes. */
export function StartButton() {
  const { canEdit } = useWorkspace();
  const { draftId, check, save } = useFlow();
  const job = useJobs(draftId).data?.[0];
  const createJob = useCreateJob();
  const [asked, setAsked] = useState<Job>();
  const prepare = useAction(
    async () => {
      if (!(await save())) throw new Error("The draft could not be saved, so it was not started");
      return createJob(draftId);
    },
    { refresh: useJobsKey(), onSuccess: setAsked },
  );
  const reason = whyNotStart(check);

  return (
    <Group gap={10} wrap="nowrap">
      {job && job.status !== "created" && <JobSummary job={job} />}
      {canEdit &&
        (job && isActive(job) ? (
          <StopButton job={job} size="xs" />
        ) : (
          // Not `disabled`, which would keep the pointer and the keyboard from the reason.
          <Tooltip label={reason} disabled={!reason} multiline maw={360}>
            <Button
              size="xs"
              leftSection={startIcon}
              data-disabled={reason ? true : undefined}
              aria-disabled={Boolean(reason)}
              aria-description={reason}
              loading={prepare.isPending}
              onClick={() => reason ?? prepare.mutate()}
            >
              Start
            </Button>
          </Tooltip>
        ))}
      {asked && <StartDialog job={asked} live={check?.live} onClose={() => setAsked(undefined)} />}
    </Group>
  );
}
