import { Anchor, Box, Button, Group, NativeSelect, Stack, Table, Text } from "@mantine/core";
import { IconCircleCheck, IconDownload } from "@tabler/icons-react";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, unwrap, useWorkspace, type Schemas } from "../api";
import { EmptyState, formatCount, formatTime, Loaded, StatusBadge, type Tone } from "../ui";
import { refreshInterval, useJobsKey, type Job } from "./api";

type Level = Schemas["JobErrorLevel"];

const levels: Record<Level, { label: string; tone: Tone }> = {
  warning: { label: "Warning", tone: "warning" },
  error: { label: "Error", tone: "bad" },
  critical: { label: "Critical", tone: "bad" },
};

const spans = [
  { value: "", label: "Any time" },
  { value: "5", label: "Last 5 minutes" },
  { value: "60", label: "Last hour" },
  { value: "1440", label: "Last 24 hours" },
  { value: "10080", label: "Last 7 days" },
];

interface JobErrorsProps {
  job: Job;
  onSelectStage?: (stage: string) => void;
}

/** A job's errors and notices, with their filters. Fills its parent, if that has a height. */
export function JobErrors({ job, onSelectStage }: JobErrorsProps) {
  const { path, canEdit } = useWorkspace();
  const [level, setLevel] = useState<Level | "">("");
  const [minutes, setMinutes] = useState("");
  const errors = useQuery({
    queryKey: [...useJobsKey(), "errors", job.id, job.status, level, minutes],
    queryFn: () => {
      const since = minutes ? new Date(Date.now() - Number(minutes) * 60_000).toISOString() : undefined;
      const params = { path: { ...path, job: job.id }, query: { level: level || undefined, since } };
      return unwrap(api.GET("/api/workspaces/{workspace}/jobs/{job}/errors", { params }));
    },
    refetchInterval: Math.max(refreshInterval([job]), 1000),
    placeholderData: keepPreviousData,
  });

  return (
    <Stack gap={0} h="100%">
      <Group gap="xs" px="md" py={8}>
        <NativeSelect
          size="xs"
          aria-label="Level"
          data={[
            { value: "", label: "All levels" },
            ...Object.entries(levels).map(([value, { label }]) => ({ value, label })),
          ]}
          value={level}
          onChange={(event) => setLevel(event.currentTarget.value as Level | "")}
        />
        <NativeSelect
          size="xs"
          aria-label="Time span"
          data={spans}
          value={minutes}
          onChange={(event) => setMinutes(event.currentTarget.value)}
        />
        {canEdit && errors.data?.some((error) => error.rejects_rows) && (
          <Button
            component="a"
            href={`/api/workspaces/${encodeURIComponent(path.workspace)}/jobs/${job.id}/rejects`}
            download
            size="xs"
            variant="default"
            ml="auto"
            leftSection={<IconDownload size={14} aria-hidden />}
          >
            Download rejected rows
          </Button>
        )}
      </Group>
      <Box flex={1} mih={0} style={{ overflow: "auto" }} tabIndex={errors.data?.length ? 0 : undefined}>
        <Loaded query={errors}>
          {(list) =>
            list.length > 0 ? (
              <ErrorTable errors={list} onSelectStage={onSelectStage} />
            ) : (
              <EmptyState
                compact
                icon={IconCircleCheck}
                title="No runtime errors"
                description={
                  level || minutes ? "None match these filters." : "Rejected rows, outages and failures appear here."
                }
              />
            )
          }
        </Loaded>
      </Box>
    </Stack>
  );
}

function ErrorTable({ errors, onSelectStage }: { errors: Schemas["JobError"][] } & Omit<JobErrorsProps, "job">) {
  return (
    <Table aria-label="Runtime errors" stickyHeader>
      <Table.Thead>
        <Table.Tr>
          <Table.Th w={100}>Level</Table.Th>
          <Table.Th w={200}>Last seen</Table.Th>
          <Table.Th w={140}>Stage</Table.Th>
          <Table.Th>Message</Table.Th>
          <Table.Th ta="right">Count</Table.Th>
        </Table.Tr>
      </Table.Thead>
      <Table.Tbody>
        {errors.map(({ id, level, stage, message, hint, count, first_at, last_at }) => (
          <Table.Tr key={id} style={{ verticalAlign: "top" }}>
            <Table.Td>
              <StatusBadge tone={levels[level].tone}>{levels[level].label}</StatusBadge>
            </Table.Td>
            <Table.Td title={`First seen ${formatTime(first_at)}`} style={{ whiteSpace: "nowrap" }}>
              {formatTime(last_at)}
            </Table.Td>
            <Table.Td>
              {stage && onSelectStage ? (
                <Anchor component="button" size="sm" onClick={() => onSelectStage(stage)}>
                  {stage}
                </Anchor>
              ) : (
                stage
              )}
            </Table.Td>
            <Table.Td style={{ overflowWrap: "anywhere" }}>
              {message}
              {hint && (
                <Text size="xs" c="dimmed">
                  {hint}
                </Text>
              )}
            </Table.Td>
            <Table.Td ta="right">{formatCount(count)}</Table.Td>
          </Table.Tr>
        ))}
      </Table.Tbody>
    </Table>
  );
}
