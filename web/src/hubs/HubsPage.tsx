import { Button, NavLink } from "@mantine/core";
import { IconActivity, IconPlus, IconSparkles } from "@tabler/icons-react";
import { useState } from "react";
import { Link, useSearchParams } from "react-router";

import { useWorkspace } from "../api";
import { EmptyState, Loaded, matchesSearch, Page, Panel, plural, SearchInput, StatusBadge } from "../ui";
import { GeneratorDialog } from "./Generators";
import classes from "./hubs.module.css";
import { type Topic, useGenerators, useTopics } from "./queries";
import { TopicDetails } from "./TopicDetails";
import { TopicDialog } from "./TopicDialog";

function TopicList({ topics, shown }: { topics: Topic[]; shown: Topic }) {
  const generators = useGenerators().data ?? [];
  const [search, setSearch] = useState("");
  return (
    <Panel className={classes.list}>
      <SearchInput label="Search topics" value={search} onChange={setSearch} w="auto" m="xs" />
      <nav aria-label="Topics">
        {topics
          .filter(({ topic }) => matchesSearch(search, topic))
          .map(({ topic, messages }) => (
            <NavLink
              key={topic}
              component={Link}
              to={`?${new URLSearchParams({ topic })}`}
              noWrap
              label={topic}
              description={plural(messages, "message")}
              active={topic === shown.topic}
              aria-current={topic === shown.topic ? "page" : undefined}
              rightSection={
                generators.some((generator) => generator.topic === topic && generator.status === "running") && (
                  <StatusBadge tone="good">Generating</StatusBadge>
                )
              }
            />
          ))}
      </nav>
    </Panel>
  );
}

export function HubsPage() {
  const { canEdit } = useWorkspace();
  const topics = useTopics();
  const [address, setAddress] = useSearchParams();
  const [dialog, setDialog] = useState<"topic" | "generator">();
  const shown = topics.data?.find(({ topic }) => topic === address.get("topic")) ?? topics.data?.[0];
  const close = (topic?: string) => {
    setDialog(undefined);
    if (topic !== undefined) setAddress({ topic });
  };

  return (
    <Page
      fill
      title="Hubs"
      description="Durable topics of events, built in. Send to them over HTTP, and read them in flows."
      actions={
        canEdit && (
          <>
            <Button
              variant="default"
              leftSection={<IconSparkles size={16} aria-hidden />}
              onClick={() => setDialog("generator")}
            >
              Start generator
            </Button>
            <Button leftSection={<IconPlus size={16} aria-hidden />} onClick={() => setDialog("topic")}>
              New topic
            </Button>
          </>
        )
      }
    >
      <Loaded query={topics}>
        {(all) =>
          shown ? (
            <div className={classes.split}>
              <TopicList topics={all} shown={shown} />
              <TopicDetails key={shown.topic} topic={shown} />
            </div>
          ) : (
            <Panel>
              <EmptyState
                icon={IconActivity}
                title="No topics yet"
                description={
                  canEdit
                    ? "Create a topic for your own events, or start a generator to fill one with samples."
                    : "An editor can create one."
                }
              />
            </Panel>
          )
        }
      </Loaded>
      {dialog === "topic" && <TopicDialog onClose={close} />}
      {dialog === "generator" && <GeneratorDialog topic={shown?.topic} onClose={close} />}
    </Page>
  );
}
