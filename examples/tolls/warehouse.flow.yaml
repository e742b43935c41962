# Start these in two terminals, in either order:
#
#   penstock generate tolls --rate 10 -o hub://tolls
#   penstock run warehouse.flow.yaml -p target=out
penstock: 1
label: Filter and ingest to a table
description: Keeps the events that pass a test, and adds each exactly once to a table of a SQLite warehouse.
parameters:
  topic: {default: tolls}
  target: {}
inputs:
  events: {type: hub, label: Toll entries, topic: "${topic}"}
steps:
  filtered:
    type: filter
    label: Tolls over 5
    from: events
    conditions: [{field: TollAmount, op: greater_than, value: 5}]
outputs:
  warehouse: {type: sqlite, label: Warehouse table, from: filtered, path: "${target}/warehouse.db", table: tolls}
layout:
  events: [0, 0]
  filtered: [288, 0]
  warehouse: [576, 0]
