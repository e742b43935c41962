import { Tabs } from "@mantine/core";
import { type ReactNode, useEffect, useRef, useState } from "react";

import type { Options } from "../flow";
import { type Design, SurroundingsContext } from "./context";
import type { Form } from "./descriptors";
import { focusWithin } from "./EntryParts";
import classes from "./forms.module.css";
import { type Section, sections } from "./looks";
import { type OptionError, within } from "./Problems";
import { OptionList, type RecordProps, type ShownOption, StrayProblems, useShownOptions } from "./RecordControl";

export interface OptionsFormProps {
  /** A record's form, such as a stage type's. Keys of `value` that it does not list are kept. */
  form: Form;
  value: Record<string, unknown>;
  onChange: (value: Options) => void;
  errors?: OptionError[];
  /** The type of the stage or connection, which some labels depend on. */
  scope?: string;
  /** Secrets, by dotted path, that are stored elsewhere and so are absent from `value`. Removing one gives "". */
  storedSecrets?: string[];
  /** Options that hold unless they are set, as a connection's do. */
  inherited?: Options;
  readOnly?: boolean;
  /** Shows all options in one list, with no tabs. */
  isFlat?: boolean;
  /** Given if the value is a part of the open flow, and so can have fields and parameters. */
  design?: Design;
  /** The option to put the cursor in. */
  focus?: string;
  /** Goes at the top of the first tab. */
  header?: ReactNode;
}

/** It becomes part of an element's id, which cannot hold a space. */
const tabOf = (section: Section) => section.replaceAll(" ", "-");

function Sections({
  isFlat,
  focus,
  header,
  ...props
}: RecordProps & Pick<OptionsFormProps, "isFlat" | "focus" | "header">) {
  const options = useShownOptions(props);
  const sectionOf = ({ look, required }: ShownOption) => (isFlat || required ? undefined : look.section) ?? "General";
  const groups = sections
    .map((section) => ({ section, members: options.filter((option) => sectionOf(option) === section) }))
    .filter(({ members }) => members.length > 0);

  const root = useRef<HTMLDivElement>(null);
  const [picked, pick] = useState<{ tab: string | null; focus?: string }>();
  const focused: Section | undefined = groups.find(({ members }) =>
    members.some(({ name }) => name === focus),
  )?.section;
  const wanted = picked && (picked.focus === focus || !focused) ? picked.tab : focused && tabOf(focused);
  const open = groups.find(({ section }) => tabOf(section) === wanted) ?? groups[0];
  useEffect(() => {
    if (focus) focusWithin(root.current?.querySelector(`[data-option="${CSS.escape(focus)}"]`));
  }, [focus]);

  const body = (
    <div className={classes.options}>
      {open === groups[0] && header}
      <StrayProblems {...props} options={options} />
      <OptionList {...props} options={open?.members ?? []} />
    </div>
  );
  if (!open || groups.length === 1) return <div ref={root}>{body}</div>;
  return (
    <Tabs ref={root} value={tabOf(open.section)} onChange={(tab) => pick({ tab, focus })}>
      <Tabs.List className={classes.tabs}>
        {groups.map(({ section, members }) => {
          const problems = within(props.problems, ...members.map(({ name }) => name));
          const needsAttention = problems.length > 0 || undefined;
          return (
            <Tabs.Tab
              key={section}
              value={tabOf(section)}
              data-attention={needsAttention}
              aria-description={needsAttention && "Has a problem"}
            >
              {section}
            </Tabs.Tab>
          );
        })}
      </Tabs.List>
      {groups.map(({ section }) => (
        <Tabs.Panel key={section} value={tabOf(section)} pt="sm">
          {section === open.section && body}
        </Tabs.Panel>
      ))}
    </Tabs>
  );
}

/** A form that is generated from a descriptor. */
export function OptionsForm(props: OptionsFormProps) {
  const {
    value,
    errors = [],
    scope = "",
    storedSecrets = [],
    inherited = {},
    readOnly = false,
    design,
    ...rest
  } = props;
  return (
    <SurroundingsContext value={{ readOnly, storedSecrets, inherited, design }}>
      <Sections {...rest} scope={scope} record={value as Options} path={[]} problems={errors} />
    </SurroundingsContext>
  );
}
