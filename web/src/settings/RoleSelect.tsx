import { NativeSelect, type NativeSelectProps } from "@mantine/core";
import type { Role } from "../api";

const abilities: Record<Role, string> = {
  viewer: "Sees drafts, jobs and previews, but no data ahead of a mask.",
  editor: "Also edits and runs flows, and sees raw data.",
  admin: "Also decides who is a member.",
};

const roles = [
  { value: "viewer", label: "Viewer" },
  { value: "editor", label: "Editor" },
  { value: "admin", label: "Admin" },
];

interface RoleSelectProps extends Omit<NativeSelectProps, "onChange"> {
  value: Role;
  onChange: (role: Role) => void;
}

/** With a `label`, it also says what the role may do. */
export function RoleSelect({ value, onChange, ...select }: RoleSelectProps) {
  return (
    <NativeSelect
      data={roles}
      value={value}
      onChange={(event) => onChange(event.currentTarget.value as Role)}
      description={select.label && abilities[value]}
      {...select}
    />
  );
}
