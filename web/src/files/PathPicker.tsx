import { TextInput, type TextInputProps } from '@mantine/core';

export interface PathPickerProps extends Omit<TextInputProps, 'value' | 'onChange'> {
  value: string;
  onChange: (path: string) => void;
  /** What may be picked; by default either. A folder's path ends in a slash. */
  pick?: 'file' | 'folder';
}

/** A path that is typed, or picked from the workspace's files. */
export function PathPicker({ value, onChange, pick, ...input }: PathPickerProps) {
  return (
    <TextInput
      placeholder={pick}
      {...input}
      value={value}
      onChange={(event) => {
        onChange(event.currentTarget.value);
      }}
    />
  );
}
