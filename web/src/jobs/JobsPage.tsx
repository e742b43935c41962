import { Anchor, Button, Group, Menu, NativeSelect, Table } from "@mantine/core";
import { IconChartLine, IconPencil, IconPlayerPlay, IconRefresh, IconSearch, IconTrash } from "@tabler/icons-react";
import { useState } from "react";
import { Link } from "react-router";
import { useWorkspace } from "../api";
import {
  EmptyState,
  formatBytes,
  formatCount,
  formatTime,
  IconButton,
  Loaded,
  matchesSearch,
  Page,
  Panel,
  RowMenu,
  SearchInput,
  TimeAgo,
} from "../ui";
import { useDeleteJob, useJobs, type Job } from "./api";
import { JobControl } from "./JobControl";
import { DraftDiffers, JobStatus, statuses, whyNoWatermark } from "./JobStatus";

export function JobsPage() {
  const { link } = useWorkspace();
  const jobs = useJobs();
  const [search, setSearch] = useState("");
  const [status, setStatus] = useState("");

  function list(all: Job[]) {
    const shown = all.filter((job) => matchesSearch(search, job.name) && (!status || job.status === status));
    if (shown.length > 0) return <JobTable jobs={shown} />;
    if (all.length > 0)
      return <EmptyState icon={IconSearch} title="No job matches" description="Try another name or status." />;
    return (
      <EmptyState
        icon={IconPlayerPlay}
        title="No jobs yet"
        description="Open a draft and press Start. Its job then runs on the server, and is listed here."
      >
        <Button component={Link} to={link("drafts")} variant="default">
          Go to drafts
        </Button>
        <Button component={Link} to={link("gallery")}>
          Browse templates
        </Button>
      </EmptyState>
    );
  }

  return (
    <Page
      title="Jobs"
      description="Drafts that have been started. A running job goes on after a restart of the server."
    >
      <Group gap="xs">
        <SearchInput label="Filter by name" value={search} onChange={setSearch} />
        <NativeSelect
          aria-label="Status"
          data={[
            { value: "", label: "Any status" },
            ...Object.entries(statuses).map(([value, { label }]) => ({ value, label })),
          ]}
          value={status}
          onChange={(event) => setStatus(event.currentTarget.value)}
        />
        <IconButton
          label="Refresh"
          icon={IconRefresh}
          variant="default"
          size="input-sm"
          onClick={() => void jobs.refetch()}
        />
      </Group>
      <Panel>
        <Loaded query={jobs}>{list}</Loaded>
      </Panel>
    </Page>
  );
}

function JobTable({ jobs }: { jobs: Job[] }) {
  return (
    <Table aria-label="Jobs" highlightOnHover style={{ whiteSpace: "nowrap" }}>
      <Table.Thead>
        <Table.Tr>
          <Table.Th>Name</Table.Th>
          <Table.Th>Status</Table.Th>
          <Table.Th>Cores and memory</Table.Th>
          <Table.Th ta="right">Rows in</Table.Th>
          <Table.Th ta="right">Rows out</Table.Th>
          <Table.Th>Watermark</Table.Th>
          <Table.Th>Started</Table.Th>
          <Table.Th ta="right">Actions</Table.Th>
        </Table.Tr>
      </Table.Thead>
      <Table.Tbody>
        {jobs.map((job) => (
          <JobRow key={job.id} job={job} />
        ))}
      </Table.Tbody>
    </Table>
  );
}

function JobRow({ job }: { job: Job }) {
  const { link, canEdit } = useWorkspace();
  const remove = useDeleteJob();
  return (
    <Table.Tr>
      <Table.Td style={{ whiteSpace: "normal", overflowWrap: "anywhere" }}>
        <Group gap={8}>
          <Anchor component={Link} to={link(`jobs/${job.id}`)} size="sm" fw={550}>
            {job.name}
          </Anchor>
          <DraftDiffers job={job} />
        </Group>
      </Table.Td>
      <Table.Td title={job.failure?.message}>
        <JobStatus job={job} />
      </Table.Td>
      <Table.Td>
        {job.settings.cores} · {formatBytes(job.settings.memory)}
      </Table.Td>
      <Table.Td ta="right">{formatCount(job.rows_read)}</Table.Td>
      <Table.Td ta="right">{formatCount(job.rows_written)}</Table.Td>
      <Table.Td>{job.watermark ? formatTime(job.watermark) : <span title={whyNoWatermark}>None</span>}</Table.Td>
      <Table.Td>{job.started_at ? <TimeAgo time={job.started_at} /> : "Never"}</Table.Td>
      <Table.Td>
        <Group gap={6} justify="flex-end" wrap="nowrap">
          {canEdit && <JobControl job={job} size="xs" variant="default" />}
          <RowMenu name={job.name}>
            <Menu.Item
              component={Link}
              to={link(`jobs/${job.id}`)}
              leftSection={<IconChartLine size={15} aria-hidden />}
            >
              Open metrics
            </Menu.Item>
            <Menu.Item
              component={Link}
              to={link(`drafts/${job.draft}`)}
              leftSection={<IconPencil size={15} aria-hidden />}
            >
              Open in designer
            </Menu.Item>
            {canEdit && (
              <Menu.Item
                color="red"
                leftSection={<IconTrash size={15} aria-hidden />}
                onClick={() => remove.mutate(job)}
              >
                Delete
              </Menu.Item>
            )}
          </RowMenu>
        </Group>
      </Table.Td>
    </Table.Tr>
  );
}
