import { Button, Group, NativeSelect, NumberInput, Table, Text, TextInput } from "@mantine/core";
import { useInputState } from "@mantine/hooks";
import { IconSparkles } from "@tabler/icons-react";
import { useState } from "react";

import { api, type Schemas, unwrap, useAction, useWorkspace } from "../api";
import { EmptyState, formatCount, formatTime, FormDialog, ListTable, Loaded, StatusBadge, TimeAgo } from "../ui";
import { useGenerators, useHub } from "./queries";

type Generator = Schemas["Generator"];

const kinds: Record<Generator["kind"], string> = {
  calls: "Phone calls",
  tolls: "Toll booth entries",
  taxi: "Taxi trips",
  products: "Products",
  syslog: "Syslog events",
};

const statuses = {
  running: <StatusBadge tone="good">Running</StatusBadge>,
  finished: <StatusBadge tone="neutral">Finished</StatusBadge>,
  failed: <StatusBadge tone="bad">Failed</StatusBadge>,
};

/** `onClose` gets the topic's name if a generator was started. */
export function GeneratorDialog({ topic: suggested, onClose }: { topic?: string; onClose: (topic?: string) => void }) {
  const { path, key } = useHub();
  const [kind, setKind] = useState<Generator["kind"]>("calls");
  // Unless the user has one in mind, the topic is named for the kind.
  const [typedTopic, setTopic] = useState(suggested === kind ? undefined : suggested);
  const [rate, setRate] = useInputState<number | string>(10);
  const [per, setPer] = useState<Generator["per"]>("second");
  const [fraud, setFraud] = useInputState<number | string>(0.2);
  const [duration, setDuration] = useInputState("1h");
  const topic = typedTopic ?? kind;
  const body = {
    topic: topic.trim(),
    kind,
    rate: Number(rate),
    per,
    fraud_share: kind === "calls" ? Number(fraud) : undefined,
    duration: duration.trim() || undefined,
  };
  const start = useAction(
    () => unwrap(api.POST("/api/workspaces/{workspace}/generators", { params: { path }, body })),
    {
      refresh: key,
      inlineError: true,
      onSuccess: (generator) => onClose(generator.topic),
    },
  );
  return (
    <FormDialog
      title="Start a generator"
      action="Start"
      state={start}
      onSubmit={start.mutate}
      onClose={() => onClose()}
    >
      <NativeSelect
        data-autofocus
        label="Kind of events"
        data={Object.entries(kinds).map(([value, label]) => ({ value, label }))}
        value={kind}
        onChange={(event) => setKind(event.currentTarget.value as Generator["kind"])}
      />
      <TextInput
        required
        label="Topic"
        description="It is created if there is none of this name."
        value={topic}
        onChange={(event) => setTopic(event.currentTarget.value)}
      />
      <Group grow>
        <NumberInput
          required
          hideControls
          label="Records"
          min={0}
          thousandSeparator=","
          value={rate}
          onChange={setRate}
        />
        <NativeSelect
          label="Per"
          data={["second", "hour"]}
          value={per}
          onChange={(event) => setPer(event.currentTarget.value as Generator["per"])}
        />
      </Group>
      {kind === "calls" && (
        <NumberInput
          required
          hideControls
          label="Fraud probability"
          description="From 0 to 1: the share of calls made with a copied SIM card."
          min={0}
          max={1}
          step={0.05}
          value={fraud}
          onChange={setFraud}
        />
      )}
      <TextInput
        label="Duration"
        description="Such as 10m or 2h. If empty, it runs until you stop it."
        value={duration}
        onChange={setDuration}
      />
    </FormDialog>
  );
}

export function Generators({ topic }: { topic: string }) {
  const { canEdit } = useWorkspace();
  const { path, key } = useHub();
  const generators = useGenerators();
  const stop = useAction(
    (generator: string) =>
      unwrap(
        api.DELETE("/api/workspaces/{workspace}/generators/{generator}", { params: { path: { ...path, generator } } }),
      ),
    { refresh: key },
  );
  const own = generators.data?.filter((generator) => generator.topic === topic) ?? [];
  return (
    <Loaded query={generators}>
      {() =>
        own.length === 0 ? (
          <EmptyState
            icon={IconSparkles}
            title="No generators"
            description="A generator fills a topic with made-up events to try flows on."
          />
        ) : (
          <ListTable label="Generators" columns={["Events", "Rate", "Status", "Started", "Ends"]} hasActions={canEdit}>
            {own.map(({ id, kind, fraud_share, rate, per, status, error, started, ends }) => (
              <Table.Tr key={id}>
                <Table.Td>
                  {kinds[kind]}
                  {kind === "calls" && `, ${formatCount(fraud_share * 100)}% fraud`}
                </Table.Td>
                <Table.Td>
                  {formatCount(rate)} per {per}
                </Table.Td>
                <Table.Td>
                  {statuses[status]}
                  <Text size="xs">{error}</Text>
                </Table.Td>
                <Table.Td>
                  <TimeAgo time={started} />
                </Table.Td>
                <Table.Td>{ends ? formatTime(ends) : "When stopped"}</Table.Td>
                {canEdit && (
                  <Table.Td py={0}>
                    <Button size="compact-xs" variant="default" onClick={() => stop.mutate(id)}>
                      {status === "running" ? "Stop" : "Remove"}
                    </Button>
                  </Table.Td>
                )}
              </Table.Tr>
            ))}
          </ListTable>
        )
      }
    </Loaded>
  );
}
