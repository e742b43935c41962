# Start these in two terminals, in either order:
#
#   penstock generate tolls --rate 10 -o hub://tolls
#   penstock run documents.flow.yaml -p target=out
penstock: 1
label: Materialise as documents
description: Keeps the latest event for each key as a JSON document in SQLite, for an application to look up.
parameters:
  topic: {default: tolls}
  target: {}
inputs:
  events: {type: hub, label: Toll entries, topic: "${topic}"}
outputs:
  documents:
    type: sqlite
    label: Document store
    from: events
    path: "${target}/documents.db"
    table: cars
    mode: documents
    key: [LicensePlate]
layout:
  events: [0, 0]
  documents: [288, 0]
