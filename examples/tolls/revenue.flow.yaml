#   penstock generate tolls --rows 10000 -o tolls.jsonl
#   penstock run revenue.flow.yaml -p entries=tolls.jsonl -p target=out
penstock: 1
label: Toll revenue with no code
description: Sums tolls by state over the last ten seconds, and in windows of three minutes.
parameters: {entries: {}, target: {}}
inputs:
  entries: {dataset: entries}
steps:
  running:
    type: aggregate
    label: Last ten seconds
    from: entries
    aggregates: {RecentToll: {function: sum, field: TollAmount}}
    by: [State]
    over: 10s
  brief: {type: manage_fields, label: Choose fields, from: running, keep: [LicensePlate, State, RecentToll]}
  windows:
    type: group_by
    label: Every three minutes
    from: entries
    by: [State]
    aggregates:
      Cars: count
      Toll: {function: sum, field: TollAmount}
      Median: {function: percentile_continuous, field: TollAmount, fraction: 0.5}
    window: {type: tumbling, size: 3m}
outputs:
  recent: {type: file, label: Running sums, from: brief, path: "${target}/recent.jsonl"}
  totals: {type: file, label: Totals by state, from: windows, path: "${target}/totals.jsonl"}
layout:
  entries: [0, 60]
  running: [288, 0]
  brief: [576, 0]
  recent: [864, 0]
  windows: [288, 120]
  totals: [864, 120]
