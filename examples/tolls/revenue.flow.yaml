# Tolls by state: over the last ten seconds at every car, and in windows of three minutes.
#
#   penstock generate tolls --rows 10000 -o tolls.jsonl
#   penstock run revenue.flow.yaml -p entries=tolls.jsonl -p target=out
penstock: 1
parameters: {entries: {}, target: {}}
inputs:
  entries: {dataset: entries}
steps:
  running:
    type: aggregate
    from: entries
    aggregates: {RecentToll: {function: sum, field: TollAmount}}
    by: [State]
    over: 10s
  brief: {type: manage_fields, from: running, keep: [LicensePlate, State, RecentToll]}
  windows:
    type: group_by
    from: entries
    by: [State]
    aggregates:
      Cars: count
      Toll: {function: sum, field: TollAmount}
      Median: {function: percentile_continuous, field: TollAmount, fraction: 0.5}
    window: {type: tumbling, size: 3m}
outputs:
  recent: {type: file, from: brief, path: "${target}/recent.jsonl"}
  totals: {type: file, from: windows, path: "${target}/totals.jsonl"}
