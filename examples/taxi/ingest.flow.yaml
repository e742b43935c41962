#   penstock generate taxi --rows 12000 -o trips/january.csv
#   penstock run ingest.flow.yaml -p source=trips -p target=lake
penstock: 1
label: Mask and ingest
description: Taxi trips from CSV to JSON files by the hour, with all but the last four digits of each card hidden.
parameters:
  source: {description: A folder of CSV files}
  target: {description: The folder of the lake}
connections:
  lake: {type: file, folder: "${target}"}
inputs:
  trips: {type: file, label: Taxi trips, path: "${source}", pattern: "*.csv", keep_empty_rows: true}
steps:
  masked:
    type: mask
    label: Mask card numbers
    from: trips
    fields: [credit_card]
    regex: "(.*)([0-9]{4})"
    show_groups: [2]
outputs:
  stored:
    connection: lake
    label: Data lake
    from: masked
    path: "taxi/{datetime:yyyy-MM-dd-HH}/"
    format: json
    max_records: 5000
layout:
  trips: [0, 0]
  masked: [288, 0]
  stored: [576, 0]
