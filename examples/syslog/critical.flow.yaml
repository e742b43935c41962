#   penstock run critical.flow.yaml -p brokers=localhost:9092 -p registry=http://localhost:8081
#
# For a cluster that asks who is there, add a user, and give the password with --param-file password=FILE.
penstock: 1
name: critical-syslog
label: Kafka filter to Kafka
description: "Critical syslog events from one Kafka topic to another: Avro in, JSON out, each event exactly once."
parameters:
  brokers: {default: "localhost:9092"}
  registry: {description: The URL of the schema registry}
  registry_api: {default: confluent, description: confluent or cloudera}
  user: {default: ""}
  password: {default: "", sensitive: true}
  ca_file: {default: "", description: "The certificate of the brokers' authority, if that is a private one"}
  source: {default: syslog_avro}
  target: {default: syslog_critical}
  rule: {default: SELECT * FROM FLOWFILE WHERE severity <= 2}
connections:
  cluster: {type: kafka, brokers: "${brokers}", user: "${user}", password: "${password}", ca_file: "${ca_file}"}
inputs:
  syslog:
    connection: cluster
    label: Syslog events
    topic: "${source}"
    format: avro
    registry: {url: "${registry}", api: "${registry_api}"}
steps:
  critical: {type: sql, label: Filter events, from: {FLOWFILE: syslog}, query: "${rule}"}
outputs:
  alerts: {connection: cluster, label: Critical events, from: critical, topic: "${target}", format: json}
layout:
  syslog: [0, 0]
  critical: [288, 0]
  alerts: [576, 0]
