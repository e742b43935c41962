import { Button, Group, Modal, Pagination, Table, Text, UnstyledButton } from "@mantine/core";
import { IconEraser, IconInbox, IconRefresh } from "@tabler/icons-react";
import { useState } from "react";

import type { Schemas } from "../api";
import { parseRow, plainText } from "../data/json";
import { RecordViewer } from "../data/RecordViewer";
import { Withheld } from "../preview/RowSets";
import { EmptyState, formatBytes, formatCount, formatTime, Loaded, plural } from "../ui";
import { type Connection, pageSize, useEmptyQueue, useQueueListing, useSessionQueue } from "./api";
import classes from "./sessions.module.css";

type QueuedRow = Schemas["QueuedRow"];

function Details({ row }: { row: QueuedRow }) {
  const attributes = [...parseRow(row.attributes)];
  return (
    <div className={classes.details}>
      <section aria-label="Attributes" tabIndex={0} className={classes.attributes}>
        <h3>Attributes of row {formatCount(row.number)}</h3>
        {attributes.length === 0 ? (
          <Text size="xs" c="dimmed">
            It has none. Attributes last until a join, a union or a grouping.
          </Text>
        ) : (
          <dl>
            {attributes.map(([name, value]) => (
              <div key={name}>
                <dt>{name}</dt>
                <dd>{plainText(value)}</dd>
              </div>
            ))}
          </dl>
        )}
      </section>
      <div className={classes.viewer}>
        <RecordViewer content={row.row} />
      </div>
    </div>
  );
}

function Rows({ rows }: { rows: QueuedRow[] }) {
  const [chosen, setChosen] = useState<number>();
  const selected = rows.find(({ number }) => number === chosen) ?? rows[0];
  return (
    <>
      <div className={classes.list}>
        <Table aria-label="Queued rows" highlightOnHover stickyHeader layout="fixed" fz="xs" verticalSpacing={4}>
          <Table.Thead>
            <Table.Tr>
              <Table.Th w={80}>Row</Table.Th>
              <Table.Th w={204}>Time</Table.Th>
              <Table.Th w={76}>Size</Table.Th>
              <Table.Th>Content</Table.Th>
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {rows.map((row) => (
              <Table.Tr
                key={row.number}
                data-chosen={row === selected || undefined}
                onClick={() => setChosen(row.number)}
              >
                <Table.Td>
                  <UnstyledButton fz="inherit" aria-label={`View row ${row.number}`} aria-pressed={row === selected}>
                    {formatCount(row.number)}
                  </UnstyledButton>
                </Table.Td>
                <Table.Td>{formatTime(row.time)}</Table.Td>
                <Table.Td>{formatBytes(row.bytes)}</Table.Td>
                <Table.Td ff="monospace">{row.row.slice(0, 200)}</Table.Td>
              </Table.Tr>
            ))}
          </Table.Tbody>
        </Table>
      </div>
      {selected && <Details row={selected} />}
    </>
  );
}

export function QueueDialog({ connection, onClose }: { connection: Connection; onClose: () => void }) {
  const { from, to } = connection;
  const [page, setPage] = useState(1);
  const [reveal, setReveal] = useState(false);
  const queue = useSessionQueue(connection);
  const listing = useQueueListing(connection, page, reveal);
  const empty = useEmptyQueue();
  const pages = Math.ceil((listing.data?.total ?? queue?.rows ?? 0) / pageSize);
  const refresh = () => (page > 1 ? setPage(1) : void listing.refetch());

  return (
    <Modal opened onClose={onClose} title={`Queue from ${from} to ${to}`} size="min(1400px, 94vw)">
      <Group gap="xs" mb="xs">
        <Text size="sm" c="dimmed" flex={1}>
          {queue && `${plural(queue.rows, "row")}, ${formatBytes(queue.bytes)}`}
          {queue?.full && `. The queue is full, so ${from} is held back.`}
        </Text>
        {pages > 1 && (
          <Pagination
            size="sm"
            total={pages}
            value={page}
            onChange={setPage}
            getControlProps={(control) => ({ "aria-label": `Go to the ${control} page` })}
          />
        )}
        <Button size="xs" variant="default" leftSection={<IconRefresh size={15} aria-hidden />} onClick={refresh}>
          Refresh
        </Button>
        <Button
          size="xs"
          variant="default"
          leftSection={<IconEraser size={15} aria-hidden />}
          disabled={!queue?.rows}
          onClick={() => empty.mutate(connection, { onSuccess: refresh })}
        >
          Empty queue
        </Button>
      </Group>
      <div className={classes.queue}>
        <Loaded query={listing}>
          {({ rows, withheld, total }) => {
            if (rows.length > 0) return <Rows rows={rows} />;
            return withheld && total > 0 ? (
              <Withheld onReveal={() => setReveal(true)} />
            ) : (
              <EmptyState
                icon={IconInbox}
                title="No rows are waiting here"
                description={`Rows queue up while ${from} runs and ${to} is stopped.`}
              />
            );
          }}
        </Loaded>
      </div>
    </Modal>
  );
}
