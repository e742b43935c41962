import { Group } from "@mantine/core";

import classes from "./Designer.module.css";
import { StageIcon } from "./StageIcon";
import { fullTitle, type StageType, summaryOf } from "./stageTypes";

/** The content of a menu's entry for a type of stage. The summary is drawn by CSS, to keep it out of the entry's name. */
export function StageChoice({ type }: { type: StageType }) {
  return (
    <Group gap={10} wrap="nowrap">
      <StageIcon role={type.role} type={type.name} />
      <div className={classes.choiceText} data-summary={summaryOf(type)}>
        {fullTitle(type)}
      </div>
    </Group>
  );
}
