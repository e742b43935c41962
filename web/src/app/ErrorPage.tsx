import { Button, Center } from "@mantine/core";
import { IconAlertTriangle, IconMapOff } from "@tabler/icons-react";
import { Link, useRouteError } from "react-router";
import { ApiError } from "../api";
import { EmptyState, Loading, usePageTitle } from "../ui";
import { describeError } from "../ui/notify";

export function ErrorPage() {
  const error = useRouteError();
  // The client is already on its way to the login page.
  if (error instanceof ApiError && error.status === 401) return <Loading />;
  const { message, hint } = describeError(error);
  return (
    <Center h="100%" role="alert">
      <EmptyState icon={IconAlertTriangle} title={message} description={hint ?? "This page could not be shown."}>
        <Button onClick={() => location.reload()}>Reload</Button>
      </EmptyState>
    </Center>
  );
}

export function NotFoundPage({ title = "There is no such page" }: { title?: string }) {
  usePageTitle("Not found");
  return (
    <Center h="100%">
      <EmptyState icon={IconMapOff} title={title} description="Check the address, or ask an admin for access.">
        <Button component={Link} to="/">
          Go to the start
        </Button>
      </EmptyState>
    </Center>
  );
}
