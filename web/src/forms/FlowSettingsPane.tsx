import type { ReactElement } from "react";

export const FlowSettingsPane: () => ReactElement | null = () => null;
