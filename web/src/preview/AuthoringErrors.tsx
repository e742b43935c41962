import { Anchor, Table, Text } from "@mantine/core";
import { IconCircleCheck } from "@tabler/icons-react";

import type { Schemas } from "../api";
import { fullTitle, typeOf } from "../designer/stageTypes";
import { useFlow } from "../flow";
import { useCatalog } from "../flow/catalog";
import { inFormWords } from "../forms/wording";
import { EmptyState, Loading, StatusBadge } from "../ui";
import classes from "./preview.module.css";

export function AuthoringErrors() {
  const { check, stages, view, select, showPane, showView } = useFlow();
  const types = useCatalog().data?.stages ?? [];
  if (!check) return <Loading />;
  if (check.problems.length === 0) {
    return (
      <EmptyState
        compact
        icon={IconCircleCheck}
        title="No authoring errors"
        description="The flow is checked again after each edit."
      />
    );
  }

  function goTo({ stage, option, range }: Schemas["Problem"]) {
    const [key] = option ?? [];
    if (stage !== undefined) select(stage);
    if (view !== "yaml" && stage !== undefined) showPane({ kind: "stage", option: key?.toString() });
    else if (view !== "yaml" && (key === "parameters" || key === "settings")) showPane({ kind: key });
    else if (range) showView("yaml", range.line);
  }

  return (
    <Table aria-label="Authoring errors" stickyHeader highlightOnHover verticalSpacing={6}>
      <Table.Thead>
        <Table.Tr>
          <Table.Th w={180}>Tile</Table.Th>
          <Table.Th w={160}>Tile type</Table.Th>
          <Table.Th w={110}>Level</Table.Th>
          <Table.Th>Description</Table.Th>
        </Table.Tr>
      </Table.Thead>
      <Table.Tbody>
        {check.problems.map((problem, index) => {
          const stage = stages.find(({ name }) => name === problem.stage);
          const type = stage && typeOf(types, stage);
          const { message, hint } = inFormWords(problem, stage?.type);
          const isError = problem.level === "error";
          return (
            <Table.Tr key={index} className={classes.problem} onClick={() => goTo(problem)}>
              <Table.Td>
                <Anchor component="button" size="sm" ta="left">
                  {stage?.label ?? problem.stage ?? "The flow"}
                </Anchor>
              </Table.Td>
              <Table.Td>{type ? fullTitle(type) : stage?.type}</Table.Td>
              <Table.Td>
                <StatusBadge tone={isError ? "bad" : "warning"}>{isError ? "Error" : "Warning"}</StatusBadge>
              </Table.Td>
              <Table.Td>
                {message}
                <Text size="xs" c="dimmed">
                  {hint}
                </Text>
              </Table.Td>
            </Table.Tr>
          );
        })}
      </Table.Tbody>
    </Table>
  );
}
