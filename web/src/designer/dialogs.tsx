import { Group, Kbd, Modal, NativeSelect, SimpleGrid, Text, TextInput } from "@mantine/core";
import { useOs } from "@mantine/hooks";
import { useState } from "react";

import { useFlow } from "../flow";
import { FormDialog } from "../ui";
import { useCommands } from "./commands";
import { focusTile } from "./focus";
import { mainPort, sourceAt } from "./graph";
import { shortcuts } from "./shortcuts";

interface StageDialogProps {
  stage: string;
  onClose: () => void;
}

/** Draws a connector without a pointer. */
export function ConnectDialog({ stage, onClose }: StageDialogProps) {
  const commands = useCommands();
  const { tiles } = commands.scene.graph;
  const ports = tiles.get(stage)?.ports.map(({ name }) => name) ?? [];
  const [port, setPort] = useState(ports[0] ?? mainPort);
  const [chosen, setChosen] = useState<string>();
  const source = sourceAt(stage, port);
  const readers = [...tiles.values()].filter(({ name }) => !commands.connectionProblem(source, name));
  const reader = readers.find(({ name }) => name === chosen) ?? readers[0];
  return (
    <FormDialog
      title={`Connect ${tiles.get(stage)?.label ?? stage}`}
      action="Connect"
      disabled={!reader}
      onClose={onClose}
      onSubmit={() => {
        if (reader) commands.connect(source, reader.name);
        onClose();
      }}
    >
      {ports.length > 1 && (
        <NativeSelect
          label="Output"
          data={ports}
          value={port}
          onChange={(event) => setPort(event.currentTarget.value)}
        />
      )}
      <NativeSelect
        data-autofocus
        label="To stage"
        description="A stage that reads only one gives up the connector that it has."
        error={!reader && "No stage can read this one. Add a step or an output first."}
        data={readers.map(({ name, label }) => ({ value: name, label }))}
        value={reader?.name}
        onChange={(event) => setChosen(event.currentTarget.value)}
      />
    </FormDialog>
  );
}

export function RenameDialog({ stage, onClose }: StageDialogProps) {
  const { renameStage } = useFlow();
  const [name, setName] = useState(stage);
  const [problem, setProblem] = useState<string>();
  function submit() {
    const refusal = renameStage(stage, name.trim());
    setProblem(refusal);
    if (refusal) return;
    onClose();
    focusTile(name.trim());
  }
  return (
    <FormDialog title="Rename stage" action="Rename" onSubmit={submit} onClose={onClose}>
      <TextInput
        data-autofocus
        label="Name"
        description="What other stages and SQL call it. Those that read it follow."
        value={name}
        error={problem}
        onFocus={(event) => event.currentTarget.select()}
        onChange={(event) => setName(event.currentTarget.value)}
      />
    </FormDialog>
  );
}

export function ShortcutsDialog({ onClose }: { onClose: () => void }) {
  const modifier = useOs() === "macos" ? "⌘" : "Ctrl";
  return (
    <Modal opened title="Keyboard shortcuts" size={760} onClose={onClose}>
      <SimpleGrid cols={2} spacing="xl" verticalSpacing={8}>
        {shortcuts.map(([keys, action]) => (
          <Group key={keys} gap={4} wrap="nowrap">
            <Text size="sm" flex={1}>
              {action}
            </Text>
            {keys.split("+").map((key) => (
              <Kbd key={key} size="sm">
                {key === "Mod" ? modifier : key}
              </Kbd>
            ))}
          </Group>
        ))}
      </SimpleGrid>
    </Modal>
  );
}
