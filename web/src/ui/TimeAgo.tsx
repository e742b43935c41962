import { useForceUpdate, useInterval } from "@mantine/hooks";
import { formatAgo, formatTime } from "./format";

/** "5 minutes ago", kept current, with the exact time on hover. */
export function TimeAgo({ time }: { time: string }) {
  useInterval(useForceUpdate(), 30_000, { autoInvoke: true });
  return (
    <time dateTime={time} title={formatTime(time)}>
      {formatAgo(time)}
    </time>
  );
}
