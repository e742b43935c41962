import { Button, Radio, Stack } from "@mantine/core";
import { IconPlus } from "@tabler/icons-react";
import { useState } from "react";
import { NameDialog, useCreateDraft } from "./NameDialog";
import { starterText, type Source, type Starter } from "./starters";

/** The button that makes a draft with no template, and its dialog. */
export function NewDraft({ source, variant }: { source?: Source; variant?: "default" }) {
  const create = useCreateDraft();
  const [opened, setOpened] = useState(false);
  const [starter, setStarter] = useState<Starter>("canvas");
  return (
    <>
      <Button variant={variant} leftSection={<IconPlus size={16} aria-hidden />} onClick={() => setOpened(true)}>
        New draft
      </Button>
      {opened && (
        <NameDialog
          title="New draft"
          action="Create draft"
          opens
          save={(name) => create(name, starterText(starter, source))}
          onClose={() => setOpened(false)}
        >
          <Radio.Group label="Start with" value={starter} onChange={(value) => setStarter(value as Starter)}>
            <Stack gap="xs" mt={6}>
              <Radio
                value="canvas"
                label={source ? "Canvas with this input" : "Empty canvas"}
                description="Add inputs, steps and outputs as tiles."
              />
              <Radio value="sql" label="SQL job" description="An input, a query and an output." />
            </Stack>
          </Radio.Group>
        </NameDialog>
      )}
    </>
  );
}
