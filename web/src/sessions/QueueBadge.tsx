export interface QueueBadgeProps {
  /** `stage` or `stage.output`, as in the reading stage's `from`. */
  from: string;
  /** The reading stage's name. */
  to: string;
}

/** The count of rows that wait on an edge, which opens their list. It shows nothing unless a test session is active. */
export const QueueBadge: (props: QueueBadgeProps) => React.ReactNode = () => null;
