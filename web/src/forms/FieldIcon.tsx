import {
  IconAbc,
  IconBraces,
  IconBrackets,
  IconCalendar,
  IconClock,
  IconDecimal,
  IconHash,
  IconPoint,
  IconToggleLeft,
} from "@tabler/icons-react";

import type { Field } from "../code/vocabulary";

const icons = {
  string: IconAbc,
  int: IconHash,
  float: IconDecimal,
  decimal: IconDecimal,
  boolean: IconToggleLeft,
  datetime: IconClock,
  date: IconCalendar,
  record: IconBraces,
  array: IconBrackets,
};

export function FieldIcon({ type }: Pick<Field, "type">) {
  const Icon = type ? icons[type] : IconPoint;
  return <Icon size={15} stroke={1.7} color="var(--text-dimmed)" aria-hidden />;
}
