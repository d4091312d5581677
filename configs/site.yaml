# A site file. Paths are relative to it, and docs/site.md explains the keys.
format: 1
mpis: [OpenMPI/4.1.5-GCC-12.3.0, OpenMPI/5.0.7-GCC-14.2.0]
partitions:
  compute:
    machine: machines/example-hdr.yaml
    nodes: 64
    measure_nodes: 4
    ranks_per_node: [8, 32]
