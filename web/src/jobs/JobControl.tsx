import { Button, type ButtonProps } from "@mantine/core";
import { IconPlayerPlayFilled, IconPlayerStopFilled } from "@tabler/icons-react";
import { useState } from "react";
import { isActive, useStopJob, type Job } from "./api";
import { StartDialog } from "./StartDialog";

export const startIcon = <IconPlayerPlayFilled size={13} aria-hidden />;

export function StopButton({ job, ...button }: { job: Job } & ButtonProps) {
  const stop = useStopJob();
  return (
    <Button
      variant="default"
      leftSection={<IconPlayerStopFilled size={13} aria-hidden />}
      loading={stop.isPending || job.status === "stopping"}
      onClick={() => stop.mutate(job)}
      {...button}
    >
      Stop
    </Button>
  );
}

/** Start, with its dialog, or Stop. */
export function JobControl({ job, ...button }: { job: Job } & ButtonProps) {
  const [isAsking, setAsking] = useState(false);
  return (
    <>
      {isActive(job) ? (
        <StopButton job={job} {...button} />
      ) : (
        <Button leftSection={startIcon} onClick={() => setAsking(true)} {...button}>
          Start
        </Button>
      )}
      {isAsking && <StartDialog job={job} onClose={() => setAsking(false)} />}
    </>
  );
}
