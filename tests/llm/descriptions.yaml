# Descriptions of made-up machines, model-written and model-labelled. `facts` has everything that
# the text states or directly implies about one node; any other fact that comes back is wrong.
# A model or an adapter is right if it contains the label.
- text: |
    Each compute node has two AMD EPYC 7763 processors at 2.45 GHz, 128 cores in total and 256 GB of memory.
    The nodes are connected by HDR InfiniBand in a fat-tree.
  facts: {cpu.model: "7763", cpu.sockets: 2, cpu.cores: 128, cpu.clock_mhz: 2450, memory_gb: 256,
          fabric.kind: infiniband, fabric.rate_gbps: 200, fabric.topology: fat-tree}
- text: |
    QUOTATION 4471, per server:
    2x Intel Xeon Gold 6338 (32C, 2.0GHz)
    512GB DDR4 RAM
    1x ConnectX-6 HDR100 InfiniBand adapter, single port
  facts: {cpu.model: "6338", cpu.sockets: 2, cpu.cores: 64, cpu.clock_mhz: 2000, memory_gb: 512,
          fabric.kind: infiniband, fabric.adapter: ConnectX-6, fabric.ports: 1, fabric.rate_gbps: 100}
- text: |
    The cluster uses 100 Gb/s Intel Omni-Path. A node has 40 cores (Xeon Gold 6148) and 192 GB RAM.
  facts: {cpu.model: "6148", cpu.cores: 40, memory_gb: 192, fabric.kind: omnipath, fabric.rate_gbps: 100}
- text: |
    Network: 25 Gb/s Ethernet with RoCE v2 on ConnectX-4 Lx cards. There is no InfiniBand.
    Software: Open MPI 4.1.5, UCX 1.14.1.
  facts: {fabric.kind: roce, fabric.rate_gbps: 25, fabric.adapter: ConnectX-4, stack.openmpi: 4.1.5,
          stack.ucx: 1.14.1}
- text: |
    Our cloud instances have 64 cores of AWS Graviton3 (aarch64), 128 GiB of memory and a 200 Gbps
    Elastic Fabric Adapter.
  facts: {cpu.model: Graviton3, cpu.arch: aarch64, cpu.cores: 64, memory_gb: 128, fabric.kind: efa,
          fabric.rate_gbps: 200, fabric.adapter: Elastic Fabric}
- text: |
    | Processor | AMD EPYC 9654 |
    | Sockets | 2 |
    | Cores per node | 192 |
    | Memory | 768 GB |
    | Interconnect | NDR InfiniBand, 400 Gb/s |
  facts: {cpu.model: "9654", cpu.sockets: 2, cpu.cores: 192, memory_gb: 768, fabric.kind: infiniband,
          fabric.rate_gbps: 400}
- text: |
    Currently Loaded Modules:
      1) gcc/12.2.0   2) ucx/1.15.0   3) openmpi/4.1.6
  facts: {stack.openmpi: 4.1.6, stack.ucx: 1.15.0}
- text: |
    Device type: ConnectX-5
    FW Version: 16.35.2000
    Link: InfiniBand EDR, up
  facts: {fabric.adapter: ConnectX-5, fabric.firmware: 16.35.2000, fabric.kind: infiniband, fabric.rate_gbps: 100}
- text: |
    The service is down for maintenance on the first Tuesday of each month. Home folders have a
    quota of 50 GB, and jobs may run for 48 hours.
  facts: {}
- text: |
    Nodes have 2 IBM POWER9 processors (ppc64le) with 20 cores each and 256 GB of memory.
    They use dual-rail EDR InfiniBand.
  facts: {cpu.model: POWER9, cpu.arch: ppc64le, cpu.sockets: 2, cpu.cores: 40, memory_gb: 256,
          fabric.kind: infiniband, fabric.ports: 2, fabric.rate_gbps: 100}
- text: |
    The machine has 300 nodes and 14400 cores. Every node has 48 cores and 384 GB of RAM.
  facts: {cpu.cores: 48, memory_gb: 384}
- text: |
    GPU nodes: one AMD EPYC 7543 processor, 32 cores, 512 GB host memory, 4 NVIDIA A100 with 80 GB each,
    and 4 HDR InfiniBand ports in a dragonfly+ network.
  facts: {cpu.model: "7543", cpu.sockets: 1, cpu.cores: 32, memory_gb: 512, fabric.kind: infiniband,
          fabric.ports: 4, fabric.rate_gbps: 200, fabric.topology: dragonfly+}
- text: |
    NodeName=cn017 Arch=x86_64 CoresPerSocket=28 Sockets=2 ThreadsPerCore=1 State=IDLE
  facts: {cpu.arch: x86_64, cpu.sockets: 2, cpu.cores: 56}
- text: |
    The teaching cluster has plain 10 Gigabit Ethernet. Each box has a Xeon E5-2630 v4 with 64 GB RAM.
  facts: {cpu.model: E5-2630, cpu.sockets: 1, memory_gb: 64, fabric.kind: tcp, fabric.rate_gbps: 10}
- text: |
    Each node has a single Fujitsu A64FX processor with 48 cores at 1.8 GHz in 4 NUMA domains
    and 32 GB of HBM2 memory.
  facts: {cpu.model: A64FX, cpu.sockets: 1, cpu.cores: 48, cpu.clock_mhz: 1800, cpu.numa_nodes: 4, memory_gb: 32}
- text: |
    Hi, log in to login1.cluster.example.org (192.0.2.10). We built Open MPI 5.0.3 against UCX 1.16.0
    last week. The fabric is FDR InfiniBand.
  facts: {stack.openmpi: 5.0.3, stack.ucx: 1.16.0, fabric.kind: infiniband, fabric.rate_gbps: 56}
- text: |
    Dual-socket Intel Xeon Platinum 8480+, 56 cores per socket, 2.0 GHz base, up to 3.8 GHz turbo, 1 TB DDR5.
  facts: {cpu.model: "8480", cpu.sockets: 2, cpu.cores: 112, cpu.clock_mhz: 2000, memory_gb: 1024}
- text: |
    Storage is reached over 100 Gb/s Ethernet.
    MPI traffic uses NDR200 InfiniBand through ConnectX-7 adapters.
  facts: {fabric.kind: infiniband, fabric.rate_gbps: 200, fabric.adapter: ConnectX-7}
- text: |
    Jeder Knoten hat zwei AMD EPYC 7742 Prozessoren und 256 GB RAM. Das Netz ist HDR InfiniBand.
  facts: {cpu.model: "7742", cpu.sockets: 2, memory_gb: 256, fabric.kind: infiniband, fabric.rate_gbps: 200}
- text: |
    {"cpu": "Ampere Altra", "cores": 80, "ram": "256 GB", "network": "RoCE 100 Gbps"}
  facts: {cpu.model: Altra, cpu.cores: 80, memory_gb: 256, fabric.kind: roce, fabric.rate_gbps: 100}
