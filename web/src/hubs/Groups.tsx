import { Table } from "@mantine/core";
import { IconTrash, IconUsersGroup } from "@tabler/icons-react";

import { api, unwrap, useAction, useWorkspace } from "../api";
import { EmptyState, formatCount, IconButton, ListTable, TimeAgo } from "../ui";
import { AddByName } from "./AddByName";
import classes from "./hubs.module.css";
import { type Topic, useHub } from "./queries";

export function Groups({ topic }: { topic: Topic }) {
  const { canEdit } = useWorkspace();
  const hub = useHub();
  const path = { ...hub.path, topic: topic.topic };
  const remove = useAction(
    (group: string) =>
      unwrap(
        api.DELETE("/api/workspaces/{workspace}/topics/{topic}/groups/{group}", {
          params: { path: { ...path, group } },
        }),
      ),
    { refresh: hub.key },
  );
  return (
    <>
      <div className={classes.intro}>
        A job reports how far it has read under its group's name. Every job gets every message.
        {canEdit && (
          <AddByName
            title="New group"
            description="Give it as the group of a flow's hub input."
            create={(name) =>
              unwrap(
                api.POST("/api/workspaces/{workspace}/topics/{topic}/groups", { params: { path }, body: { name } }),
              )
            }
          />
        )}
      </div>
      {topic.groups.length === 0 ? (
        <EmptyState
          icon={IconUsersGroup}
          title="No consumer groups"
          description="One appears when a job first reads this topic."
        />
      ) : (
        <ListTable
          label="Consumer groups"
          columns={["Group", "Lag", "Lost to retention", "Last reported"]}
          hasActions={canEdit}
        >
          {topic.groups.map(({ group, lag, lost, committed }) => (
            <Table.Tr key={group}>
              <Table.Td>{group}</Table.Td>
              <Table.Td>{formatCount(lag)}</Table.Td>
              <Table.Td>{formatCount(lost)}</Table.Td>
              <Table.Td>{committed ? <TimeAgo time={committed} /> : "Never"}</Table.Td>
              {canEdit && (
                <Table.Td py={0}>
                  <IconButton label={`Delete ${group}`} icon={IconTrash} onClick={() => remove.mutate(group)} />
                </Table.Td>
              )}
            </Table.Tr>
          ))}
        </ListTable>
      )}
    </>
  );
}
