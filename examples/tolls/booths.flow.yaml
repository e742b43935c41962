# Cars seen at the first booth and at another within ten minutes, and both streams as one: join and union.
#
#   penstock generate tolls --rows 10000 -o tolls.jsonl
#   penstock run booths.flow.yaml -p entries=tolls.jsonl -p target=out
penstock: 1
parameters: {entries: {}, target: {}}
inputs:
  entries: {dataset: entries}
steps:
  brief: {type: manage_fields, from: entries, keep: [LicensePlate, TollId]}
  first: {type: filter, from: brief, conditions: [{field: TollId, op: equals, value: 1}]}
  later: {type: filter, from: brief, conditions: [{field: TollId, op: greater_than, value: 1}]}
  paired: {type: join, from: [first, later], keys: [LicensePlate], within: 10m}
  merged: {type: union, from: [first, later]}
outputs:
  pairs: {type: file, from: paired, path: "${target}/pairs.jsonl"}
  all: {type: file, from: merged, path: "${target}/all.jsonl"}
