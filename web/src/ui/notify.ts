import { notifications } from "@mantine/notifications";
import { ApiError } from "../api/client";

export function describeError(error: unknown): { message: string; hint?: string } {
  const message = error instanceof Error ? error.message : String(error);
  return { message, hint: error instanceof ApiError ? error.hint : undefined };
}

export function notifyError(error: unknown) {
  const { message, hint } = describeError(error);
  notifications.show({ color: "red", autoClose: 10_000, ...(hint ? { title: message, message: hint } : { message }) });
}

export function notifySuccess(message: string) {
  notifications.show({ color: "green", message, role: "status" });
}
