import { Button, TextInput } from "@mantine/core";
import { useInputState } from "@mantine/hooks";
import { IconPlus } from "@tabler/icons-react";
import { useState } from "react";

import { useAction } from "../api";
import { FormDialog } from "../ui";
import { useHub } from "./queries";

interface AddByNameProps {
  /** Of the button and its dialog. */
  title: string;
  description: string;
  create: (name: string) => Promise<unknown>;
}

function NameDialog({ title, description, create, onClose }: AddByNameProps & { onClose: () => void }) {
  const [name, setName] = useInputState("");
  const add = useAction(() => create(name.trim()), { refresh: useHub().key, inlineError: true, onSuccess: onClose });
  return (
    <FormDialog title={title} action="Create" state={add} onSubmit={add.mutate} onClose={onClose}>
      <TextInput required data-autofocus label="Name" description={description} value={name} onChange={setName} />
    </FormDialog>
  );
}

/** A button that asks for a name, and adds something of that name to a topic. */
export function AddByName(props: AddByNameProps) {
  const [isAsking, setAsking] = useState(false);
  return (
    <>
      <Button
        size="xs"
        variant="default"
        leftSection={<IconPlus size={14} aria-hidden />}
        onClick={() => setAsking(true)}
      >
        {props.title}
      </Button>
      {isAsking && <NameDialog {...props} onClose={() => setAsking(false)} />}
    </>
  );
}
