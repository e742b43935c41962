# Start these in two terminals, in either order:
#
#   penstock generate calls --rate 1000/h --fraud 0.2 --duration 2h -o hub://calls
#   penstock run live.flow.yaml -p target=found
#
# Stop the job or kill it, and run it again: each pair of calls is still written once.
penstock: 1
name: live-fraud
label: Fraud detection
description: Finds cloned SIM cards as calls are made, with a SQL join of the stream to itself.
parameters:
  topic: {default: calls}
  target: {}
inputs:
  CallStream: {type: hub, label: Phone calls, topic: "${topic}"}
steps:
  fraud:
    type: sql
    label: Find cloned SIMs
    from: CallStream
    query: |
      SELECT System.Timestamp() AS Time, earlier.CallingIMSI,
             earlier.CallingNum AS CallingNum1, later.CallingNum AS CallingNum2,
             earlier.SwitchNum AS Switch1, later.SwitchNum AS Switch2
      FROM CallStream earlier TIMESTAMP BY CallRecTime
      JOIN CallStream later TIMESTAMP BY CallRecTime
        ON earlier.CallingIMSI = later.CallingIMSI AND DATEDIFF(second, earlier, later) BETWEEN 1 AND 5
      WHERE earlier.SwitchNum <> later.SwitchNum
outputs:
  found: {type: file, label: Suspicious calls, from: fraud, path: "${target}/{date}/", max_age: 10s}
layout:
  CallStream: [0, 0]
  fraud: [288, 0]
  found: [576, 0]
