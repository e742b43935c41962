import { Combobox, ScrollArea, TextInput, useCombobox } from "@mantine/core";
import { IconSearch } from "@tabler/icons-react";
import { useEffect, useState } from "react";

import { matchesSearch } from "../ui";
import classes from "./Designer.module.css";
import { StageChoice } from "./StageChoice";
import { fullTitle, groupTypes, type StageType, summaryOf, typeKey } from "./stageTypes";

/** Matches in names come alone, so that Enter takes the one that was meant. */
function search(types: StageType[], words: string): StageType[] {
  const named = types.filter((type) => matchesSearch(words, fullTitle(type), type.name));
  const exact = (type: StageType) => Number(fullTitle(type).toLowerCase() === words.trim().toLowerCase());
  if (named.length > 0) return named.sort((first, second) => exact(second) - exact(first));
  return types.filter((type) => matchesSearch(words, type.group, type.description));
}

export function StagePicker({ types, onPick }: { types: StageType[]; onPick: (type: StageType) => void }) {
  const combobox = useCombobox({ opened: true });
  const { selectFirstOption } = combobox;
  const [words, setWords] = useState("");
  useEffect(() => void selectFirstOption(), [selectFirstOption, words]);
  const groups = groupTypes(search(types, words));
  return (
    <Combobox
      store={combobox}
      classNames={{ option: classes.choice }}
      onOptionSubmit={(key) => types.filter((type) => typeKey(type) === key).forEach(onPick)}
    >
      <Combobox.EventsTarget withExpandedAttribute>
        <TextInput
          data-autofocus
          aria-label="Search stages"
          placeholder="Search stages"
          leftSection={<IconSearch size={15} aria-hidden />}
          value={words}
          onChange={(event) => setWords(event.currentTarget.value)}
        />
      </Combobox.EventsTarget>
      <ScrollArea.Autosize mah="min(360px, 42vh)" mt={4} scrollbars="y" viewportProps={{ tabIndex: 0 }}>
        <Combobox.Options aria-label="Stages">
          {groups.map((group) => (
            <Combobox.Group key={group.title} label={group.title}>
              {group.types.map((type) => (
                <Combobox.Option key={typeKey(type)} value={typeKey(type)} title={summaryOf(type)}>
                  <StageChoice type={type} />
                </Combobox.Option>
              ))}
            </Combobox.Group>
          ))}
        </Combobox.Options>
        {groups.length === 0 && <Combobox.Empty>No stage matches</Combobox.Empty>}
      </ScrollArea.Autosize>
    </Combobox>
  );
}
