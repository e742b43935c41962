penstock: 1
description: Cars entering a toll road, as `penstock generate tolls` writes them.
type: file
path: ${entries}
fields:
  EntryTime: datetime
  TollId: int
  LicensePlate: string
  State: string
  CarModel: record
  TollAmount: float
  AxleLoads: array
timestamp_by: EntryTime
