import { Button, Checkbox, Group, Text } from "@mantine/core";
import { IconVariable } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { queryClient } from "../api";
import { useFlow } from "../flow";
import { sameName } from "../flow/values";
import { EmptyState, ErrorAlert, matchesSearch, notifySuccess, plural, SearchInput } from "../ui";
import { isGiven } from "./descriptors";
import { AddButton } from "./EntryParts";
import classes from "./forms.module.css";
import { ParameterCard } from "./ParameterCard";
import { declare, type Declared, declaredIn, useParameters, useSetParameters } from "./parameters";
import { Problems, problemsOf, within } from "./Problems";
import { NameParameterDialog } from "./ValueMenu";

type Values = Record<string, string | null>;

/** Values that are typed but not applied. They outlast the pane, so a look at a stage loses none. */
function usePending(draftId: string) {
  const queryKey = ["unappliedValues"];
  useQuery({ queryKey, queryFn: () => ({}), enabled: false, gcTime: Infinity });
  const read = () => queryClient.getQueryData<Record<string, Values>>(queryKey) ?? {};
  const [pending, show] = useState(() => read()[draftId] ?? {});
  const set = (values: Values) => {
    queryClient.setQueryData(queryKey, { ...read(), [draftId]: values });
    show(values);
  };
  return [pending, set] as const;
}

/** The flow's parameters. `focus` names the one to put the cursor in. */
export function ParametersPane({ focus }: { focus?: string }) {
  const state = useFlow();
  const stored = useParameters();
  const [pending, setPending] = usePending(state.draftId);
  const [search, setSearch] = useState("");
  const [onlyUnset, setOnlyUnset] = useState(false);
  const [isAdding, setAdding] = useState(false);
  const applying = useSetParameters(() => {
    setPending({});
    notifySuccess("The parameters are applied");
  });

  const all = declaredIn(state.flow);
  const storedOf = (name: string) => stored.data?.find((each) => each.name === name);
  const isUnset = ({ name, options }: Declared) => storedOf(name)?.is_set === false && !isGiven(options.default);
  const shown = all.filter((each) => (!onlyUnset || isUnset(each)) && matchesSearch(search, each.name));
  const changes = Object.entries(pending).filter(([changed]) => all.some(({ name }) => name === changed));
  const add = (name: string) => {
    declare(state, name, {});
    setSearch("");
    state.showPane({ kind: "parameters", parameter: name });
  };
  const addButton = !state.readOnly && <AddButton item="parameter" onClick={() => setAdding(true)} />;

  return (
    <div className={classes.withFooter}>
      <div className={classes.pane}>
        <ErrorAlert error={stored.error} />
        <Problems problems={within(problemsOf(state.check), "parameters").filter((each) => !each.isUnset)} />
        {focus && !all.some(({ name }) => sameName(name, focus)) && !state.readOnly && (
          <Button variant="light" color="yellow" onClick={() => add(focus)}>
            Add the missing parameter {focus}
          </Button>
        )}
        {all.length === 0 ? (
          <EmptyState
            compact
            icon={IconVariable}
            title="No parameters"
            description="A parameter stands for a value that changes between runs, or for a secret. Write ${name} in any option or query."
          >
            {addButton}
          </EmptyState>
        ) : (
          <>
            <SearchInput label="Search parameters" value={search} onChange={setSearch} w="100%" />
            <Group justify="space-between">
              <Checkbox
                size="xs"
                label={`No value set (${all.filter(isUnset).length})`}
                checked={onlyUnset}
                onChange={(event) => setOnlyUnset(event.currentTarget.checked)}
              />
              {addButton}
            </Group>
            {shown.map((each) => (
              <ParameterCard
                key={each.name}
                declared={each}
                stored={storedOf(each.name)}
                pending={pending[each.name]}
                onType={(value) => setPending({ ...pending, [each.name]: value })}
                isUnset={isUnset(each)}
                isFocused={sameName(each.name, focus ?? "")}
              />
            ))}
            {shown.length === 0 && (
              <p className={classes.empty}>{search ? "No parameter matches." : "Every parameter has a value."}</p>
            )}
          </>
        )}
      </div>
      {all.length > 0 && !state.readOnly && (
        <div className={classes.footer}>
          <Text size="xs" c="dimmed" mr="auto">
            {changes.length > 0 ? `${plural(changes.length, "value")} changed` : "Also reaches a test session"}
          </Text>
          {changes.length > 0 && (
            <Button variant="default" onClick={() => setPending({})}>
              Discard
            </Button>
          )}
          <Button loading={applying.isPending} onClick={() => applying.mutate(Object.fromEntries(changes))}>
            Apply changes
          </Button>
        </div>
      )}
      {isAdding && (
        <NameParameterDialog title="Add a parameter" action="Add" onName={add} onClose={() => setAdding(false)} />
      )}
    </div>
  );
}
