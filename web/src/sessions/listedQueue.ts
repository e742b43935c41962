// Which queue's list is open. Connectors and menus ask for one; the header shows it, clear of the canvas's events.
import { useSyncExternalStore } from "react";

import type { Connection } from "./api";

let listed: Connection | undefined;
const listeners = new Set<() => void>();

export function listQueue(connection: Connection | undefined) {
  listed = connection;
  listeners.forEach((listener) => listener());
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function useListedQueue(): Connection | undefined {
  return useSyncExternalStore(subscribe, () => listed);
}
