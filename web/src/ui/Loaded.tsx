import { Center, Loader } from "@mantine/core";
import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { ErrorAlert } from "./ErrorAlert";

export function Loading() {
  return (
    <Center h="100%" p="xl" role="status" aria-label="Loading">
      <Loader />
    </Center>
  );
}

/** `<Loaded query={jobs}>{(jobs) => ...}</Loaded>` shows a spinner or the error until there is data. */
export function Loaded<Data>({
  query,
  children,
}: {
  query: UseQueryResult<Data>;
  children: (data: Data) => ReactNode;
}) {
  if (query.data !== undefined) return children(query.data);
  return query.error ? <ErrorAlert error={query.error} m="md" /> : <Loading />;
}
