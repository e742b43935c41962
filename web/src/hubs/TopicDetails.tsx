import { Button, Group, Menu, Table, Tabs, Title } from "@mantine/core";
import { IconClock, IconCopy, IconRoute, IconSend, IconTrash } from "@tabler/icons-react";
import { useState } from "react";
import { Link } from "react-router";

import { api, unwrap, useAction, useWorkspace } from "../api";
import { confirm, formatBytes, formatCount, ListTable, Panel, plural, RowMenu, TimeAgo } from "../ui";
import { ConnectionDialog } from "./ConnectionDialog";
import { Generators } from "./Generators";
import { Groups } from "./Groups";
import classes from "./hubs.module.css";
import { Messages } from "./Messages";
import { type Topic, useHub } from "./queries";
import { SendDialog } from "./SendDialog";
import { SendKeys } from "./SendKeys";
import { TopicDialog } from "./TopicDialog";

function Figures({ topic }: { topic: Topic }) {
  const latest = topic.partitions
    .flatMap(({ last_append }) => last_append ?? [])
    .sort()
    .at(-1);
  const limits = [topic.retention, topic.max_size && `${formatBytes(topic.max_size)} a partition`];
  const figures = {
    Messages: formatCount(topic.messages),
    Size: formatBytes(topic.bytes),
    Partitions: topic.partitions.length,
    Retention: limits.filter(Boolean).join(", ") || "No limit",
    "Last message": latest ? <TimeAgo time={latest} /> : "Never",
  };
  return (
    <dl className={classes.figures}>
      {Object.entries(figures).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

function Partitions({ topic }: { topic: Topic }) {
  return (
    <ListTable
      hasActions={false}
      label="Partitions"
      columns={["Partition", "Messages", "First offset", "Next offset", "Size", "Last message"]}
    >
      {topic.partitions.map(({ partition, first_offset, end_offset, bytes, last_append }) => (
        <Table.Tr key={partition}>
          {[partition, end_offset - first_offset, first_offset, end_offset].map((number, column) => (
            <Table.Td key={column}>{formatCount(number)}</Table.Td>
          ))}
          <Table.Td>{formatBytes(bytes)}</Table.Td>
          <Table.Td>{last_append ? <TimeAgo time={last_append} /> : "Never"}</Table.Td>
        </Table.Tr>
      ))}
    </ListTable>
  );
}

export function TopicDetails({ topic }: { topic: Topic }) {
  const name = topic.topic;
  const { canEdit, link } = useWorkspace();
  const { path, key } = useHub();
  const [dialog, setDialog] = useState<"connection" | "send" | "retention">();
  const close = () => setDialog(undefined);
  const remove = useAction(
    async () => {
      const message = `This deletes its ${plural(topic.messages, "message")} and its keys for good, and stops its generators and the jobs that use it.`;
      if (!(await confirm({ title: `Delete ${name}?`, message, action: "Delete" }))) return;
      await unwrap(
        api.DELETE("/api/workspaces/{workspace}/topics/{topic}", { params: { path: { ...path, topic: name } } }),
      );
    },
    { refresh: [...key, "topics"] },
  );

  return (
    <Panel className={classes.details}>
      <Group justify="space-between" gap="xs" px="md" pt="md">
        <Title order={2} className={classes.name}>
          {name}
        </Title>
        <Group gap="xs">
          <Button
            size="xs"
            variant="default"
            leftSection={<IconCopy size={14} aria-hidden />}
            onClick={() => setDialog("connection")}
          >
            Copy connection information
          </Button>
          {canEdit && (
            <>
              <Button
                size="xs"
                variant="default"
                leftSection={<IconSend size={14} aria-hidden />}
                onClick={() => setDialog("send")}
              >
                Send events
              </Button>
              <Button
                size="xs"
                variant="light"
                component={Link}
                to={link(`gallery?${new URLSearchParams({ topic: name })}`)}
                leftSection={<IconRoute size={14} aria-hidden />}
              >
                Process data
              </Button>
              <RowMenu name={name}>
                <Menu.Item leftSection={<IconClock size={14} aria-hidden />} onClick={() => setDialog("retention")}>
                  Change retention
                </Menu.Item>
                <Menu.Item
                  color="red"
                  leftSection={<IconTrash size={14} aria-hidden />}
                  onClick={() => remove.mutate()}
                >
                  Delete
                </Menu.Item>
              </RowMenu>
            </>
          )}
        </Group>
      </Group>
      <Figures topic={topic} />
      <Tabs
        defaultValue={canEdit ? "messages" : "partitions"}
        keepMounted={false}
        classNames={{ root: classes.tabs, panel: classes.tabPanel }}
      >
        <Tabs.List px="xs">
          {canEdit && <Tabs.Tab value="messages">Recent messages</Tabs.Tab>}
          <Tabs.Tab value="partitions">Partitions</Tabs.Tab>
          <Tabs.Tab value="groups">Consumer groups</Tabs.Tab>
          {canEdit && <Tabs.Tab value="keys">Keys</Tabs.Tab>}
          <Tabs.Tab value="generators">Generators</Tabs.Tab>
        </Tabs.List>
        <Tabs.Panel value="messages">
          <Messages topic={name} />
        </Tabs.Panel>
        <Tabs.Panel value="partitions" tabIndex={0}>
          <Partitions topic={topic} />
        </Tabs.Panel>
        <Tabs.Panel value="groups">
          <Groups topic={topic} />
        </Tabs.Panel>
        <Tabs.Panel value="keys">
          <SendKeys topic={name} />
        </Tabs.Panel>
        <Tabs.Panel value="generators">
          <Generators topic={name} />
        </Tabs.Panel>
      </Tabs>
      {dialog === "connection" && <ConnectionDialog topic={name} onClose={close} />}
      {dialog === "send" && <SendDialog topic={name} onClose={close} />}
      {dialog === "retention" && <TopicDialog topic={topic} onClose={close} />}
    </Panel>
  );
}
