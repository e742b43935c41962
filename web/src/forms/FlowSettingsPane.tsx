import { Tabs } from "@mantine/core";

import type { Schemas } from "../api";
import { useCatalog } from "../flow/catalog";
import { asOptions, useFlow } from "../flow";
import { Loaded } from "../ui";
import { type Form, type OptionInfo, textForm } from "./descriptors";
import { FlowConnections } from "./FlowConnections";
import classes from "./forms.module.css";
import { lookOf } from "./looks";
import { OptionsForm } from "./OptionsForm";
import { type OptionError, problemsOf, within } from "./Problems";
import { useVocabularies } from "./upstream";
import { writeOptions } from "./writing";

function option(name: string, description: string, form: Form = textForm): OptionInfo {
  return { name, description, form, required: false, shorthand: false };
}

function Settings({ catalog }: { catalog: Schemas["Catalog"] }) {
  const state = useFlow();
  const design = { owner: "flow", inputs: [], vocabularies: useVocabularies([]) };
  const problems = problemsOf(state.check);

  const formOf = (section: string | undefined, options: OptionInfo[]) => {
    const value = section ? asOptions(state.flow[section]) : state.flow;
    const isOwn = ({ path }: OptionError) => options.some(({ name }) => name === path[0]);
    return (
      <OptionsForm
        form={{ kind: "record", options }}
        scope="flow"
        value={value}
        onChange={(next) => writeOptions(state, section ? [section] : [], value, next)}
        errors={(section ? within(problems, section) : problems).filter(isOwn)}
        readOnly={state.readOnly}
        design={design}
        isFlat
      />
    );
  };
  const settings = (isAdvanced: boolean) =>
    (catalog.settings.options ?? []).filter(({ name }) => (lookOf("flow", name).section === "Advanced") === isAdvanced);
  const functions = option("functions", "JavaScript functions, called as `udf.name(...)`.", {
    kind: "map",
    element: catalog.function,
  });

  return (
    <Tabs defaultValue="General" keepMounted={false} className={classes.pane} classNames={{ panel: classes.stack }}>
      <Tabs.List className={classes.tabs}>
        {["General", "Connections", "Functions", "Advanced"].map((tab) => (
          <Tabs.Tab key={tab} value={tab}>
            {tab}
          </Tabs.Tab>
        ))}
      </Tabs.List>
      <Tabs.Panel value="General">
        {formOf(undefined, [
          option("name", "What the flow is called in its file, and by default its consumer group."),
          option("description", ""),
        ])}
        {formOf("settings", settings(false))}
      </Tabs.Panel>
      <Tabs.Panel value="Connections">
        <FlowConnections types={catalog.connections} design={design} />
      </Tabs.Panel>
      <Tabs.Panel value="Functions">{formOf(undefined, [functions])}</Tabs.Panel>
      <Tabs.Panel value="Advanced">{formOf("settings", settings(true))}</Tabs.Panel>
    </Tabs>
  );
}

/** What concerns the whole flow: its name, settings, connections and functions. */
export function FlowSettingsPane() {
  return <Loaded query={useCatalog()}>{(catalog) => <Settings catalog={catalog} />}</Loaded>;
}
