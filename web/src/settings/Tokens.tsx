import { NativeSelect, Table, TextInput } from "@mantine/core";
import { useInputState } from "@mantine/hooks";
import { IconKey, IconTrash } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, unwrap, useAccount, useAction, useWorkspace, type Role, type Schemas } from "../api";
import { confirm, EmptyState, FormDialog, IconButton, ListTable, Loaded, TimeAgo } from "../ui";
import { RoleSelect } from "./RoleSelect";
import { SecretDialog } from "./SecretDialog";
import { Section } from "./Section";

const refresh = ["tokens"];

export function Tokens() {
  const tokens = useQuery({ queryKey: refresh, queryFn: () => unwrap(api.GET("/api/account/tokens")) });
  return (
    <Section
      title="API tokens"
      description="Scripts act for you with a token. It can never do more than you can."
      add={{ label: "New token", Dialog: NewToken }}
    >
      <Loaded query={tokens}>
        {(all) =>
          all.length === 0 ? (
            <EmptyState compact icon={IconKey} title="No tokens" description="/api/openapi.json describes the API." />
          ) : (
            <ListTable label="API tokens" columns={["Name", "Access", "Created", "Expires"]}>
              {all.map((token) => (
                <TokenRow key={token.id} token={token} />
              ))}
            </ListTable>
          )
        }
      </Loaded>
    </Section>
  );
}

function TokenRow({ token }: { token: Schemas["Token"] }) {
  const params = { path: { token: token.id } };
  const revoke = useAction(() => unwrap(api.DELETE("/api/account/tokens/{token}", { params })), { refresh });
  const ask = async () => {
    const message = "Whatever uses it is refused from now on.";
    if (await confirm({ title: `Revoke “${token.name}”?`, message, action: "Revoke" })) revoke.mutate();
  };
  return (
    <Table.Tr>
      <Table.Td fw={550}>{token.name}</Table.Td>
      <Table.Td>{token.workspace ? `${token.role ?? "Your role"} in ${token.workspace}` : "All of yours"}</Table.Td>
      <Table.Td>
        <TimeAgo time={token.created} />
      </Table.Td>
      <Table.Td>{token.expires ? <TimeAgo time={token.expires} /> : "Never"}</Table.Td>
      <Table.Td>
        <IconButton label={`Revoke ${token.name}`} icon={IconTrash} onClick={ask} />
      </Table.Td>
    </Table.Tr>
  );
}

const lifetimes = [
  { value: "30", label: "In 30 days" },
  { value: "90", label: "In 90 days" },
  { value: "365", label: "In a year" },
  { value: "", label: "Never" },
];

function NewToken({ onClose }: { onClose: () => void }) {
  const { workspaces } = useAccount();
  const [name, setName] = useInputState("");
  const [workspace, setWorkspace] = useInputState(useWorkspace().name);
  const [role, setRole] = useState<Role>("viewer");
  const [days, setDays] = useInputState("90");
  const body = { name: name.trim(), ...(workspace && { workspace, role }), ...(days && { days: Number(days) }) };
  const create = useAction(() => unwrap(api.POST("/api/account/tokens", { body })), { refresh, inlineError: true });

  if (create.data) {
    return (
      <SecretDialog title="Your new token" label="Token" secret={create.data.secret} onClose={onClose}>
        Send it with each request, in the header “Authorization: Bearer TOKEN”.
      </SecretDialog>
    );
  }
  return (
    <FormDialog title="New token" action="Create token" state={create} onSubmit={create.mutate} onClose={onClose}>
      <TextInput label="Name" placeholder="What will use it" required data-autofocus value={name} onChange={setName} />
      <NativeSelect
        label="Workspace"
        data={[...workspaces.map((each) => each.name), { value: "", label: "All, with everything that you may do" }]}
        value={workspace}
        onChange={setWorkspace}
      />
      {workspace && <RoleSelect label="Role" value={role} onChange={setRole} />}
      <NativeSelect label="Expires" data={lifetimes} value={days} onChange={setDays} />
    </FormDialog>
  );
}
