format: 4
xgboost: 1.7.4
seed: 0
trained_on:
  - name: abci-a
    site: abci
    rows: 44
    simulated_rows: 0
    sha256: "472a325883d1501bf6826d71539e495f5d063090179bb90acfa259e51bc603e4"
  - name: abci-v
    site: abci
    rows: 44
    simulated_rows: 0
    sha256: "678bed0f6134f7e6512bfbaeec9d30894af78254235a40ade97cc72bb2033444"
  - name: alaska-ib
    site: alaska
    rows: 44
    simulated_rows: 0
    sha256: b0774f078527578e900a8ae257a70c35bab3a46f1a9e9223239daf0b8ba74a06
  - name: alaska-roce
    site: alaska
    rows: 44
    simulated_rows: 0
    sha256: "69c1fd071a56a4af448b8bd4ad3cd497609ebdc374facb3399a8180aee12a9ad"
  - name: azure-aks-hpcx219
    site: azure
    rows: 43
    simulated_rows: 0
    sha256: "3029c156d06da25be3db5d44fc6c8ad1405b8b6bbe7032ba305d2f8f77527a49"
  - name: azure-hbv2-hpcx211
    site: azure
    rows: 44
    simulated_rows: 0
    sha256: "41e826b7a79e27b4fd2a6327bbcf9f51e72c9867a30c10c4ead31ff29be2395c"
  - name: azure-hbv3-hpcx218
    site: azure
    rows: 43
    simulated_rows: 0
    sha256: "0f269579b69d91293ee3adf5a23f9c9853c02f691e69c77b6e5e047c4ef55f6d"
  - name: azure-hbv3-ompi410
    site: azure
    rows: 43
    simulated_rows: 0
    sha256: bdc969df60cb3448e316d18daeb64126a1925045975acfba30c963523a48709c
  - name: csd3-ib
    site: csd3
    rows: 44
    simulated_rows: 0
    sha256: "1418047dd758c6136fcba1880fcc06660b2c8e6d2132ccd7e905374574128ad2"
  - name: csd3-roce
    site: csd3
    rows: 44
    simulated_rows: 0
    sha256: "9d7bb7d077727d2a9ead349ce02c94a08fcf539e22885652420bcf1c09b38b66"
  - name: leonardo
    site: leonardo
    rows: 805
    simulated_rows: 0
    sha256: baa8a62a6d32d232ee4d4a26990bbe44da5a94bbb8d3ad2f6b80f348309bedb9
  - name: marenostrum5
    site: marenostrum5
    rows: 482
    simulated_rows: 0
    sha256: ad830995994018fd3b9917c1d36543a29f14232e44263ce53a2119e0b27251f4
  - name: oracle-optimized3
    site: oracle
    rows: 41
    simulated_rows: 0
    sha256: a971c35c303b3be6454239326fe075d5f9205a45450a628c8e879c73d16e9de2
  - name: orfeo-epyc
    site: orfeo
    rows: 12421
    simulated_rows: 0
    sha256: "75fffeb780d83353431fd8eeeddfd4fef67fe81b189ccd465c1ef15b83e0458d"
  - name: orfeo-epyc
    site: orfeo
    rows: 44
    simulated_rows: 0
    sha256: ab1067b5b06e57059bace5c2e1a7ac4f7b7cad7970d23c6b5830640effb4cd23
  - name: orfeo-gpunode
    site: orfeo
    rows: 44
    simulated_rows: 0
    sha256: c45efe233ab161d8abbf49f7fcb204b01a2fe24169e7ce206d2b4fe56b91e35b
  - name: orfeo-thin
    site: orfeo
    rows: 44
    simulated_rows: 0
    sha256: "084a1cdb99781dbc7fd0f5512c2f472fe997df2d5a2d9bb6d596c63ec2d56d58"
  - name: peak
    site: olcf
    rows: 10277
    simulated_rows: 0
    sha256: "13b47dc67ed1315b007ce200d070c6e8e0708edd70ac4591f961f2eefe9592fd"
  - name: peak-rerun
    site: olcf
    rows: 8497
    simulated_rows: 0
    sha256: "75f40c0484429560e5c29c04fd7e487ecbfe323698fd2b43688ac4e47708939e"
  - name: sjtu-arm
    site: sjtu
    rows: 44
    simulated_rows: 0
    sha256: "0f0bbe5411f02e9306e6f15e628b280890e93b53e3856a6bc0ddecfd80ecdc0c"
  - name: summit
    site: olcf
    rows: 10210
    simulated_rows: 0
    sha256: "48433e67653fe700b90078e4af2160df682e616e94dc670069eb42f27a39666c"
  - name: ucla-hoffman2-fdr
    site: ucla
    rows: 43
    simulated_rows: 0
    sha256: c0303ab92463f86dc8cf8d4a9736c479bcc54db178b923fb092b59dc5953289d
  - name: ucx1.13-posix
    site: two-core-vm
    rows: 171
    simulated_rows: 0
    sha256: b036e37cc8eb3dcf04c8fd9d33c2dbaa6bf69f9c976bd672f28df6dfed904c55
  - name: ucx1.13-posix-cma
    site: two-core-vm
    rows: 171
    simulated_rows: 0
    sha256: "27aad1e1457c9a341b30030aab6c5656d3f29580499ef8c2e6d881cebaafdd2e"
  - name: ucx1.13-sysv-cma
    site: two-core-vm
    rows: 171
    simulated_rows: 0
    sha256: "0d5227e01795e3c21d392c77923b8c9249ee67c6ef18ea8c1723e30cd3b99cd1"
  - name: ucx1.13-tcp-1g-mtu1500
    site: two-core-vm
    rows: 171
    simulated_rows: 0
    sha256: f3954444dde8d99717ed2b23f29587d6db5633397219c80cf1c59e4a32b08dd6
  - name: ucx1.13-tcp-1g-mtu9000
    site: two-core-vm
    rows: 171
    simulated_rows: 0
    sha256: "01a4e75b58993d4d81d86d2eb91c117207dee19c40db23663aa00f4a844249f5"
  - name: ucx1.13-tcp-2.5g-mtu1500
    site: two-core-vm
    rows: 171
    simulated_rows: 0
    sha256: "3dedd5a285c320b887ee19966ce8467259f5acd6ecb1b513b88c81f048d0ac73"
  - name: ucx1.13-tcp-5g-mtu9000
    site: two-core-vm
    rows: 171
    simulated_rows: 0
    sha256: "54660eb9703afda6fc6550fbe0ffc841aec4f227716a15e9cf05c380744c34d5"
  - name: ucx1.13-tcp-veth-mtu1500
    site: two-core-vm
    rows: 171
    simulated_rows: 0
    sha256: "1dea466ffd929a603d9a2f590338c5c9628090da3befb810245038bda5250b51"
  - name: ucx1.13-tcp-veth-mtu9000
    site: two-core-vm
    rows: 171
    simulated_rows: 0
    sha256: f485483f36e2261028173757614dffab0a974cc7848b43cd52d433d3fc0f66af
  - name: ucx1.22-posix
    site: two-core-vm
    rows: 171
    simulated_rows: 0
    sha256: e1494178a43dce10579394ee17aae9dae658022ebbebaa9473d682722b7c6663
  - name: ucx1.22-posix-cma
    site: two-core-vm
    rows: 171
    simulated_rows: 0
    sha256: "15b0ad8ff7b4987127640834a2e79ef2444fa54925776be66afd115c53cef66b"
  - name: ucx1.22-sysv-cma
    site: two-core-vm
    rows: 171
    simulated_rows: 0
    sha256: "1c4d99fde70d60f7cf4ffb44e4355dda8b1e47614ea5c09b0db9fd6f7d621d28"
  - name: ucx1.22-tcp-1g-mtu1500
    site: two-core-vm
    rows: 171
    simulated_rows: 0
    sha256: "712657a9af7456b8e5d2f44fa1bf66f8892fad6b34e4f1bc8b95cfa8756ae078"
  - name: ucx1.22-tcp-1g-mtu9000
    site: two-core-vm
    rows: 171
    simulated_rows: 0
    sha256: d313fa3aa6a4047dd5ad8cccf86979428a45de73aebf49ae8a0c849cc3b9c4dc
  - name: ucx1.22-tcp-2.5g-mtu1500
    site: two-core-vm
    rows: 171
    simulated_rows: 0
    sha256: "335d5facfc7b814e9144b9396d0a1cb9b5da5b9ca0131d979b4a84a720a03f82"
  - name: ucx1.22-tcp-5g-mtu9000
    site: two-core-vm
    rows: 171
    simulated_rows: 0
    sha256: cef405618276950d094d882f4cfbfd0885c03e594eb21f9a1e362ac8c6f7fd06
  - name: ucx1.22-tcp-veth-mtu1500
    site: two-core-vm
    rows: 171
    simulated_rows: 0
    sha256: d85414e972c20bb39cb030b52efd9ab3256b4dccd1d4dfbf57c19aba696a4e11
  - name: ucx1.22-tcp-veth-mtu9000
    site: two-core-vm
    rows: 171
    simulated_rows: 0
    sha256: d4180f7d0ad8c23fc44f2c4f00868f245a71003514518ab500aa42018a86ef4b
fabrics:
  infiniband:
    collectives:
      min_rate_gbps: 100.0
      max_rate_gbps: 200.0
      experience:
        - collective: allgather
          between_nodes: false
          sites: [olcf]
          max_ranks: 32
          max_ranks_per_node: 32
          max_nodes: 1
          max_bytes: 1048576
          carries_over: false
          clear_physics_carries_over: false
          claims:
            share: 0.7
            low: 0.1
            high: 1.5
            doubtful: 0.25
          node_types:
            - {name: "olcf: 44 cores of IBM POWER9, 100 Gb/s", max_ranks: 32, max_ranks_per_node: 32, max_nodes: 1, max_bytes: 1048576}
            - {name: "olcf: peak", max_ranks: 32, max_ranks_per_node: 32, max_nodes: 1, max_bytes: 1048576}
            - {name: "olcf: peak-rerun", max_ranks: 32, max_ranks_per_node: 32, max_nodes: 1, max_bytes: 1048576}
        - collective: allgather
          between_nodes: true
          sites: [leonardo, marenostrum5, olcf]
          max_ranks: 2048
          max_ranks_per_node: 42
          max_nodes: 2048
          max_bytes: 67108864
          carries_over: false
          clear_physics_carries_over: false
          claims:
            share: 0.355
            low: 0.0703
            high: 0.993
            doubtful: 0.39
          node_types:
            - name: "leonardo: 32 cores of Intel Xeon Platinum 8358, 100 Gb/s"
              max_ranks: 2048
              max_ranks_per_node: 4
              max_nodes: 2048
              max_bytes: 67108864
            - name: "marenostrum5: 80 cores of Intel Xeon Platinum 8460Y+, 200 Gb/s"
              max_ranks: 60
              max_ranks_per_node: 1
              max_nodes: 60
              max_bytes: 16777216
            - {name: "olcf: 44 cores of IBM POWER9, 100 Gb/s", max_ranks: 2048, max_ranks_per_node: 42, max_nodes: 49, max_bytes: 1048576}
            - {name: "olcf: peak", max_ranks: 512, max_ranks_per_node: 40, max_nodes: 13, max_bytes: 1048576}
            - {name: "olcf: peak-rerun", max_ranks: 512, max_ranks_per_node: 40, max_nodes: 13, max_bytes: 1048576}
        - collective: allreduce
          between_nodes: false
          sites: [olcf]
          max_ranks: 32
          max_ranks_per_node: 32
          max_nodes: 1
          max_bytes: 1048576
          carries_over: false
          clear_physics_carries_over: false
          claims:
            share: 0.7
            low: 0.1
            high: 1.5
            doubtful: 0.25
          node_types:
            - {name: "olcf: 44 cores of IBM POWER9, 100 Gb/s", max_ranks: 32, max_ranks_per_node: 32, max_nodes: 1, max_bytes: 1048576}
            - {name: "olcf: peak", max_ranks: 32, max_ranks_per_node: 32, max_nodes: 1, max_bytes: 1048576}
            - {name: "olcf: peak-rerun", max_ranks: 32, max_ranks_per_node: 32, max_nodes: 1, max_bytes: 1048576}
        - collective: allreduce
          between_nodes: true
          sites: [leonardo, marenostrum5, olcf]
          max_ranks: 2048
          max_ranks_per_node: 42
          max_nodes: 2048
          max_bytes: 536870912
          carries_over: true
          clear_physics_carries_over: true
          claims:
            share: 0.87
            low: 0.0761
            high: 2.08
            doubtful: 0.105
          node_types:
            - name: "leonardo: 32 cores of Intel Xeon Platinum 8358, 100 Gb/s"
              max_ranks: 2048
              max_ranks_per_node: 4
              max_nodes: 2048
              max_bytes: 536870912
            - name: "marenostrum5: 80 cores of Intel Xeon Platinum 8460Y+, 200 Gb/s"
              max_ranks: 60
              max_ranks_per_node: 1
              max_nodes: 60
              max_bytes: 536870912
            - {name: "olcf: 44 cores of IBM POWER9, 100 Gb/s", max_ranks: 2048, max_ranks_per_node: 42, max_nodes: 49, max_bytes: 1048576}
            - {name: "olcf: peak", max_ranks: 512, max_ranks_per_node: 40, max_nodes: 13, max_bytes: 1048576}
            - {name: "olcf: peak-rerun", max_ranks: 512, max_ranks_per_node: 40, max_nodes: 13, max_bytes: 1048576}
        - collective: alltoall
          between_nodes: false
          sites: [olcf]
          max_ranks: 32
          max_ranks_per_node: 32
          max_nodes: 1
          max_bytes: 1048576
          carries_over: false
          clear_physics_carries_over: false
          claims:
            share: 0.7
            low: 0.1
            high: 1.5
            doubtful: 0.25
          node_types:
            - {name: "olcf: 44 cores of IBM POWER9, 100 Gb/s", max_ranks: 32, max_ranks_per_node: 32, max_nodes: 1, max_bytes: 1048576}
            - {name: "olcf: peak", max_ranks: 32, max_ranks_per_node: 32, max_nodes: 1, max_bytes: 1048576}
            - {name: "olcf: peak-rerun", max_ranks: 32, max_ranks_per_node: 32, max_nodes: 1, max_bytes: 1048576}
        - collective: alltoall
          between_nodes: true
          sites: [leonardo, marenostrum5, olcf]
          max_ranks: 2048
          max_ranks_per_node: 42
          max_nodes: 256
          max_bytes: 16777216
          carries_over: true
          clear_physics_carries_over: true
          claims:
            share: 0.962
            low: 0.152
            high: 1.81
            doubtful: 0.0
          node_types:
            - name: "leonardo: 32 cores of Intel Xeon Platinum 8358, 100 Gb/s"
              max_ranks: 1024
              max_ranks_per_node: 4
              max_nodes: 256
              max_bytes: 524288
            - name: "marenostrum5: 80 cores of Intel Xeon Platinum 8460Y+, 200 Gb/s"
              max_ranks: 32
              max_ranks_per_node: 1
              max_nodes: 32
              max_bytes: 16777216
            - {name: "olcf: 44 cores of IBM POWER9, 100 Gb/s", max_ranks: 2048, max_ranks_per_node: 42, max_nodes: 49, max_bytes: 1048576}
            - {name: "olcf: peak", max_ranks: 256, max_ranks_per_node: 37, max_nodes: 7, max_bytes: 1048576}
            - {name: "olcf: peak-rerun", max_ranks: 512, max_ranks_per_node: 40, max_nodes: 13, max_bytes: 1048576}
        - collective: barrier
          between_nodes: false
          sites: [orfeo, olcf]
          max_ranks: 126
          max_ranks_per_node: 126
          max_nodes: 1
          max_bytes: 0
          carries_over: true
          clear_physics_carries_over: true
          claims:
            share: 0.472
            low: 0.0
            high: 1.06
            doubtful: 0.0
          node_types:
            - {name: "olcf: 44 cores of IBM POWER9, 100 Gb/s", max_ranks: 32, max_ranks_per_node: 32, max_nodes: 1, max_bytes: 0}
            - {name: "olcf: peak", max_ranks: 32, max_ranks_per_node: 32, max_nodes: 1, max_bytes: 0}
            - {name: "olcf: peak-rerun", max_ranks: 32, max_ranks_per_node: 32, max_nodes: 1, max_bytes: 0}
            - name: "orfeo: 128 cores of AMD EPYC 7H12, 100 Gb/s"
              max_ranks: 126
              max_ranks_per_node: 126
              max_nodes: 1
              max_bytes: 0
        - collective: barrier
          between_nodes: true
          sites: [orfeo, olcf]
          max_ranks: 2048
          max_ranks_per_node: 128
          max_nodes: 49
          max_bytes: 0
          carries_over: true
          clear_physics_carries_over: true
          claims:
            share: 0.96
            low: 0.57
            high: 3.26
            doubtful: 0.418
          node_types:
            - {name: "olcf: 44 cores of IBM POWER9, 100 Gb/s", max_ranks: 2048, max_ranks_per_node: 42, max_nodes: 49, max_bytes: 0}
            - {name: "olcf: peak", max_ranks: 512, max_ranks_per_node: 40, max_nodes: 13, max_bytes: 0}
            - {name: "olcf: peak-rerun", max_ranks: 512, max_ranks_per_node: 40, max_nodes: 13, max_bytes: 0}
            - name: "orfeo: 128 cores of AMD EPYC 7H12, 100 Gb/s"
              max_ranks: 256
              max_ranks_per_node: 128
              max_nodes: 2
              max_bytes: 0
        - collective: bcast
          between_nodes: false
          sites: [orfeo, olcf]
          max_ranks: 126
          max_ranks_per_node: 126
          max_nodes: 1
          max_bytes: 1048576
          carries_over: false
          clear_physics_carries_over: false
          claims:
            share: 0.1
            low: -9.13
            high: 0.424
            doubtful: 0.0
          node_types:
            - {name: "olcf: 44 cores of IBM POWER9, 100 Gb/s", max_ranks: 32, max_ranks_per_node: 32, max_nodes: 1, max_bytes: 1048576}
            - {name: "olcf: peak", max_ranks: 32, max_ranks_per_node: 32, max_nodes: 1, max_bytes: 1048576}
            - {name: "olcf: peak-rerun", max_ranks: 32, max_ranks_per_node: 32, max_nodes: 1, max_bytes: 1048576}
            - name: "orfeo: 128 cores of AMD EPYC 7H12, 100 Gb/s"
              max_ranks: 126
              max_ranks_per_node: 126
              max_nodes: 1
              max_bytes: 1048576
        - collective: bcast
          between_nodes: true
          sites: [leonardo, marenostrum5, orfeo, olcf]
          max_ranks: 2048
          max_ranks_per_node: 127
          max_nodes: 256
          max_bytes: 536870912
          carries_over: false
          clear_physics_carries_over: false
          claims:
            share: 0.151
            low: -2.02
            high: 1.44
            doubtful: 0.0
          node_types:
            - name: "leonardo: 32 cores of Intel Xeon Platinum 8358, 100 Gb/s"
              max_ranks: 1024
              max_ranks_per_node: 4
              max_nodes: 256
              max_bytes: 536870912
            - name: "marenostrum5: 80 cores of Intel Xeon Platinum 8460Y+, 200 Gb/s"
              max_ranks: 32
              max_ranks_per_node: 1
              max_nodes: 32
              max_bytes: 536870912
            - {name: "olcf: 44 cores of IBM POWER9, 100 Gb/s", max_ranks: 2048, max_ranks_per_node: 42, max_nodes: 49, max_bytes: 1048576}
            - {name: "olcf: peak", max_ranks: 512, max_ranks_per_node: 40, max_nodes: 13, max_bytes: 1048576}
            - {name: "olcf: peak-rerun", max_ranks: 512, max_ranks_per_node: 40, max_nodes: 13, max_bytes: 1048576}
            - name: "orfeo: 128 cores of AMD EPYC 7H12, 100 Gb/s"
              max_ranks: 254
              max_ranks_per_node: 127
              max_nodes: 2
              max_bytes: 1048576
        - collective: reduce
          between_nodes: false
          sites: [orfeo, olcf]
          max_ranks: 126
          max_ranks_per_node: 126
          max_nodes: 1
          max_bytes: 1048576
          carries_over: false
          clear_physics_carries_over: false
          claims:
            share: 0.1
            low: -5.17
            high: 2.44
            doubtful: 0.0
          node_types:
            - {name: "olcf: 44 cores of IBM POWER9, 100 Gb/s", max_ranks: 32, max_ranks_per_node: 32, max_nodes: 1, max_bytes: 1048576}
            - {name: "olcf: peak", max_ranks: 32, max_ranks_per_node: 32, max_nodes: 1, max_bytes: 1048576}
            - {name: "olcf: peak-rerun", max_ranks: 32, max_ranks_per_node: 32, max_nodes: 1, max_bytes: 1048576}
            - name: "orfeo: 128 cores of AMD EPYC 7H12, 100 Gb/s"
              max_ranks: 126
              max_ranks_per_node: 126
              max_nodes: 1
              max_bytes: 1048576
        - collective: reduce
          between_nodes: true
          sites: [leonardo, marenostrum5, orfeo, olcf]
          max_ranks: 2048
          max_ranks_per_node: 127
          max_nodes: 256
          max_bytes: 536870912
          carries_over: false
          clear_physics_carries_over: false
          claims:
            share: 0.1
            low: -5.42
            high: 1.08
            doubtful: 0.0
          node_types:
            - name: "leonardo: 32 cores of Intel Xeon Platinum 8358, 100 Gb/s"
              max_ranks: 1024
              max_ranks_per_node: 4
              max_nodes: 256
              max_bytes: 536870912
            - name: "marenostrum5: 80 cores of Intel Xeon Platinum 8460Y+, 200 Gb/s"
              max_ranks: 32
              max_ranks_per_node: 1
              max_nodes: 32
              max_bytes: 536870912
            - {name: "olcf: 44 cores of IBM POWER9, 100 Gb/s", max_ranks: 2048, max_ranks_per_node: 42, max_nodes: 49, max_bytes: 1048576}
            - {name: "olcf: peak", max_ranks: 512, max_ranks_per_node: 40, max_nodes: 13, max_bytes: 1048576}
            - {name: "olcf: peak-rerun", max_ranks: 512, max_ranks_per_node: 40, max_nodes: 13, max_bytes: 1048576}
            - name: "orfeo: 128 cores of AMD EPYC 7H12, 100 Gb/s"
              max_ranks: 254
              max_ranks_per_node: 127
              max_nodes: 2
              max_bytes: 1048576
        - collective: reduce_scatter
          between_nodes: false
          sites: [olcf]
          max_ranks: 32
          max_ranks_per_node: 32
          max_nodes: 1
          max_bytes: 1048576
          carries_over: false
          clear_physics_carries_over: false
          claims:
            share: 0.7
            low: 0.1
            high: 1.5
            doubtful: 0.25
          node_types:
            - {name: "olcf: 44 cores of IBM POWER9, 100 Gb/s", max_ranks: 32, max_ranks_per_node: 32, max_nodes: 1, max_bytes: 1048576}
            - {name: "olcf: peak", max_ranks: 32, max_ranks_per_node: 32, max_nodes: 1, max_bytes: 1048576}
            - {name: "olcf: peak-rerun", max_ranks: 32, max_ranks_per_node: 32, max_nodes: 1, max_bytes: 1048576}
        - collective: reduce_scatter
          between_nodes: true
          sites: [leonardo, marenostrum5, olcf]
          max_ranks: 4096
          max_ranks_per_node: 64
          max_nodes: 256
          max_bytes: 536870912
          carries_over: false
          clear_physics_carries_over: false
          claims:
            share: 0.1
            low: -8.44
            high: 2.83
            doubtful: 0.0
          node_types:
            - name: "leonardo: 32 cores of Intel Xeon Platinum 8358, 100 Gb/s"
              max_ranks: 2048
              max_ranks_per_node: 32
              max_nodes: 256
              max_bytes: 536870912
            - name: "marenostrum5: 80 cores of Intel Xeon Platinum 8460Y+, 200 Gb/s"
              max_ranks: 4096
              max_ranks_per_node: 64
              max_nodes: 64
              max_bytes: 536870912
            - {name: "olcf: 44 cores of IBM POWER9, 100 Gb/s", max_ranks: 2048, max_ranks_per_node: 42, max_nodes: 49, max_bytes: 1048576}
            - {name: "olcf: peak", max_ranks: 512, max_ranks_per_node: 40, max_nodes: 13, max_bytes: 1048576}
            - {name: "olcf: peak-rerun", max_ranks: 512, max_ranks_per_node: 40, max_nodes: 13, max_bytes: 1048576}
      learners:
        - costs: second
          log_factors:
            network_latency: 0.4466
            memory_latency: 0.1234
            send_overhead: -0.6166
            adapter_gap: 0.3477
            rank_network_time: 0.1369
            node_network_time: -0.1754
            copy_time: -0.1686
            node_memory_time: -0.3094
            reduce_time: -0.151
            page_fault_time: -0.3042
            network_handshake: 0.0785
            memory_handshake: 0.0582
            incast: 0.1546
            matching: 0.0905
            block_overhead: 0.7809
            lockstep: -0.0901
            eager_network_time: -0.3251
            eager_copies: -0.12
            eager_delay: -0.1357
            congestion: 0.2756
            slowest_link: -0.2977
            han_within_node: 0.0
            han_between_nodes: 0.0
          trees:
            - file: trees-85a70a5906380246.ubj
              features: [log_bytes, log_bytes_per_rank, log_ranks, log_ranks_per_node, between_nodes, ranks_are_a_power_of_two, log_time_over_latency, log_segment_bytes, log_max_requests, allreduce.basic_linear, allreduce.nonoverlapping, allreduce.recursive_doubling, allreduce.ring, allreduce.segmented_ring, allreduce.rabenseifner, allreduce.allgather_reduce, alltoall.linear, alltoall.pairwise, alltoall.modified_bruck, alltoall.linear_sync, bcast.basic_linear, bcast.chain, bcast.pipeline, bcast.split_binary_tree, bcast.binary_tree, bcast.binomial, bcast.knomial, bcast.scatter_allgather, bcast.scatter_allgather_ring, reduce.linear, reduce.chain, reduce.pipeline, reduce.binary, reduce.binomial, reduce.in-order_binary, reduce.rabenseifner, reduce.knomial, allgather.linear, allgather.bruck, allgather.recursive_doubling, allgather.ring, allgather.neighbor, allgather.sparbit, allgather.direct-messaging, reduce_scatter.non-overlapping, reduce_scatter.recursive_halving, reduce_scatter.ring, reduce_scatter.butterfly, barrier.linear, barrier.double_ring, barrier.recursive_doubling, barrier.bruck, barrier.tree]
              predictions: [-0.0173239, 0.0989372, -0.512321]
        - costs: second
          log_factors:
            network_latency: 0.3968
            memory_latency: 0.163
            send_overhead: -0.6085
            adapter_gap: 0.4477
            rank_network_time: 0.0608
            node_network_time: -0.1544
            copy_time: -0.2868
            node_memory_time: -0.425
            reduce_time: -0.1003
            page_fault_time: -0.4587
            network_handshake: 0.1873
            memory_handshake: 0.1138
            incast: 0.1338
            matching: -0.0375
            block_overhead: 1.1556
            lockstep: -0.108
            eager_network_time: -0.3065
            eager_copies: 0.0263
            eager_delay: -0.0657
            congestion: 0.2812
            slowest_link: -0.1198
            han_within_node: 0.0
            han_between_nodes: 0.0
          trees:
            - file: trees-20f2d60d776eb853.ubj
              features: [log_bytes, log_bytes_per_rank, log_ranks, log_ranks_per_node, between_nodes, ranks_are_a_power_of_two, log_time_over_latency, log_segment_bytes, log_max_requests, allreduce.basic_linear, allreduce.nonoverlapping, allreduce.recursive_doubling, allreduce.ring, allreduce.segmented_ring, allreduce.rabenseifner, allreduce.allgather_reduce, alltoall.linear, alltoall.pairwise, alltoall.modified_bruck, alltoall.linear_sync, bcast.basic_linear, bcast.chain, bcast.pipeline, bcast.split_binary_tree, bcast.binary_tree, bcast.binomial, bcast.knomial, bcast.scatter_allgather, bcast.scatter_allgather_ring, reduce.linear, reduce.chain, reduce.pipeline, reduce.binary, reduce.binomial, reduce.in-order_binary, reduce.rabenseifner, reduce.knomial, allgather.linear, allgather.bruck, allgather.recursive_doubling, allgather.ring, allgather.neighbor, allgather.sparbit, allgather.direct-messaging, reduce_scatter.non-overlapping, reduce_scatter.recursive_halving, reduce_scatter.ring, reduce_scatter.butterfly, barrier.linear, barrier.double_ring, barrier.recursive_doubling, barrier.bruck, barrier.tree]
              predictions: [-0.0146977, 0.411378, -0.357841]
        - costs: second
          log_factors:
            network_latency: 0.3857
            memory_latency: 0.1427
            send_overhead: -0.6258
            adapter_gap: 0.3789
            rank_network_time: 0.1256
            node_network_time: -0.1914
            copy_time: -0.2738
            node_memory_time: -0.3391
            reduce_time: 0.0157
            page_fault_time: -0.0622
            network_handshake: -0.0758
            memory_handshake: 0.0638
            incast: 0.165
            matching: 0.1074
            block_overhead: 0.8991
            lockstep: -0.096
            eager_network_time: -0.3615
            eager_copies: -0.0646
            eager_delay: 0.0006
            congestion: 0.2687
            slowest_link: -0.2215
            han_within_node: 0.0
            han_between_nodes: 0.0
          trees:
            - file: trees-d17039209ab99981.ubj
              features: [log_bytes, log_bytes_per_rank, log_ranks, log_ranks_per_node, between_nodes, ranks_are_a_power_of_two, log_time_over_latency, log_segment_bytes, log_max_requests, allreduce.basic_linear, allreduce.nonoverlapping, allreduce.recursive_doubling, allreduce.ring, allreduce.segmented_ring, allreduce.rabenseifner, allreduce.allgather_reduce, alltoall.linear, alltoall.pairwise, alltoall.modified_bruck, alltoall.linear_sync, bcast.basic_linear, bcast.chain, bcast.pipeline, bcast.split_binary_tree, bcast.binary_tree, bcast.binomial, bcast.knomial, bcast.scatter_allgather, bcast.scatter_allgather_ring, reduce.linear, reduce.chain, reduce.pipeline, reduce.binary, reduce.binomial, reduce.in-order_binary, reduce.rabenseifner, reduce.knomial, allgather.linear, allgather.bruck, allgather.recursive_doubling, allgather.ring, allgather.neighbor, allgather.sparbit, allgather.direct-messaging, reduce_scatter.non-overlapping, reduce_scatter.recursive_halving, reduce_scatter.ring, reduce_scatter.butterfly, barrier.linear, barrier.double_ring, barrier.recursive_doubling, barrier.bruck, barrier.tree]
              predictions: [-0.0161523, 0.229881, -0.470706]
        - costs: second
          log_factors:
            network_latency: 0.5135
            memory_latency: -0.0924
            send_overhead: -0.6663
            adapter_gap: 0.393
            rank_network_time: 0.2158
            node_network_time: 0.031
            copy_time: -0.2024
            node_memory_time: -0.0454
            reduce_time: -0.2599
            page_fault_time: -0.3894
            network_handshake: 0.111
            memory_handshake: 0.0278
            incast: 0.0186
            matching: -0.0189
            block_overhead: -0.1084
            lockstep: 0.0075
            eager_network_time: -0.2681
            eager_copies: -0.4408
            eager_delay: -0.156
            congestion: 0.0
            slowest_link: -0.4296
            han_within_node: 0.0
            han_between_nodes: 0.0
          trees:
            - file: trees-29a683e086cb73aa.ubj
              features: [log_bytes, log_bytes_per_rank, log_ranks, log_ranks_per_node, between_nodes, ranks_are_a_power_of_two, log_time_over_latency, log_segment_bytes, log_max_requests, allreduce.basic_linear, allreduce.nonoverlapping, allreduce.recursive_doubling, allreduce.ring, allreduce.segmented_ring, allreduce.rabenseifner, allreduce.allgather_reduce, alltoall.linear, alltoall.pairwise, alltoall.modified_bruck, alltoall.linear_sync, bcast.basic_linear, bcast.chain, bcast.pipeline, bcast.split_binary_tree, bcast.binary_tree, bcast.binomial, bcast.knomial, bcast.scatter_allgather, bcast.scatter_allgather_ring, reduce.linear, reduce.chain, reduce.pipeline, reduce.binary, reduce.binomial, reduce.in-order_binary, reduce.rabenseifner, reduce.knomial, allgather.linear, allgather.bruck, allgather.recursive_doubling, allgather.ring, allgather.neighbor, allgather.sparbit, allgather.direct-messaging, reduce_scatter.non-overlapping, reduce_scatter.recursive_halving, reduce_scatter.ring, reduce_scatter.butterfly, barrier.linear, barrier.double_ring, barrier.recursive_doubling, barrier.bruck, barrier.tree]
              predictions: [-0.142713, 0.0836923, 0.192186]
        - costs: second
          log_factors:
            network_latency: 0.4916
            memory_latency: 0.204
            send_overhead: -0.6136
            adapter_gap: 0.2561
            rank_network_time: 0.165
            node_network_time: -0.1597
            copy_time: -0.2435
            node_memory_time: -0.3374
            reduce_time: -0.0976
            page_fault_time: -0.3003
            network_handshake: 0.091
            memory_handshake: 0.0449
            incast: 0.178
            matching: 0.085
            block_overhead: 0.776
            lockstep: -0.1122
            eager_network_time: -0.2968
            eager_copies: -0.1106
            eager_delay: -0.0983
            congestion: 0.3369
            slowest_link: -0.3038
            han_within_node: 0.0
            han_between_nodes: 0.0
          trees:
            - file: trees-60c719a059b67c82.ubj
              features: [log_bytes, log_bytes_per_rank, log_ranks, log_ranks_per_node, between_nodes, ranks_are_a_power_of_two, log_time_over_latency, log_segment_bytes, log_max_requests, allreduce.basic_linear, allreduce.nonoverlapping, allreduce.recursive_doubling, allreduce.ring, allreduce.segmented_ring, allreduce.rabenseifner, allreduce.allgather_reduce, alltoall.linear, alltoall.pairwise, alltoall.modified_bruck, alltoall.linear_sync, bcast.basic_linear, bcast.chain, bcast.pipeline, bcast.split_binary_tree, bcast.binary_tree, bcast.binomial, bcast.knomial, bcast.scatter_allgather, bcast.scatter_allgather_ring, reduce.linear, reduce.chain, reduce.pipeline, reduce.binary, reduce.binomial, reduce.in-order_binary, reduce.rabenseifner, reduce.knomial, allgather.linear, allgather.bruck, allgather.recursive_doubling, allgather.ring, allgather.neighbor, allgather.sparbit, allgather.direct-messaging, reduce_scatter.non-overlapping, reduce_scatter.recursive_halving, reduce_scatter.ring, reduce_scatter.butterfly, barrier.linear, barrier.double_ring, barrier.recursive_doubling, barrier.bruck, barrier.tree]
              predictions: [-0.0132359, 0.00523108, -0.852285]
    thresholds:
      curves:
        - {path: inter, send: blocking}
      node_types:
        - {name: "abci: abci-a"}
        - {name: "abci: abci-v"}
        - {name: "alaska: alaska-ib"}
        - {name: "alaska: alaska-roce"}
        - {name: "azure: azure-aks-hpcx219"}
        - {name: "azure: azure-hbv2-hpcx211"}
        - {name: "azure: azure-hbv3-hpcx218"}
        - {name: "azure: azure-hbv3-ompi410"}
        - {name: "csd3: csd3-ib"}
        - {name: "csd3: csd3-roce"}
        - {name: "oracle: oracle-optimized3"}
        - {name: "orfeo: orfeo-epyc"}
        - {name: "orfeo: orfeo-gpunode"}
        - {name: "orfeo: orfeo-thin"}
        - {name: "sjtu: sjtu-arm"}
        - {name: "ucla: ucla-hoffman2-fdr"}
      range:
        low: 16384
        high: 262144
      safest:
        bytes: 131072
        speedup: 1.15
      engines: []
      carries_over: false
      eager:
        - file: trees-d29a43560479f392.ubj
          features: [between_nodes, blocking, windowed, log_bytes, protocols_v2, ucx_version, log_rate_gbps, log_mtu, log_wire_time, cma, posix, knem, xpmem, log_clock_mhz, log_l3_per_core]
          predictions: [0.444838, 0.444838, 0.390998]
      ratio:
        - file: trees-2b61b6ab547efebc.ubj
          features: [between_nodes, blocking, windowed, log_bytes, protocols_v2, ucx_version, log_rate_gbps, log_mtu, log_wire_time, cma, posix, knem, xpmem, log_clock_mhz, log_l3_per_core]
          predictions: [0.248065, 0.248065, -0.0758203]
      default_threshold:
        - file: trees-d30d4348d711a628.ubj
          features: [between_nodes, blocking, windowed, log_bytes, protocols_v2, ucx_version, log_rate_gbps, log_mtu, log_wire_time, cma, posix, knem, xpmem, log_clock_mhz, log_l3_per_core]
          predictions: [3.75509e-06, 3.75509e-06, 3.75509e-06]
  tcp:
    thresholds:
      curves:
        - {path: intra, send: blocking}
        - {path: intra, send: nonblocking}
        - {path: intra, send: windowed}
        - {path: inter, send: blocking}
        - {path: inter, send: nonblocking}
        - {path: inter, send: windowed}
      node_types:
        - name: "two-core-vm: 2 cores of AMD EPYC, 0 Gb/s"
        - name: "two-core-vm: 2 cores of AMD EPYC, 1 Gb/s"
        - name: "two-core-vm: 2 cores of AMD EPYC, 10 Gb/s"
        - name: "two-core-vm: 2 cores of AMD EPYC, 2.5 Gb/s"
        - name: "two-core-vm: 2 cores of AMD EPYC, 5 Gb/s"
      range:
        low: 24576
        high: 1048576
      engines: [v1, v2]
      carries_over: false
      eager:
        - file: trees-bd9583c4b0239fab.ubj
          features: [between_nodes, blocking, windowed, log_bytes, protocols_v2, ucx_version, log_rate_gbps, log_mtu, log_wire_time, cma, posix, knem, xpmem, log_clock_mhz, log_l3_per_core]
          predictions: [-1.04441, -0.62088, -0.780148]
      ratio:
        - file: trees-c6b484eb23031f73.ubj
          features: [between_nodes, blocking, windowed, log_bytes, protocols_v2, ucx_version, log_rate_gbps, log_mtu, log_wire_time, cma, posix, knem, xpmem, log_clock_mhz, log_l3_per_core]
          predictions: [1.23963, 2.1281, 0.230284]
      default_threshold:
        - file: trees-27093288f60f8cbc.ubj
          features: [between_nodes, blocking, windowed, log_bytes, protocols_v2, ucx_version, log_rate_gbps, log_mtu, log_wire_time, cma, posix, knem, xpmem, log_clock_mhz, log_l3_per_core]
          predictions: [0.259853, -0.109981, -0.109618]
