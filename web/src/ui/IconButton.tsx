import { ActionIcon, Tooltip, type ActionIconProps, type ElementProps } from "@mantine/core";
import type { Icon } from "@tabler/icons-react";
import type { Ref } from "react";

interface IconButtonProps extends ActionIconProps, ElementProps<"button", keyof ActionIconProps> {
  /** Its accessible name and its tooltip. */
  label: string;
  icon: Icon;
  ref?: Ref<HTMLButtonElement>;
}

export function IconButton({ label, icon: Glyph, ...button }: IconButtonProps) {
  return (
    <Tooltip label={label}>
      <ActionIcon aria-label={label} {...button}>
        <Glyph size={16} aria-hidden />
      </ActionIcon>
    </Tooltip>
  );
}
