# Each phase runs in workers under accelerate. Each holds the whole model, and they split batches.
name: ddp
processes: 2  # of all machines together, a GPU each
num_machines: 1
machine_rank: 0
main_process_ip: 127.0.0.1
main_process_port: 29500  # several machines use it and the next
