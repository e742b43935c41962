import { Text } from "@mantine/core";
import { modals } from "@mantine/modals";
import type { ReactNode } from "react";

interface Question {
  title: string;
  /** What will happen, and what cannot be undone. */
  message: ReactNode;
  /** The verb on the button that agrees. */
  action: string;
  danger?: boolean;
}

/** Asks in a dialog, and resolves to whether the user agreed. */
export function confirm({ title, message, action, danger = true }: Question): Promise<boolean> {
  return new Promise((resolve) => {
    modals.openConfirmModal({
      title,
      children: (
        <Text size="sm" component="div">
          {message}
        </Text>
      ),
      labels: { confirm: action, cancel: "Cancel" },
      confirmProps: { color: danger ? "red" : undefined },
      onConfirm: () => resolve(true),
      onClose: () => resolve(false),
    });
  });
}
