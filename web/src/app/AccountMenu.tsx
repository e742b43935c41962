import { Avatar, Menu, UnstyledButton } from "@mantine/core";
import { IconKey, IconLogout } from "@tabler/icons-react";
import { Link } from "react-router";
import { api, unwrap, useAccount, useAction, useWorkspace } from "../api";

/** Ends the session, and loads the login page afresh so that nothing of it stays in memory. */
export function useLogOut() {
  const logOut = useAction(() => unwrap(api.POST("/api/logout")), { onSuccess: () => location.assign("/login") });
  return () => logOut.mutate();
}

export function AccountMenu() {
  const { name } = useAccount();
  const { link } = useWorkspace();
  const logOut = useLogOut();
  return (
    <Menu position="right-end">
      <Menu.Target>
        <UnstyledButton aria-label={`Account: ${name}`} p={6} bdrs="50%">
          <Avatar size={30} color="accent" aria-hidden>
            {name.charAt(0).toUpperCase()}
          </Avatar>
        </UnstyledButton>
      </Menu.Target>
      <Menu.Dropdown miw={200}>
        <Menu.Label>Logged in as {name}</Menu.Label>
        <Menu.Item component={Link} to={link("settings")} leftSection={<IconKey size={16} aria-hidden />}>
          Password and tokens
        </Menu.Item>
        <Menu.Item onClick={logOut} leftSection={<IconLogout size={16} aria-hidden />}>
          Log out
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
