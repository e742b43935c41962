export interface SqlResultsProps {
  /** The id of a `sql` step. */
  stage: string;
}

/** Tests a query and shows its results and plan. Fills its parent, which must have a height. */
export function SqlResults({ stage }: SqlResultsProps) {
  return <section aria-label={`Results of ${stage}`} />;
}
