import { Badge, Checkbox, Menu, Table, TextInput } from "@mantine/core";
import { useInputState } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { accountKey, api, queryClient, unwrap, useAccount, useAction, useWorkspace } from "../api";
import type { Role, Schemas } from "../api";
import { confirm, FormDialog, ListTable, Loaded, notifyError, RowMenu, TimeAgo } from "../ui";
import { RoleSelect } from "./RoleSelect";
import { SecretDialog } from "./SecretDialog";
import { Section } from "./Section";

const refresh = ["users"];

/** Only an owner may list them. */
export function useUsers() {
  return useQuery({ queryKey: refresh, queryFn: () => unwrap(api.GET("/api/users")), enabled: useAccount().is_owner });
}

export function Users() {
  return (
    <Section
      title="Users"
      description="Everyone who can log in. Owners manage users, workspaces and folders."
      add={{ label: "New user", Dialog: NewUser }}
    >
      <Loaded query={useUsers()}>
        {(all) => (
          <ListTable label="Users" columns={["Name", "Logs in with", "Created"]}>
            {all.map((user) => (
              <UserRow key={user.name} {...user} />
            ))}
          </ListTable>
        )}
      </Loaded>
    </Section>
  );
}

function UserRow({ name, is_owner, has_password, created }: Schemas["User"]) {
  const params = { path: { user: name } };
  const after = { onSuccess: refreshUsers };
  const link = useAction(() => unwrap(api.POST("/api/users/{user}/link", { params })));
  const body = { is_owner: !is_owner };
  const toggleOwner = useAction(() => unwrap(api.PATCH("/api/users/{user}", { params, body })), after);
  const remove = useAction(() => unwrap(api.DELETE("/api/users/{user}", { params })), after);
  const askToToggle = async () => {
    const question = is_owner
      ? { title: `End ${name}'s ownership?`, message: "They keep only the roles that they have as a member." }
      : { title: `Make ${name} an owner?`, message: "Owners can do everything, in every workspace." };
    if (await confirm({ ...question, action: "Change", danger: false })) toggleOwner.mutate();
  };
  const askToDelete = async () => {
    const message = "They are logged out and their tokens stop working. Their drafts stay.";
    if (await confirm({ title: `Delete ${name}?`, message, action: "Delete" })) remove.mutate();
  };
  return (
    <Table.Tr>
      <Table.Td fw={550}>
        {name} {is_owner && <Badge ml={6}>Owner</Badge>}
      </Table.Td>
      <Table.Td>{has_password ? "A password" : "Links only"}</Table.Td>
      <Table.Td>
        <TimeAgo time={created} />
      </Table.Td>
      <Table.Td>
        <RowMenu name={name}>
          <Menu.Item onClick={() => link.mutate()}>Make a login link</Menu.Item>
          <Menu.Item onClick={askToToggle}>{is_owner ? "End ownership" : "Make owner"}</Menu.Item>
          <Menu.Item color="red" onClick={askToDelete}>
            Delete
          </Menu.Item>
        </RowMenu>
        {link.data && <LinkDialog user={name} link={link.data.link} onClose={link.reset} />}
      </Table.Td>
    </Table.Tr>
  );
}

/** The account comes first, since the user may no longer be an owner. */
async function refreshUsers() {
  await queryClient.invalidateQueries({ queryKey: accountKey });
  if (queryClient.getQueryData<Schemas["Account"]>(accountKey)?.is_owner) {
    await queryClient.invalidateQueries({ queryKey: refresh });
  }
}

function LinkDialog({ user, link, onClose }: { user: string; link: string; onClose: () => void }) {
  return (
    <SecretDialog title={`Login link for ${user}`} label="Link" secret={link} onClose={onClose}>
      It logs them in once, within a day, and lets them choose a password.
    </SecretDialog>
  );
}

function NewUser({ onClose }: { onClose: () => void }) {
  const workspace = useWorkspace();
  const [name, setName] = useInputState("");
  const [isMember, setIsMember] = useInputState(true);
  const [role, setRole] = useState<Role>("viewer");
  const create = useAction(
    async () => {
      const user = await unwrap(api.POST("/api/users", { body: { name: name.trim() } }));
      const membership = { params: { path: { ...workspace.path, user: user.name } }, body: { role } };
      if (isMember) await unwrap(api.PUT("/api/workspaces/{workspace}/members/{user}", membership)).catch(notifyError);
      return user;
    },
    { refresh, inlineError: true },
  );
  if (create.data?.link) return <LinkDialog user={create.data.name} link={create.data.link} onClose={onClose} />;
  return (
    <FormDialog title="New user" action="Create user" state={create} onSubmit={create.mutate} onClose={onClose}>
      <TextInput label="Name" required data-autofocus autoCapitalize="none" value={name} onChange={setName} />
      <Checkbox label={`Add to ${workspace.name}`} checked={isMember} onChange={setIsMember} />
      {isMember && <RoleSelect label="Role" value={role} onChange={setRole} />}
    </FormDialog>
  );
}
