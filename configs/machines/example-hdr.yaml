# An invented cluster of a common kind, to show what `hatmpi emit --machine` needs.
format: 1
name: example-hdr
cpu: {model: AMD EPYC 7763, arch: x86_64, sockets: 2, cores: 128, numa_nodes: 8, clock_mhz: 2450, l3_bytes: 536870912}
memory_bytes: 274877906944
fabric: {kind: infiniband, adapter: ConnectX-6, ports: 1, rate_gbps: 200, topology: fat-tree}
stack: {openmpi: 4.1.6, ucx: 1.15.0}
