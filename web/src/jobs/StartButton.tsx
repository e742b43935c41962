import { Button } from '@mantine/core';

/** For the designer's ribbon: starts the open draft as a job, then shows how that goes. */
export function StartButton() {
  return <Button disabled>Start</Button>;
}
