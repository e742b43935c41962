import {
  Anchor,
  Badge,
  Box,
  Breadcrumbs,
  Group,
  NativeSelect,
  Pagination,
  Stack,
  Table,
  Text,
  UnstyledButton,
} from "@mantine/core";
import { IconFile, IconFolderFilled, IconFolderOpen, IconSearch } from "@tabler/icons-react";
import { useState, type ReactNode } from "react";
import type { Schemas } from "../api";
import { EmptyState, formatBytes, Loaded, plural, SearchInput, TimeAgo } from "../ui";
import { pageSize, useFolder, useRoots, type Entry } from "./api";
import classes from "./files.module.css";

interface FolderViewProps {
  folder: string;
  /** The path of the file to mark. */
  selected?: string;
  /** With the path of a folder or a file. */
  onOpen: (path: string) => void;
  actions?: (entry: Entry) => ReactNode;
}

/** A folder's breadcrumbs and entries, kept current. Fills its parent. Give it the folder as its `key`. */
export function FolderView({ folder, ...rows }: FolderViewProps) {
  const [search, setSearch] = useState("");
  const [page, setPage] = useState(1);
  const listing = useFolder(folder, search, page);
  const total = listing.data?.total ?? 0;
  const pages = Math.max(Math.ceil(total / pageSize), 1);
  if (page > pages) setPage(pages);

  function contents({ entries, exists }: Schemas["FolderPage"]) {
    if (entries.length > 0) return <EntryTable entries={entries} {...rows} />;
    if (search) return <EmptyState icon={IconSearch} title="No name matches" />;
    const title = exists ? "This folder is empty" : "This folder does not exist yet";
    return (
      <EmptyState
        icon={IconFolderOpen}
        title={title}
        description="Files that you upload, and those that a job writes here, appear as they arrive."
      />
    );
  }

  return (
    <Stack gap={0} h="100%">
      <Group className={classes.bar}>
        <Trail folder={folder} onOpen={rows.onOpen} />
        <SearchInput label="Filter by name" value={search} onChange={setSearch} w={170} ml="auto" flex="none" />
      </Group>
      <Box className={classes.scroller}>
        <Loaded query={listing}>{contents}</Loaded>
      </Box>
      {pages > 1 && (
        <Group justify="space-between" px="md" py={8}>
          <Text size="xs" c="dimmed">
            {plural(total, "entry", "entries")}
          </Text>
          <Pagination
            size="sm"
            total={pages}
            value={page}
            onChange={setPage}
            getControlProps={(control) => ({ "aria-label": `${control} page` })}
          />
        </Group>
      )}
    </Stack>
  );
}

function Trail({ folder, onOpen }: Pick<FolderViewProps, "folder" | "onOpen">) {
  const roots = useRoots().data ?? [];
  const root = roots.findLast(({ path }) => folder.startsWith(path)) ?? { name: "Workspace files", path: "" };
  const crumbs = [root];
  for (const [name] of folder.slice(root.path.length).matchAll(/[^/]*\//g))
    crumbs.push({ name: name.slice(0, -1) || "/", path: crumbs.at(-1)?.path + name });
  return (
    <>
      {roots.length > 1 && (
        <NativeSelect
          aria-label="Location"
          maw={180}
          data={roots.map(({ name, path }) => ({ value: path, label: name }))}
          value={root.path}
          onChange={(event) => onOpen(event.currentTarget.value)}
        />
      )}
      <nav aria-label="Folder">
        <Breadcrumbs separatorMargin={6} style={{ rowGap: 4 }}>
          {crumbs.map(({ name, path }) =>
            path === folder ? (
              <Text key={path} size="sm" fw={550} aria-current="location">
                {name}
              </Text>
            ) : (
              <Anchor key={path} component="button" type="button" size="sm" onClick={() => onOpen(path)}>
                {name}
              </Anchor>
            ),
          )}
        </Breadcrumbs>
      </nav>
    </>
  );
}

/** Cut in the middle when there is no room, as the files of a series differ only at their ends. */
function Name({ name }: { name: string }) {
  const [, start, end] = /^(.{16,})(.{10})$/su.exec(name) ?? ["", name, ""];
  return (
    <span className={classes.parts}>
      <span>{start}</span>
      {end}
    </span>
  );
}

function EntryTable({ entries, selected, onOpen, actions }: { entries: Entry[] } & Omit<FolderViewProps, "folder">) {
  return (
    <Table aria-label="Files" highlightOnHover stickyHeader layout="fixed" verticalSpacing={4}>
      <Table.Thead>
        <Table.Tr h={34}>
          <Table.Th>Name</Table.Th>
          <Table.Th w={100} ta="right">
            Size
          </Table.Th>
          <Table.Th w={130} className={classes.optional}>
            Modified
          </Table.Th>
          {actions && (
            <Table.Th w={122} ta="right">
              Actions
            </Table.Th>
          )}
        </Table.Tr>
      </Table.Thead>
      <Table.Tbody style={{ whiteSpace: "nowrap" }}>
        {entries.map((entry) => (
          <Table.Tr key={entry.name} h={37} bg={entry.path === selected ? "var(--accent-tint)" : undefined}>
            <Table.Td>
              <Group gap={8} wrap="nowrap">
                <UnstyledButton
                  className={classes.name}
                  title={entry.name}
                  aria-label={entry.name}
                  aria-current={entry.path === selected}
                  onClick={() => onOpen(entry.path)}
                >
                  {entry.kind === "folder" ? (
                    <IconFolderFilled size={17} color="var(--accent)" aria-hidden />
                  ) : (
                    <IconFile size={17} color="var(--text-dimmed)" aria-hidden />
                  )}
                  <Name name={entry.name} />
                </UnstyledButton>
                {entry.kind === "open" && (
                  <Badge color="blue" miw="max-content" title="It gets its name when it is complete">
                    Open
                  </Badge>
                )}
              </Group>
            </Table.Td>
            <Table.Td ta="right">{entry.kind !== "folder" && formatBytes(entry.size)}</Table.Td>
            <Table.Td className={classes.optional}>
              <TimeAgo time={entry.modified_at} />
            </Table.Td>
            {actions && (
              <Table.Td>
                <Group gap={2} justify="flex-end" wrap="nowrap">
                  {actions(entry)}
                </Group>
              </Table.Td>
            )}
          </Table.Tr>
        ))}
      </Table.Tbody>
    </Table>
  );
}
