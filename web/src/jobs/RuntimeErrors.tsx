import { IconPlayerPlay } from "@tabler/icons-react";
import { useFlow } from "../flow";
import { EmptyState, Loaded } from "../ui";
import { useJobs } from "./api";
import { JobErrors } from "./JobErrors";

/** For the designer's bottom pane: the errors of the open draft's job. It fills its parent. */
export function RuntimeErrors() {
  const { draftId, select } = useFlow();
  return (
    <Loaded query={useJobs(draftId)}>
      {([job]) =>
        job && job.status !== "created" ? (
          <JobErrors job={job} onSelectStage={select} />
        ) : (
          <EmptyState
            compact
            icon={IconPlayerPlay}
            title="This flow has not run yet"
            description="Once it is started, rejected rows, outages and failures appear here."
          />
        )
      }
    </Loaded>
  );
}
