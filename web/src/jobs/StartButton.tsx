import { Button, Tooltip } from "@mantine/core";
import { useState } from "react";
import { useAction, useWorkspace } from "../api";
import { useFlow, type Check } from "../flow";
import { isActive, useCreateJob, useJobs, useJobsKey, type Job } from "./api";
import { startIcon, StopButton } from "./JobControl";
import { StartDialog } from "./StartDialog";

function whyNotStart(check: Check | undefined): string | undefined {
  if (!check) return "The flow is being checked";
  const error = check.problems.find((problem) => problem.level === "error");
  if (error) return error.stage ? `${error.stage}: ${error.message}` : error.message;
  if (check.unset_parameters.length > 0) return `No value set for ${check.unset_parameters.join(", ")}`;
  return undefined;
}

/** For the designer's ribbon: starts the open draft as a job, or stops it. */
export function StartButton() {
  const { canEdit } = useWorkspace();
  const { draftId, check, saveAsNewest } = useFlow();
  const job = useJobs(draftId).data?.[0];
  const createJob = useCreateJob();
  const [asked, setAsked] = useState<{ job: Job; revision: number }>();
  const prepare = useAction(
    async () => {
      const revision = await saveAsNewest();
      if (revision === undefined) throw new Error("This version is not the saved one, so it was not started");
      return { job: await createJob(draftId), revision };
    },
    { refresh: useJobsKey(), onSuccess: setAsked },
  );
  const reason = whyNotStart(check);

  return (
    <>
      {canEdit &&
        (job && isActive(job) ? (
          <StopButton job={job} size="xs" flex="none" />
        ) : (
          // Not `disabled`, which would keep the pointer and the keyboard from the reason.
          <Tooltip label={reason} disabled={!reason} multiline maw={360}>
            <Button
              size="xs"
              flex="none"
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
      {asked && <StartDialog {...asked} live={check?.live} onClose={() => setAsked(undefined)} />}
    </>
  );
}
