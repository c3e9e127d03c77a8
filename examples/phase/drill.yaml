_target_: drill.Drill  # drill.py, in the folder that --config-dir names
kind: drill  # its folders are rounds/NNN/<role>_drill
steps: 4
batch: 4
lr: 1.0e-3
