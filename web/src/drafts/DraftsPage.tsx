import { Anchor, Button, Menu, Pagination, Table } from "@mantine/core";
import { IconCopy, IconDownload, IconPencil, IconSchema, IconSearch, IconTrash } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "react-router";
import { api, unwrap, useAction, useWorkspace, type Schemas } from "../api";
import { confirm, EmptyState, ListTable, Loaded, matchesSearch, Page, Panel, RowMenu } from "../ui";
import { SearchInput, TimeAgo } from "../ui";
import { DuplicateDialog } from "./DuplicateDialog";
import { ImportButton } from "./ImportButton";
import { draftsKey, NameDialog } from "./NameDialog";
import { NewDraft } from "./NewDraft";

type Draft = Schemas["DraftSummary"];

const route = "/api/workspaces/{workspace}/drafts/{draft}";
const pageSize = 50;

export function DraftsPage() {
  const { name, path, canEdit } = useWorkspace();
  const drafts = useQuery({
    queryKey: [...draftsKey, name],
    queryFn: () => unwrap(api.GET("/api/workspaces/{workspace}/drafts", { params: { path } })),
  });
  return (
    <Page
      title="Drafts"
      description="Flows to design, preview and start. They are saved as you work."
      actions={
        canEdit && (
          <>
            <ImportButton />
            <NewDraft />
          </>
        )
      }
    >
      <Loaded query={drafts}>{(all) => (all.length === 0 ? <NoDrafts /> : <DraftList drafts={all} />)}</Loaded>
    </Page>
  );
}

function NoDrafts() {
  const { link, canEdit } = useWorkspace();
  const description = canEdit
    ? "A template is the quickest start: it comes with sample data and runs as it is."
    : "Those that this workspace's editors make will appear here.";
  return (
    <Panel>
      <EmptyState icon={IconSchema} title="No drafts yet" description={description}>
        <Button component={Link} to={link("gallery")} variant="light">
          Browse templates
        </Button>
      </EmptyState>
    </Panel>
  );
}

function DraftList({ drafts }: { drafts: Draft[] }) {
  const [search, setSearch] = useState("");
  const [wantedPage, setPage] = useState(1);
  const found = drafts.filter((draft) => matchesSearch(search, draft.name, draft.updated_by));
  const pages = Math.ceil(found.length / pageSize);
  const page = Math.min(wantedPage, pages);
  return (
    <>
      <SearchInput label="Search drafts" value={search} onChange={setSearch} />
      <Panel>
        {found.length === 0 ? (
          <EmptyState icon={IconSearch} title="No draft matches" description="Try fewer or other words." />
        ) : (
          <ListTable label="Drafts" columns={["Name", "Last changed", "Changed by", "Created"]}>
            {found.slice((page - 1) * pageSize, page * pageSize).map((draft) => (
              <DraftRow key={draft.id} draft={draft} />
            ))}
          </ListTable>
        )}
      </Panel>
      <Pagination total={pages} value={page} onChange={setPage} size="sm" withControls={false} hideWithOnePage />
    </>
  );
}

function DraftRow({ draft }: { draft: Draft }) {
  const { link } = useWorkspace();
  return (
    <Table.Tr>
      <Table.Td w="45%">
        <Anchor
          component={Link}
          to={link(`drafts/${draft.id}`)}
          size="sm"
          fw={550}
          style={{ overflowWrap: "anywhere" }}
        >
          {draft.name}
        </Anchor>
      </Table.Td>
      <Table.Td>
        <TimeAgo time={draft.updated} />
      </Table.Td>
      <Table.Td>{draft.updated_by}</Table.Td>
      <Table.Td c="dimmed">
        <TimeAgo time={draft.created} />
      </Table.Td>
      <Table.Td>
        <DraftMenu draft={draft} />
      </Table.Td>
    </Table.Tr>
  );
}

function DraftMenu({ draft }: { draft: Draft }) {
  const workspace = useWorkspace();
  const [dialog, setDialog] = useState<"rename" | "duplicate">();
  const close = () => setDialog(undefined);
  const params = { path: { ...workspace.path, draft: draft.id } };
  const remove = useAction(() => unwrap(api.DELETE(route, { params })), { refresh: draftsKey });
  const askToDelete = async () => {
    const message = "Its job and test session stop and are deleted with it. What they have written stays.";
    if (await confirm({ title: `Delete “${draft.name}”?`, message, action: "Delete" })) remove.mutate();
  };
  return (
    <>
      <RowMenu name={draft.name}>
        {workspace.canEdit && (
          <>
            <Menu.Item leftSection={<IconPencil size={16} aria-hidden />} onClick={() => setDialog("rename")}>
              Rename
            </Menu.Item>
            <Menu.Item leftSection={<IconCopy size={16} aria-hidden />} onClick={() => setDialog("duplicate")}>
              Duplicate
            </Menu.Item>
          </>
        )}
        <Menu.Item
          component="a"
          href={`/api/workspaces/${workspace.name}/drafts/${draft.id}/export`}
          download
          leftSection={<IconDownload size={16} aria-hidden />}
        >
          Export YAML
        </Menu.Item>
        {workspace.canEdit && (
          <Menu.Item color="red" leftSection={<IconTrash size={16} aria-hidden />} onClick={askToDelete}>
            Delete
          </Menu.Item>
        )}
      </RowMenu>
      {dialog === "rename" && (
        <NameDialog
          title="Rename draft"
          action="Rename"
          name={draft.name}
          save={(name) => unwrap(api.PATCH(route, { params, body: { name } }))}
          onClose={close}
        />
      )}
      {dialog === "duplicate" && <DuplicateDialog draft={draft} onClose={close} />}
    </>
  );
}
