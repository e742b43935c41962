import { Button, type ButtonProps, type ElementProps } from "@mantine/core";
import { type Icon, IconLayoutSidebarRight } from "@tabler/icons-react";

interface ToolProps extends ButtonProps, ElementProps<"button", keyof ButtonProps> {
  icon?: Icon;
  /** For one that switches something on and off. */
  pressed?: boolean;
}

/** A button of a pane's toolbar. */
export function Tool({ icon: Glyph, pressed, ...button }: ToolProps) {
  return (
    <Button
      size="compact-xs"
      variant={pressed ? "light" : "subtle"}
      color={pressed ? undefined : "gray"}
      aria-pressed={pressed}
      leftSection={Glyph && <Glyph size={14} aria-hidden />}
      styles={{ section: { marginInlineEnd: 5 } }}
      {...button}
    />
  );
}

export function DetailsTool({ shown, onChange }: { shown: boolean; onChange: (shown: boolean) => void }) {
  return (
    <Tool icon={IconLayoutSidebarRight} onClick={() => onChange(!shown)}>
      {shown ? "Hide details" : "Show details"}
    </Tool>
  );
}
