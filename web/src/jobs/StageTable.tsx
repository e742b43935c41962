import { Code, Group, Progress, Stack, Table, Text, UnstyledButton } from "@mantine/core";
import { IconChevronDown, IconChevronRight, IconListDetails } from "@tabler/icons-react";
import { useState } from "react";
import type { Schemas } from "../api";
import { fullTitle } from "../designer/stageTypes";
import { useCatalog } from "../flow/catalog";
import { EmptyState, formatCount, formatDuration } from "../ui";

type Stage = Schemas["JobStage"];

/** Rows and time by stage. A stage opens to show its columns and partitioning. */
export function StageTable({ stages }: { stages: Stage[] }) {
  if (stages.length === 0)
    return (
      <EmptyState
        compact
        icon={IconListDetails}
        title="Nothing has run yet"
        description="Start the job to see the rows and time of each stage."
      />
    );
  const total = stages.reduce((sum, stage) => sum + stage.seconds, 0);
  return (
    <Table aria-label="Stages">
      <Table.Thead>
        <Table.Tr>
          <Table.Th>Stage</Table.Th>
          <Table.Th>Type</Table.Th>
          <Table.Th ta="right">Rows</Table.Th>
          <Table.Th ta="right">Rejected</Table.Th>
          <Table.Th ta="right">Time</Table.Th>
          <Table.Th w="20%">Share of time</Table.Th>
        </Table.Tr>
      </Table.Thead>
      <Table.Tbody>
        {stages.map((stage) => (
          <StageRow key={stage.name} stage={stage} share={total > 0 ? stage.seconds / total : 0} />
        ))}
      </Table.Tbody>
    </Table>
  );
}

function StageRow({ stage, share }: { stage: Stage; share: number }) {
  const [isOpen, setOpen] = useState(false);
  const type = useCatalog().data?.stages.find(({ role, name }) => role === stage.role && name === stage.type);
  const Chevron = isOpen ? IconChevronDown : IconChevronRight;
  return (
    <>
      <Table.Tr>
        <Table.Td>
          <UnstyledButton
            aria-expanded={isOpen}
            onClick={() => setOpen(!isOpen)}
            fz="sm"
            fw={550}
            display="flex"
            style={{ alignItems: "center", gap: 6 }}
          >
            <Chevron size={14} aria-hidden />
            {stage.name}
          </UnstyledButton>
        </Table.Td>
        <Table.Td c="dimmed">{type ? fullTitle(type) : stage.type}</Table.Td>
        <Table.Td ta="right">{formatCount(stage.rows)}</Table.Td>
        <Table.Td ta="right">{formatCount(stage.rejected)}</Table.Td>
        <Table.Td ta="right">{formatDuration(1000 * stage.seconds)}</Table.Td>
        <Table.Td>
          <Progress
            aria-label={`Share of time in ${stage.name}`}
            size="sm"
            color={stage.role}
            value={Math.round(100 * share)}
          />
        </Table.Td>
      </Table.Tr>
      {isOpen && (
        <Table.Tr bg="var(--surface-sunken)">
          <Table.Td colSpan={6} pl={36}>
            <StageDetail stage={stage} />
          </Table.Td>
        </Table.Tr>
      )}
    </>
  );
}

function StageDetail({ stage: { name, columns, other_columns, partitioning } }: { stage: Stage }) {
  return (
    <Stack gap={6} role="group" aria-label={`Details of ${name}`}>
      <Group gap={6}>
        <Text size="xs" c="dimmed" w={84}>
          Columns
        </Text>
        {columns.map((column, index) => (
          <Code key={index} bg="var(--surface)" bd="1px solid var(--border)">
            {column.type ? `${column.name}: ${column.type}` : column.name}
          </Code>
        ))}
        {other_columns && (
          <Text size="sm">{columns.length > 0 ? "and any others" : "Whatever fields the rows have"}</Text>
        )}
      </Group>
      <Group gap={6}>
        <Text size="xs" c="dimmed" w={84}>
          Partitioning
        </Text>
        <Text size="sm">{partitioning}</Text>
      </Group>
    </Stack>
  );
}
