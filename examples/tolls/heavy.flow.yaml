# Each axle of the cars that paid most: filter, manage fields and expand.
#
#   penstock generate tolls --rows 10000 -o tolls.jsonl
#   penstock run heavy.flow.yaml -p entries=tolls.jsonl -p target=out
penstock: 1
parameters: {entries: {}, target: {}}
inputs:
  entries: {dataset: entries}
steps:
  dear:
    type: filter
    from: entries
    conditions: [{field: TollAmount, op: greater_than, value: 6}]
  chosen:
    type: manage_fields
    from: dear
    rename: {CarModel.Make: Make}
    keep: [LicensePlate, Make, AxleLoads]
  axles: {type: expand, from: chosen, field: AxleLoads, as: Load, index: Axle}
outputs:
  report: {type: file, from: axles, path: "${target}/axles.jsonl"}
