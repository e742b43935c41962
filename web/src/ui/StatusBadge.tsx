import { Badge, Box } from "@mantine/core";
import type { ReactNode } from "react";

const colors = { neutral: "gray", busy: "blue", good: "green", warning: "yellow", bad: "red" };

export type Tone = keyof typeof colors;

export function StatusBadge({ tone, children }: { tone: Tone; children: ReactNode }) {
  const dot = <Box component="span" w={6} h={6} bdrs="50%" bg={`${colors[tone]}.${tone === "neutral" ? 5 : 6}`} />;
  return (
    <Badge color={colors[tone]} leftSection={dot} miw="max-content">
      {children}
    </Badge>
  );
}
