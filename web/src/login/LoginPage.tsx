import { Button, Center, Code, Group, PasswordInput, Stack, Text, TextInput, Title } from "@mantine/core";
import { useInputState } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";
import { useEffect, type ReactNode } from "react";
import { Navigate, useLocation, useNavigate } from "react-router";
import { api, unwrap, useAction, type Schemas } from "../api";
import { PasswordForm } from "../settings/PasswordForm";
import { ErrorAlert, Loading, Panel, usePageTitle } from "../ui";
import logo from "../ui/logo.svg";

export function LoginPage() {
  const { hash, search } = useLocation();
  const wanted = new URLSearchParams(search).get("next");
  const next = wanted?.startsWith("/w/") ? wanted : "/";
  const code = new URLSearchParams(hash.slice(1)).get("code");
  return code ? <LinkLogin code={code} next={next} /> : <PasswordLogin next={next} />;
}

function LinkLogin({ code, next }: { code: string; next: string }) {
  // A query, because it runs only once however often it is drawn, and a code works only once.
  const login = useQuery({
    queryKey: ["login", code],
    queryFn: () => unwrap(api.POST("/api/login", { body: { code } })),
    staleTime: "static",
    refetchOnWindowFocus: false,
  });
  useEffect(() => history.replaceState(history.state, "", location.pathname + location.search), [code]);
  if (login.error) return <PasswordLogin next={next} linkError={login.error} />;
  if (!login.data) return <Loading />;
  if (login.data.has_password) return <Navigate to={next} replace />;
  return <FirstPassword account={login.data} next={next} />;
}

function FirstPassword({ account, next }: { account: Schemas["Account"]; next: string }) {
  const navigate = useNavigate();
  const goOn = () => void navigate(next, { replace: true });
  return (
    <Card title="Choose a password">
      <Text size="sm" c="dimmed">
        You are logged in as <b>{account.name}</b>. That link works only once; a password lets you come back without
        one.
      </Text>
      <PasswordForm account={account} onDone={goOn}>
        <Button variant="default" onClick={goOn}>
          Not now
        </Button>
      </PasswordForm>
    </Card>
  );
}

function PasswordLogin({ next, linkError }: { next: string; linkError?: Error }) {
  const [user, setUser] = useInputState("");
  const [password, setPassword] = useInputState("");
  const logIn = useAction(() => unwrap(api.POST("/api/login", { body: { user: user.trim(), password } })), {
    inlineError: true,
    onSuccess: () => location.replace(next),
  });
  return (
    <Card title="Log in">
      <form
        onSubmit={(event) => {
          event.preventDefault();
          logIn.mutate();
        }}
      >
        <Stack>
          <TextInput
            label="User name"
            autoComplete="username"
            autoCapitalize="none"
            autoFocus
            required
            value={user}
            onChange={setUser}
          />
          <PasswordInput
            label="Password"
            autoComplete="current-password"
            required
            value={password}
            onChange={setPassword}
          />
          <ErrorAlert error={logIn.isIdle ? linkError : logIn.error} />
          <Button type="submit" loading={logIn.isPending || logIn.isSuccess}>
            Log in
          </Button>
        </Stack>
      </form>
      <Text size="xs" c="dimmed">
        No password? Ask an owner for a link, or run <Code style={{ whiteSpace: "nowrap" }}>penstock access link</Code>{" "}
        on the server's machine.
      </Text>
    </Card>
  );
}

function Card({ title, children }: { title: string; children: ReactNode }) {
  usePageTitle(title);
  return (
    <Center component="main" mih="100%" p="md" bg="var(--surface-sunken)">
      <Stack w={400} maw="100%" gap="lg" pb={80}>
        <Group justify="center" gap={10}>
          <img src={logo} alt="" width={32} height={32} />
          <Text fz={22} fw={650} lts="-0.02em">
            Penstock
          </Text>
        </Group>
        <Panel p={28}>
          <Stack>
            <Title order={1}>{title}</Title>
            {children}
          </Stack>
        </Panel>
      </Stack>
    </Center>
  );
}
