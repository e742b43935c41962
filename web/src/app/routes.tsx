import type { ComponentType } from "react";
import { createBrowserRouter, Navigate } from "react-router";
import { Loading } from "../ui";
import { ErrorPage, NotFoundPage } from "./ErrorPage";
import { Frame } from "./Frame";
import { Home } from "./Home";

const pages = import.meta.glob<Record<string, ComponentType>>(["../*/*Page.tsx", "!../{app,ui}/*"]);

/** Loads the component NAME of the file FOLDER/NAME.tsx when its route is first visited. */
function page(folder: string, name: string) {
  return async () => {
    const module = await pages[`../${folder}/${name}.tsx`]?.();
    return { Component: module?.[name] ?? module?.default ?? NotFoundPage };
  };
}

export const router = createBrowserRouter([
  {
    ErrorBoundary: ErrorPage,
    HydrateFallback: Loading,
    children: [
      { path: "/", Component: Home },
      { path: "/login", lazy: page("login", "LoginPage") },
      {
        path: "/w/:workspace",
        Component: Frame,
        children: [
          {
            ErrorBoundary: ErrorPage,
            children: [
              { index: true, element: <Navigate to="gallery" replace /> },
              { path: "gallery", lazy: page("gallery", "GalleryPage") },
              { path: "drafts", lazy: page("drafts", "DraftsPage") },
              { path: "drafts/:draft", lazy: page("designer", "DesignerPage") },
              { path: "jobs", lazy: page("jobs", "JobsPage") },
              { path: "jobs/:job", lazy: page("jobs", "JobPage") },
              { path: "connections", lazy: page("connections", "ConnectionsPage") },
              { path: "hubs", lazy: page("hubs", "HubsPage") },
              { path: "files", lazy: page("files", "FilesPage") },
              { path: "settings", lazy: page("settings", "SettingsPage") },
              { path: "*", Component: NotFoundPage },
            ],
          },
        ],
      },
      { path: "*", Component: NotFoundPage },
    ],
  },
]);
