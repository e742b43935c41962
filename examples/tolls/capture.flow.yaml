# Start these in two terminals, in either order:
#
#   penstock generate tolls --rate 10 -o hub://tolls
#   penstock run capture.flow.yaml -p target=lake
penstock: 1
label: Capture to Parquet
description: Saves every event in a lake of Parquet files, with a folder for each day.
parameters:
  topic: {default: tolls}
  target: {}
inputs:
  events: {type: hub, label: Toll entries, topic: "${topic}"}
outputs:
  lake: {type: file, label: Parquet lake, from: events, path: "${target}/{date}/", format: parquet, max_age: 10s}
layout:
  events: [0, 0]
  lake: [288, 0]
