import { EmptyState as MantineEmptyState } from "@mantine/core";
import type { Icon } from "@tabler/icons-react";
import type { ReactNode } from "react";

interface EmptyStateProps {
  /** The component, as in `icon={IconFolder}`. */
  icon?: Icon;
  title: string;
  /** What belongs here and how to get some. */
  description?: ReactNode;
  /** Buttons. */
  children?: ReactNode;
  /** For a pane rather than a page. */
  compact?: boolean;
}

export function EmptyState({ icon: Glyph, title, description, children, compact }: EmptyStateProps) {
  return (
    <MantineEmptyState
      size={compact ? "xs" : "sm"}
      variant="light"
      icon={Glyph && <Glyph stroke={1.6} aria-hidden />}
      title={title}
      description={description}
      px="md"
      py={compact ? "lg" : 56}
    >
      {children && <MantineEmptyState.Actions mt={compact ? 4 : "sm"}>{children}</MantineEmptyState.Actions>}
    </MantineEmptyState>
  );
}
