import { ActionIcon, Popover, Stack, Text } from "@mantine/core";
import { IconAlertCircle, IconAlertTriangle } from "@tabler/icons-react";

import { plural } from "../ui";
import type { SessionProblem } from "./api";
import classes from "./sessions.module.css";

/** A mark that opens the list. */
export function Problems({ label, problems }: { label: string; problems: SessionProblem[] }) {
  const level = problems.some((problem) => problem.level === "error") ? "error" : "warning";
  const Glyph = level === "error" ? IconAlertCircle : IconAlertTriangle;
  return (
    <Popover width={380} shadow="md" position="top" withArrow trapFocus returnFocus>
      <Popover.Target>
        <ActionIcon size={20} aria-label={label} className={classes.mark} data-level={level}>
          <Glyph size={15} aria-hidden />
        </ActionIcon>
      </Popover.Target>
      <Popover.Dropdown>
        <Stack gap="xs" mah={320} tabIndex={0} className={classes.problems}>
          {problems.map(({ level: own, message, hint, count }, index) => (
            <div key={index}>
              <Text size="sm">
                <strong className={classes.mark} data-level={own}>
                  {count === undefined ? (own === "error" ? "Error" : "Warning") : `${plural(count, "row")} rejected`}:
                </strong>{" "}
                {message}
              </Text>
              {hint && (
                <Text size="xs" c="dimmed">
                  {hint}
                </Text>
              )}
            </div>
          ))}
        </Stack>
      </Popover.Dropdown>
    </Popover>
  );
}
