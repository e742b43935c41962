import { Button, Modal, Stack, Text } from "@mantine/core";
import { CopyField } from "../ui";

interface SecretDialogProps {
  title: string;
  label: string;
  secret: string;
  children: string;
  onClose: () => void;
}

/** Shows what the server will never tell again. */
export function SecretDialog({ title, label, secret, children, onClose }: SecretDialogProps) {
  return (
    <Modal opened title={title} size="lg" onClose={onClose} closeOnClickOutside={false}>
      <Stack>
        <Text size="sm">{children}</Text>
        <CopyField label={label} value={secret} description="Copy it now. It is not shown again." />
        <Button ml="auto" onClick={onClose}>
          Done
        </Button>
      </Stack>
    </Modal>
  );
}
