import { Badge, Button, Group, Stack, Text, Title } from "@mantine/core";
import { IconSearch } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link, useSearchParams } from "react-router";
import { api, unwrap, useWorkspace, type Schemas } from "../api";
import { NewDraft } from "../drafts/NewDraft";
import type { Source } from "../drafts/starters";
import { EmptyState, Loaded, matchesSearch, Page, Panel, SearchInput } from "../ui";
import { Diagram } from "./Diagram";
import classes from "./Gallery.module.css";
import { TemplateDialog } from "./TemplateDialog";

type Template = Schemas["Template"];

/** "Process data" leads here with ?topic=NAME, ?dataset=NAME or ?connection=NAME. */
function useSource() {
  const [search] = useSearchParams();
  const kind = ["topic", "dataset", "connection"].find((each) => search.get(each));
  const name = kind && search.get(kind);
  return kind && name ? { source: { [kind]: name } as Source, sourceTitle: `the ${kind} “${name}”` } : {};
}

export function GalleryPage() {
  const { canEdit, link } = useWorkspace();
  const { source, sourceTitle } = useSource();
  const templates = useQuery({
    queryKey: ["templates"],
    queryFn: () => unwrap(api.GET("/api/templates")),
    staleTime: Infinity,
  });
  const [search, setSearch] = useState("");
  const [chosen, setChosen] = useState<Template>();
  const isShown = ({ title, description, category, keywords, takes_any_input }: Template) =>
    (!source || takes_any_input) && matchesSearch(search, title, description, category, keywords);

  return (
    <Page
      title={source ? "Process data" : "Gallery"}
      description={
        source
          ? `Choose what to do with ${sourceTitle}.`
          : "Templates bring their own sample data, so you can start one at once and then make it yours."
      }
      actions={
        <>
          <SearchInput label="Search templates" value={search} onChange={setSearch} />
          {source && (
            <Button component={Link} to={link("gallery")} variant="default">
              All templates
            </Button>
          )}
          {canEdit && <NewDraft source={source} variant="default" />}
        </>
      }
    >
      <Loaded query={templates}>{(all) => <Shelves templates={all.filter(isShown)} onChoose={setChosen} />}</Loaded>
      {chosen && (
        <TemplateDialog
          template={chosen}
          source={source}
          sourceTitle={sourceTitle}
          onClose={() => setChosen(undefined)}
        />
      )}
    </Page>
  );
}

function Shelves({ templates, onChoose }: { templates: Template[]; onChoose: (template: Template) => void }) {
  if (templates.length === 0) {
    return (
      <Panel>
        <EmptyState
          icon={IconSearch}
          title="No template matches"
          description="Try other words, or start a new draft."
        />
      </Panel>
    );
  }
  return [...Map.groupBy(templates, (template) => template.category)].map(([category, shelf]) => (
    <Stack key={category} component="section" aria-label={category} gap="xs" mt={4}>
      <Title order={2} size="h4">
        {category}
      </Title>
      <div className={classes.shelf}>
        {shelf.map((template) => (
          <Card key={template.id} template={template} onChoose={() => onChoose(template)} />
        ))}
      </div>
    </Stack>
  ));
}

function Card({ template, onChoose }: { template: Template; onChoose: () => void }) {
  return (
    <article className={classes.card}>
      <Diagram text={template.text} height={104} />
      <Stack gap={4} p="sm" px="md">
        <Group gap={8} justify="space-between" wrap="nowrap">
          <Title order={3} size="h4">
            <button type="button" className={classes.opener} onClick={onChoose}>
              {template.title}
            </button>
          </Title>
          {template.needs && (
            <Badge color="yellow" flex="none">
              Needs {template.needs}
            </Badge>
          )}
        </Group>
        <Text size="sm" c="dimmed">
          {template.description}
        </Text>
      </Stack>
    </article>
  );
}
