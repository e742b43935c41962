import { TextInput } from "@mantine/core";
import { useClipboard } from "@mantine/hooks";
import { IconCheck, IconCopy } from "@tabler/icons-react";
import { IconButton } from "./IconButton";

/** A value to take elsewhere, such as a key or an address. */
export function CopyField({ label, value, description }: { label: string; value: string; description?: string }) {
  const { copy, copied } = useClipboard();
  return (
    <TextInput
      readOnly
      label={label}
      description={description}
      value={value}
      onFocus={(event) => event.currentTarget.select()}
      styles={{ input: { fontFamily: "var(--mantine-font-family-monospace)" } }}
      rightSection={
        <IconButton
          label={copied ? "Copied" : "Copy"}
          icon={copied ? IconCheck : IconCopy}
          onClick={() => copy(value)}
        />
      }
    />
  );
}
