# Every collective, up to large messages, with long timings.
format: 1
collectives: [allreduce, alltoall, bcast, reduce, allgather, reduce_scatter, barrier]
max_bytes: 64 MiB
repeats: 15
point_ms: 20
