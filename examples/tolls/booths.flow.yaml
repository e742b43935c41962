#   penstock generate tolls --rows 10000 -o tolls.jsonl
#   penstock run booths.flow.yaml -p entries=tolls.jsonl -p target=out
penstock: 1
label: Join and union
description: Pairs the cars seen at the first booth and at another within ten minutes, and merges both streams.
parameters: {entries: {}, target: {}}
inputs:
  entries: {dataset: entries}
steps:
  brief: {type: manage_fields, label: Choose fields, from: entries, keep: [LicensePlate, TollId]}
  first: {type: filter, label: First booth, from: brief, conditions: [{field: TollId, op: equals, value: 1}]}
  later: {type: filter, label: Other booths, from: brief, conditions: [{field: TollId, op: greater_than, value: 1}]}
  paired: {type: join, label: Same car, from: [first, later], keys: [LicensePlate], within: 10m}
  merged: {type: union, label: Both streams, from: [first, later]}
outputs:
  pairs: {type: file, label: Pairs, from: paired, path: "${target}/pairs.jsonl"}
  all: {type: file, label: All cars, from: merged, path: "${target}/all.jsonl"}
layout:
  entries: [0, 60]
  brief: [288, 60]
  first: [576, 0]
  later: [576, 120]
  paired: [864, 0]
  merged: [864, 120]
  pairs: [1152, 0]
  all: [1152, 120]
