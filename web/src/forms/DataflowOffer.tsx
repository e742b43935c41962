import { Button, Stack, Text } from "@mantine/core";

import type { Schemas } from "../api";
import { useFlow } from "../flow";
import { sameName } from "../flow/values";
import type { OptionError } from "./Problems";

/** Shows when a step's SQL expression calls a function that only Data Factory's language has. */
export function DataflowOffer({ problems, catalog }: { problems: OptionError[]; catalog: Schemas["Catalog"] }) {
  const { readOnly, setValue } = useFlow();
  const unknown = problems.flatMap(({ message }) => /There is no function '(\w+)'/.exec(message)?.[1] ?? []);
  const known = catalog.functions.dataflow.find(({ name }) => unknown.some((each) => sameName(each, name)));
  if (!known || readOnly) return null;
  return (
    <Stack gap={6} align="flex-start">
      <Text size="xs">{known.name} is a function of Data Factory, and this flow has SQL expressions.</Text>
      <Button size="xs" variant="light" onClick={() => setValue(["settings", "expressions"], "dataflow")}>
        Use data flow expressions in all steps
      </Button>
    </Stack>
  );
}
