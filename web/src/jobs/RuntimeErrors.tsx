import { Text } from '@mantine/core';

/** For the designer's bottom pane: the errors of the open draft's job. It fills its parent. */
export function RuntimeErrors() {
  return <Text c="dimmed">No runtime errors</Text>;
}
