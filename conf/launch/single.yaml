# Every phase runs in the process that drives the flow, on one device.
name: single
