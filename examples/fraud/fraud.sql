-- A SIM card that calls through two switches within five seconds has probably been cloned.
--
--   penstock generate calls --rows 200000 -o calls.jsonl
--   penstock query -f fraud.sql -i CallStream=calls.jsonl
SELECT System.Timestamp() AS Time,
       earlier.CallingIMSI AS SIM,
       earlier.SwitchNum AS FirstSwitch,
       later.SwitchNum AS SecondSwitch,
       DATEDIFF(second, earlier.CallRecTime, later.CallRecTime) AS Seconds
FROM CallStream earlier TIMESTAMP BY CallRecTime
JOIN CallStream later TIMESTAMP BY CallRecTime
  ON earlier.CallingIMSI = later.CallingIMSI
 AND DATEDIFF(second, earlier, later) BETWEEN 1 AND 5
WHERE earlier.SwitchNum <> later.SwitchNum
