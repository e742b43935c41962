import { Button, Group, PasswordInput, Stack } from "@mantine/core";
import { useInputState } from "@mantine/hooks";
import type { ReactNode } from "react";
import { accountKey, api, unwrap, useAction, type Schemas } from "../api";
import { ErrorAlert } from "../ui";

const shortest = 10;

interface PasswordFormProps {
  account: Schemas["Account"];
  onDone: () => void;
  /** Further buttons. */
  children?: ReactNode;
}

export function PasswordForm({ account, onDone, children }: PasswordFormProps) {
  const [current, setCurrent] = useInputState("");
  const [password, setPassword] = useInputState("");
  const save = useAction(
    () => unwrap(api.PUT("/api/account/password", { body: { password, current_password: current } })),
    {
      refresh: accountKey,
      inlineError: true,
      onSuccess: () => {
        setCurrent("");
        setPassword("");
        onDone();
      },
    },
  );
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        save.mutate();
      }}
    >
      {/* Tells a password manager whose password this is. */}
      <input hidden readOnly autoComplete="username" value={account.name} />
      <Stack>
        {account.needs_current_password && (
          <PasswordInput
            label="Current password"
            autoComplete="current-password"
            required
            value={current}
            onChange={setCurrent}
          />
        )}
        <PasswordInput
          label="New password"
          description={`At least ${shortest} characters`}
          autoComplete="new-password"
          required
          minLength={shortest}
          value={password}
          onChange={setPassword}
        />
        <ErrorAlert error={save.error} />
        <Group gap="xs">
          <Button type="submit" loading={save.isPending}>
            {account.has_password ? "Change password" : "Set password"}
          </Button>
          {children}
        </Group>
      </Stack>
    </form>
  );
}
