import type { LaunchOptions } from "@playwright/test";

/** The machine's own Chromium, which ./dev finds. */
export const launchOptions: LaunchOptions = {
  executablePath: process.env.PENSTOCK_CHROMIUM ?? "/usr/bin/chromium",
  args: ["--disable-gpu", "--disable-quic"],
};
