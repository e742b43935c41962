import { Button, Center } from "@mantine/core";
import { IconLock } from "@tabler/icons-react";
import { Navigate } from "react-router";
import { useAccount } from "../api";
import { EmptyState } from "../ui";
import { useLogOut } from "./AccountMenu";
import { lastWorkspace, workspaceLink } from "./workspaces";

/** Leads to the workspace that this browser last showed. */
export function Home() {
  const { workspaces } = useAccount();
  const logOut = useLogOut();
  const workspace = workspaces.find(({ name }) => name === lastWorkspace.get()) ?? workspaces[0];
  if (workspace) return <Navigate to={workspaceLink(workspace.name, "gallery")} replace />;
  return (
    <Center h="100%" component="main">
      <EmptyState icon={IconLock} title="You are in no workspace yet" description="Ask an admin to add you to one.">
        <Button variant="default" onClick={logOut}>
          Log out
        </Button>
      </EmptyState>
    </Center>
  );
}
