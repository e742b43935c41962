import { Badge, Tabs } from "@mantine/core";
import { IconClick } from "@tabler/icons-react";

import { useFlow } from "../flow";
import { RuntimeErrors } from "../jobs/RuntimeErrors";
import { EmptyState } from "../ui";
import { AuthoringErrors } from "./AuthoringErrors";
import classes from "./preview.module.css";
import { StagePreview } from "./StagePreview";

/** The tabs beneath the canvas, for the flow of `useFlow()`. Fills its parent, which must have a height. */
export function BottomPane() {
  const { stages, selected, check } = useFlow();
  const stage = stages.find(({ name }) => name === selected);
  // An empty canvas is a beginning, not a fault.
  const problems = stages.length > 0 ? (check?.problems ?? []) : [];
  return (
    <Tabs
      defaultValue="preview"
      keepMounted={false}
      classNames={{ root: classes.pane, list: classes.tabs, panel: classes.body }}
    >
      <Tabs.List aria-label="Preview and errors">
        <Tabs.Tab value="preview">Data preview</Tabs.Tab>
        <Tabs.Tab
          value="authoring"
          rightSection={
            problems.length > 0 && (
              <Badge size="sm" color={problems.some(({ level }) => level === "error") ? "red" : "yellow"}>
                {problems.length}
              </Badge>
            )
          }
        >
          Authoring errors
        </Tabs.Tab>
        <Tabs.Tab value="runtime">Runtime errors</Tabs.Tab>
      </Tabs.List>
      <Tabs.Panel value="preview">
        {stage ? (
          <StagePreview key={stage.name} stage={stage} />
        ) : (
          <EmptyState
            compact
            icon={IconClick}
            title={stages.length > 0 ? "Select a tile to see its rows" : "Add an input to see its rows"}
            description="A preview runs on a sample. It writes nothing, and follows your edits as you type."
          />
        )}
      </Tabs.Panel>
      <Tabs.Panel value="authoring">
        <AuthoringErrors />
      </Tabs.Panel>
      <Tabs.Panel value="runtime">
        <RuntimeErrors />
      </Tabs.Panel>
    </Tabs>
  );
}
