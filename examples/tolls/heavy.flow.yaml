#   penstock generate tolls --rows 10000 -o tolls.jsonl
#   penstock run heavy.flow.yaml -p entries=tolls.jsonl -p target=out
penstock: 1
label: Expand an array
description: Lifts a nested field, and gives a row for each axle of the cars that paid most.
parameters: {entries: {}, target: {}}
inputs:
  entries: {dataset: entries}
steps:
  dear:
    type: filter
    label: Tolls over 6
    from: entries
    conditions: [{field: TollAmount, op: greater_than, value: 6}]
  chosen:
    type: manage_fields
    label: Choose fields
    from: dear
    rename: {CarModel.Make: Make}
    keep: [LicensePlate, Make, AxleLoads]
  axles: {type: expand, label: A row per axle, from: chosen, field: AxleLoads, as: Load, index: Axle}
outputs:
  report: {type: file, label: Axle loads, from: axles, path: "${target}/axles.jsonl"}
layout:
  entries: [0, 0]
  dear: [288, 0]
  chosen: [576, 0]
  axles: [864, 0]
  report: [1152, 0]
