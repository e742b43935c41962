import { Accordion, Button, Select, Text, TextInput } from "@mantine/core";
import { useState } from "react";

import type { Schemas } from "../api";
import { asOptions, asText, useFlow } from "../flow";
import { writeEntry } from "../flow/edits";
import { sameName } from "../flow/values";
import { confirm, FormDialog } from "../ui";
import type { Design } from "./context";
import { AddButton } from "./EntryParts";
import classes from "./forms.module.css";
import { OptionsForm } from "./OptionsForm";
import { problemsOf, within } from "./Problems";
import { writeOptions } from "./writing";

type Types = Schemas["ConnectionType"][];

function AddConnectionDialog({ types, onClose }: { types: Types; onClose: (added?: string) => void }) {
  const { flow, edit } = useFlow();
  const [typed, setTyped] = useState("");
  const [type, setType] = useState(types[0]?.name ?? null);
  const name = typed.trim();
  const isTaken = Object.keys(asOptions(flow.connections)).some((each) => sameName(each, name));
  const submit = () => {
    edit((document) => writeEntry(document, "connections", name, { type }));
    onClose(name);
  };
  return (
    <FormDialog
      title="Add a connection"
      action="Add"
      size="sm"
      disabled={!name || isTaken}
      onSubmit={submit}
      onClose={() => onClose()}
    >
      <TextInput
        label="Name"
        data-autofocus
        value={typed}
        error={isTaken && "That name is taken."}
        onChange={(event) => setTyped(event.currentTarget.value)}
      />
      <Select
        label="Type"
        data={types.map((each) => ({ value: each.name, label: each.title }))}
        value={type}
        allowDeselect={false}
        onChange={setType}
      />
    </FormDialog>
  );
}

/** The connections that the flow holds itself. */
export function FlowConnections({ types, design }: { types: Types; design: Design }) {
  const state = useFlow();
  const [open, setOpen] = useState<string | null>(null);
  const [isAdding, setAdding] = useState(false);
  const problems = within(problemsOf(state.check), "connections");
  const remove = async (name: string) => {
    const users = state.stages
      .filter(({ options }) => sameName(asText(options.connection), name))
      .map(({ label }) => label);
    const question = {
      title: `Remove ${name}?`,
      message: `These stages use it: ${users.join(", ")}.`,
      action: "Remove",
    };
    if (users.length === 0 || (await confirm(question))) state.setValue(["connections", name], undefined);
  };

  return (
    <>
      <p className={classes.intro}>
        These travel with the flow. To share one among flows, add it on the Connections page.
      </p>
      <Accordion
        variant="contained"
        order={4}
        value={open}
        onChange={setOpen}
        classNames={{ item: classes.connection }}
      >
        {Object.entries(asOptions(state.flow.connections)).map(([name, value]) => {
          const options = asOptions(value);
          const type = types.find((each) => each.name === options.type);
          const own = type?.form.options?.filter((option) => option.name !== "type");
          return (
            <Accordion.Item key={name} value={name}>
              <Accordion.Control>
                <Text span size="sm" fw={550} mr={6}>
                  {name}
                </Text>{" "}
                <Text span size="xs" c="dimmed">
                  {type?.title}
                </Text>
              </Accordion.Control>
              <Accordion.Panel>
                {open === name && (
                  <OptionsForm
                    form={{ kind: "record", options: own }}
                    scope={type?.name}
                    value={options}
                    onChange={(next) => writeOptions(state, ["connections", name], options, next)}
                    errors={within(problems, name)}
                    readOnly={state.readOnly}
                    design={{ ...design, owner: name }}
                  />
                )}
                {!state.readOnly && (
                  <Button mt="sm" size="compact-sm" variant="subtle" color="red" onClick={() => void remove(name)}>
                    Remove {name}
                  </Button>
                )}
              </Accordion.Panel>
            </Accordion.Item>
          );
        })}
      </Accordion>
      <div>{!state.readOnly && <AddButton item="connection" onClick={() => setAdding(true)} />}</div>
      {isAdding && (
        <AddConnectionDialog
          types={types}
          onClose={(added) => {
            setAdding(false);
            if (added) setOpen(added);
          }}
        />
      )}
    </>
  );
}
