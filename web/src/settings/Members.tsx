import { Autocomplete, Table } from "@mantine/core";
import { IconTrash, IconUsers } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { accountKey, api, queryClient, unwrap, useAction, useWorkspace, type Role, type Schemas } from "../api";
import { confirm, EmptyState, FormDialog, IconButton, ListTable, Loaded } from "../ui";
import { RoleSelect } from "./RoleSelect";
import { Section } from "./Section";
import { useUsers } from "./Users";

const route = "/api/workspaces/{workspace}/members/{user}";
const refresh = ["members"];
/** The member may be the user. */
const refreshAccount = () => queryClient.invalidateQueries({ queryKey: accountKey });

export function Members() {
  const { name, role, path } = useWorkspace();
  const members = useQuery({
    queryKey: [...refresh, name],
    queryFn: () => unwrap(api.GET("/api/workspaces/{workspace}/members", { params: { path } })),
  });
  return (
    <Section
      title="Members"
      description={`Who can use the workspace “${name}”. The server's owners are admins of every workspace.`}
      add={role === "admin" && { label: "Add member", Dialog: NewMember }}
    >
      <Loaded query={members}>
        {(all) =>
          all.length === 0 ? (
            <EmptyState compact icon={IconUsers} title="No members" description="Only owners can use this workspace." />
          ) : (
            <ListTable label="Members" columns={["User", "Role"]}>
              {all.map((member) => (
                <MemberRow key={member.user} {...member} />
              ))}
            </ListTable>
          )
        }
      </Loaded>
    </Section>
  );
}

function MemberRow({ user, role }: Schemas["Member"]) {
  const workspace = useWorkspace();
  const isAdmin = workspace.role === "admin";
  const params = { path: { ...workspace.path, user } };
  const after = { refresh, onSuccess: refreshAccount };
  const change = useAction((role: Role) => unwrap(api.PUT(route, { params, body: { role } })), after);
  const remove = useAction(() => unwrap(api.DELETE(route, { params })), after);
  const ask = async () => {
    const message = `They and their tokens can no longer use ${workspace.name}. Their drafts stay.`;
    if (await confirm({ title: `Remove ${user}?`, message, action: "Remove" })) remove.mutate();
  };
  return (
    <Table.Tr>
      <Table.Td fw={550}>{user}</Table.Td>
      <Table.Td w={160} tt="capitalize">
        {isAdmin ? (
          <RoleSelect
            aria-label={`Role of ${user}`}
            size="xs"
            value={change.isPending ? change.variables : role}
            onChange={change.mutate}
          />
        ) : (
          role
        )}
      </Table.Td>
      <Table.Td>{isAdmin && <IconButton label={`Remove ${user}`} icon={IconTrash} onClick={ask} />}</Table.Td>
    </Table.Tr>
  );
}

function NewMember({ onClose }: { onClose: () => void }) {
  const { path } = useWorkspace();
  const users = useUsers().data ?? [];
  const [user, setUser] = useState("");
  const [role, setRole] = useState<Role>("viewer");
  const add = useAction(() => unwrap(api.PUT(route, { params: { path: { ...path, user } }, body: { role } })), {
    refresh,
    inlineError: true,
    onSuccess: onClose,
  });
  return (
    <FormDialog title="Add member" action="Add" state={add} onSubmit={add.mutate} onClose={onClose}>
      <Autocomplete
        label="User"
        description="An owner creates users, under Server."
        required
        data-autofocus
        data={users.filter((each) => !each.is_owner).map((each) => each.name)}
        value={user}
        onChange={(name) => setUser(name.trim())}
      />
      <RoleSelect label="Role" value={role} onChange={setRole} />
    </FormDialog>
  );
}
