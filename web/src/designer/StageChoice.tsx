import { Group, Text } from "@mantine/core";

import { StageIcon } from "./StageIcon";
import { fullTitle, type StageType, summaryOf } from "./stageTypes";

/** The content of a menu's entry for a type of stage. */
export function StageChoice({ type }: { type: StageType }) {
  return (
    <Group gap={10} wrap="nowrap" title={summaryOf(type)}>
      <StageIcon role={type.role} type={type.name} />
      <div>
        <Text size="sm" fw={550} lh={1.3}>
          {fullTitle(type)}
        </Text>
        <Text size="xs" c="dimmed" lh={1.3} lineClamp={1}>
          {summaryOf(type)}
        </Text>
      </div>
    </Group>
  );
}
