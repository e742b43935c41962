import { Button, Flex, Stack, Text, Title } from "@mantine/core";
import { IconPlus } from "@tabler/icons-react";
import { useId, useState, type ComponentType, type ReactNode } from "react";
import { Panel } from "../ui";

interface SectionProps {
  title: string;
  description: ReactNode;
  /** The button that adds an entry, and the dialog that it opens. */
  add?: { label: string; Dialog: ComponentType<{ onClose: () => void }> } | false;
  children: ReactNode;
}

export function Section({ title, description, add, children }: SectionProps) {
  const id = useId();
  const [adding, setAdding] = useState(false);
  return (
    <Flex component="section" aria-labelledby={id} gap="xl" align="flex-start">
      <Stack w={280} gap={4} align="flex-start">
        <Title order={2} size="h3" id={id}>
          {title}
        </Title>
        <Text size="sm" c="dimmed">
          {description}
        </Text>
        {add && (
          <Button
            variant="default"
            size="xs"
            mt={8}
            leftSection={<IconPlus size={14} aria-hidden />}
            onClick={() => setAdding(true)}
          >
            {add.label}
          </Button>
        )}
      </Stack>
      <Panel flex={1}>{children}</Panel>
      {add && adding && <add.Dialog onClose={() => setAdding(false)} />}
    </Flex>
  );
}
