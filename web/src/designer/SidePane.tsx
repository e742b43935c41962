import { Title } from "@mantine/core";
import { IconX } from "@tabler/icons-react";

import { type Pane, useFlow } from "../flow";
import { FlowSettingsPane } from "../forms/FlowSettingsPane";
import { ParametersPane } from "../forms/ParametersPane";
import { StagePane } from "../forms/StagePane";
import { IconButton, RowMenu } from "../ui";
import classes from "./Designer.module.css";
import { focusTile } from "./focus";
import type { Tile } from "./graph";
import { StageItems } from "./menus";
import { StageIcon } from "./StageIcon";

const titles = { stage: "Stage settings", parameters: "Parameters", settings: "Flow options" };

export function SidePane({ pane, tile: selectedTile }: { pane: Pane; tile: Tile | undefined }) {
  const { showPane, view } = useFlow();
  const tile = pane.kind === "stage" ? selectedTile : undefined;
  function close() {
    showPane(undefined);
    if (tile && view === "canvas") focusTile(tile.name);
  }
  return (
    <aside aria-label={titles[pane.kind]} className={classes.column}>
      <div className={classes.paneHead}>
        {tile && <StageIcon role={tile.role} type={tile.type} size={24} />}
        <Title order={2} size="h4" flex={1} lineClamp={1}>
          {tile?.label ?? titles[pane.kind]}
        </Title>
        {tile && (
          <RowMenu name={tile.label}>
            <StageItems stages={[tile.name]} />
          </RowMenu>
        )}
        <IconButton icon={IconX} label="Close pane" onClick={close} />
      </div>
      <div className={classes.fill}>
        {tile && <StagePane stage={tile.name} />}
        {pane.kind === "parameters" && <ParametersPane focus={pane.parameter} />}
        {pane.kind === "settings" && <FlowSettingsPane />}
      </div>
    </aside>
  );
}
