# Start these in two terminals, in either order:
#
#   penstock generate syslog --rate 100 -o hub://syslog
#   penstock run hub.flow.yaml
penstock: 1
label: Critical syslog events
description: "Kafka filter to Kafka, on the built-in hub: a rule in a parameter picks the events for another topic."
parameters:
  source: {default: syslog, description: The topic to read}
  input_format: {default: json, description: What its messages hold}
  rule: {default: SELECT * FROM FLOWFILE WHERE severity <= 2, description: Which events go on}
  destination: {default: syslog-critical, description: The topic to write}
  output_format: {default: json, description: What its messages will hold}
inputs:
  syslog: {type: hub, label: Syslog events, topic: "${source}", format: "${input_format}"}
steps:
  critical: {type: sql, label: Filter events, from: {FLOWFILE: syslog}, query: "${rule}"}
outputs:
  alerts: {type: hub, label: Critical events, from: critical, topic: "${destination}", format: "${output_format}"}
layout:
  syslog: [0, 0]
  critical: [288, 0]
  alerts: [576, 0]
