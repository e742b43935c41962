import { ModalsProvider } from "@mantine/modals";
import { Suspense, useEffect, useMemo } from "react";
import { Outlet, useParams } from "react-router";
import { useAccount, WorkspaceContext, type Role } from "../api";
import { Loading } from "../ui";
import { NotFoundPage } from "./ErrorPage";
import classes from "./Frame.module.css";
import { Rail } from "./Rail";
import { lastWorkspace, workspaceLink } from "./workspaces";

/** The navigation rail, and beside it the page, which has the window's whole height. */
export function Frame() {
  const name = useParams().workspace ?? "";
  const membership = useAccount().workspaces.find((workspace) => workspace.name === name);
  if (!membership) return <NotFoundPage title={`You have no workspace named “${name}”`} />;
  return <WorkspaceFrame key={name} name={name} role={membership.role} />;
}

function WorkspaceFrame({ name, role }: { name: string; role: Role }) {
  const workspace = useMemo(() => {
    const link = (page: string) => workspaceLink(name, page);
    return { name, role, canEdit: role !== "viewer", path: { workspace: name }, link };
  }, [name, role]);
  useEffect(() => lastWorkspace.set(name), [name]);

  return (
    <WorkspaceContext value={workspace}>
      <ModalsProvider>
        <div className={classes.frame}>
          <a href="#page" className={classes.skip}>
            Skip to the page
          </a>
          <Rail />
          <main id="page" tabIndex={-1} className={classes.main}>
            <Suspense fallback={<Loading />}>
              <Outlet />
            </Suspense>
          </main>
        </div>
      </ModalsProvider>
    </WorkspaceContext>
  );
}
