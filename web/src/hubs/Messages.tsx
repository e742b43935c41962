import { Button } from "@mantine/core";
import { IconInbox } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useMemo, useState } from "react";

import { api, queryClient, type Schemas, unwrap } from "../api";
import { DataGrid } from "../data/DataGrid";
import { type JsonRecord, parseRow, writeJson } from "../data/json";
import { RecordViewer } from "../data/RecordViewer";
import { EmptyState, Loaded, plural } from "../ui";
import { refetchInterval, useHub } from "./queries";

type Message = Schemas["TopicMessage"];

/** Its value's fields, then where it lies. */
function rowOf({ value, is_binary, partition, offset, time, key, headers }: Message): string {
  const place = {
    _partition: partition,
    _offset: offset,
    _time: time,
    _key: key ?? undefined,
    _headers: Object.keys(headers).length > 0 ? headers : undefined,
  };
  const fields: JsonRecord = parseRow(is_binary ? "(binary)" : (value ?? "null"));
  return writeJson(new Map([...fields, ...[...parseRow(JSON.stringify(place))].filter(([name]) => !fields.has(name))]));
}

function contentOf(message: Message | undefined): string | Uint8Array {
  const value = message?.value ?? "";
  return message?.is_binary ? Uint8Array.from(atob(value), (byte) => byte.charCodeAt(0)) : value;
}

export function Messages({ topic }: { topic: string }) {
  const { path, key } = useHub();
  const [isPaused, setPaused] = useState(false);
  const queryKey = [...key, "messages", topic];
  const messages = useQuery({
    queryKey,
    queryFn: ({ signal }) =>
      unwrap(
        api.GET("/api/workspaces/{workspace}/topics/{topic}/messages", {
          params: { path: { ...path, topic } },
          signal,
        }),
      ),
    refetchInterval: !isPaused && refetchInterval,
    refetchOnWindowFocus: false,
    gcTime: 0,
  });
  const rows = useMemo(() => messages.data?.map(rowOf) ?? [], [messages.data]);

  function pause() {
    setPaused(true);
    void queryClient.cancelQueries({ queryKey });
  }

  return (
    <Loaded query={messages}>
      {(all) =>
        all.length === 0 ? (
          <EmptyState icon={IconInbox} title="No messages yet" description="Send some events, or start a generator." />
        ) : (
          <DataGrid
            label="Recent messages"
            rows={rows}
            onSelect={pause}
            details={(index) => <RecordViewer label="Message" content={contentOf(all[index])} />}
            summary={
              <>
                {plural(all.length, "message")}, newest first
                <Button size="compact-xs" variant="subtle" ml="xs" onClick={isPaused ? () => setPaused(false) : pause}>
                  {isPaused ? "Resume" : "Pause"}
                </Button>
              </>
            }
          />
        )
      }
    </Loaded>
  );
}
