import { Box, Group, Text, Title, type BoxProps } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import type { ReactNode } from "react";
import classes from "./Page.module.css";

export function usePageTitle(title: string) {
  useDocumentTitle(`${title} · Penstock`);
}

interface PageProps {
  title: string;
  description?: ReactNode;
  /** Buttons beside the title, the main one last. */
  actions?: ReactNode;
  /** Take the window's whole width and height, as a column in which a child with `flex={1}` scrolls by itself. */
  fill?: boolean;
  children?: ReactNode;
}

export function Page({ title, description, actions, fill, children }: PageProps) {
  usePageTitle(title);
  return (
    <div className={classes.page}>
      <div className={classes.column} data-fill={fill || undefined}>
        <Group justify="space-between" wrap="nowrap">
          <div>
            <Title order={1}>{title}</Title>
            {description && (
              <Text c="dimmed" size="sm" mt={2}>
                {description}
              </Text>
            )}
          </div>
          <Group gap="xs" wrap="nowrap">
            {actions}
          </Group>
        </Group>
        {children}
      </div>
    </div>
  );
}

/** The raised surface on which a page's table, tree or form lies. */
export function Panel({ className = "", ...props }: BoxProps & { children?: ReactNode }) {
  return <Box className={`${classes.panel} ${className}`} {...props} />;
}
