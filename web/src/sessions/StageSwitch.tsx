export interface StageSwitchProps {
  /** The stage's name. */
  stage: string;
}

/** Starts and stops one stage, on its tile. It shows nothing unless a test session is active. */
export const StageSwitch: (props: StageSwitchProps) => React.ReactNode = () => null;
