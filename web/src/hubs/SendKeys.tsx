import { Button, Table } from "@mantine/core";
import { IconKey } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api, type Schemas, unwrap, useAction } from "../api";
import { confirm, EmptyState, ListTable, Loaded, TimeAgo } from "../ui";
import { AddByName } from "./AddByName";
import { ConnectionDialog } from "./ConnectionDialog";
import classes from "./hubs.module.css";
import { useHub } from "./queries";

export function SendKeys({ topic }: { topic: string }) {
  const hub = useHub();
  const path = { ...hub.path, topic };
  const [secret, setSecret] = useState<string>();
  const keys = useQuery({
    queryKey: [...hub.key, "keys", topic],
    queryFn: () => unwrap(api.GET("/api/workspaces/{workspace}/topics/{topic}/keys", { params: { path } })),
  });
  const revoke = useAction(
    async ({ id, name }: Schemas["SendKey"]) => {
      const message = "Whatever sends events with this key is refused from now on.";
      if (!(await confirm({ title: `Revoke ${name}?`, message, action: "Revoke" }))) return;
      await unwrap(
        api.DELETE("/api/workspaces/{workspace}/topics/{topic}/keys/{key}", { params: { path: { ...path, key: id } } }),
      );
    },
    { refresh: hub.key },
  );
  async function create(name: string) {
    const key = await unwrap(
      api.POST("/api/workspaces/{workspace}/topics/{topic}/keys", { params: { path }, body: { name } }),
    );
    setSecret(key.secret);
  }

  return (
    <>
      <div className={classes.intro}>
        A key lets a program send events to this topic, and do nothing else.
        <AddByName
          title="New key"
          description="Say what will use it, so that you know which to revoke."
          create={create}
        />
      </div>
      <Loaded query={keys}>
        {(all) =>
          all.length === 0 ? (
            <EmptyState
              icon={IconKey}
              title="No keys"
              description="Create one for each device or program that sends events."
            />
          ) : (
            <ListTable label="Keys" columns={["Name", "Created"]}>
              {all.map((key) => (
                <Table.Tr key={key.id}>
                  <Table.Td>{key.name}</Table.Td>
                  <Table.Td>
                    <TimeAgo time={key.created} />
                  </Table.Td>
                  <Table.Td py={0}>
                    <Button
                      size="compact-xs"
                      variant="default"
                      aria-label={`Revoke ${key.name}`}
                      onClick={() => revoke.mutate(key)}
                    >
                      Revoke
                    </Button>
                  </Table.Td>
                </Table.Tr>
              ))}
            </ListTable>
          )
        }
      </Loaded>
      {secret !== undefined && <ConnectionDialog topic={topic} secret={secret} onClose={() => setSecret(undefined)} />}
    </>
  );
}
