format: 1
xgboost: 1.7.4
seed: 0
trained_on:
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
  - name: orfeo-epyc
    site: orfeo
    rows: 12421
    simulated_rows: 0
    sha256: "75fffeb780d83353431fd8eeeddfd4fef67fe81b189ccd465c1ef15b83e0458d"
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
  - name: summit
    site: olcf
    rows: 10210
    simulated_rows: 0
    sha256: "48433e67653fe700b90078e4af2160df682e616e94dc670069eb42f27a39666c"
  - name: ucx1.13-posix
    site: two-core-vm
    rows: 171
    simulated_rows: 0
    sha256: "5cd13f57496dfbe8082c43042925db642b65e1c83456f619555002a9c82ac4b5"
  - name: ucx1.13-posix-cma
    site: two-core-vm
    rows: 171
    simulated_rows: 0
    sha256: edffd3ff9445827cf0eca0c77908a7d1b64fa70ed51b436de3b5779fed4708d7
  - name: ucx1.13-sysv-cma
    site: two-core-vm
    rows: 171
    simulated_rows: 0
    sha256: fb766667a85c619c91f294998ef76e88cbe9e534ccac7afedc6c64de57dced5d
  - name: ucx1.13-tcp-1g-mtu1500
    site: two-core-vm
    rows: 171
    simulated_rows: 0
    sha256: a9d4a367464b32e6ef000ff6823fac68428a795ae96b075475e7bbca0649c6d5
  - name: ucx1.13-tcp-1g-mtu9000
    site: two-core-vm
    rows: 171
    simulated_rows: 0
    sha256: "53ab7b8cfcd552e7d8eaecc0093027150fe2977b68bf90c3ff28204b6b205393"
  - name: ucx1.13-tcp-2.5g-mtu1500
    site: two-core-vm
    rows: 171
    simulated_rows: 0
    sha256: c56fe9967bbc804c78056734589ccbbe596201f9b3acfc3ec1cd8e1b6106b0b9
  - name: ucx1.13-tcp-5g-mtu9000
    site: two-core-vm
    rows: 171
    simulated_rows: 0
    sha256: "77264dcd1abfb04fc3a50fe8ddeb48c1e04c4e37370d9e4733a81dc4e6f11277"
  - name: ucx1.13-tcp-veth-mtu1500
    site: two-core-vm
    rows: 171
    simulated_rows: 0
    sha256: "13d80682ddc65ab2684b4f3cc9f13410b24af6f0c9250f7e3340722704eb0d8e"
  - name: ucx1.13-tcp-veth-mtu9000
    site: two-core-vm
    rows: 171
    simulated_rows: 0
    sha256: f653b5ce98527d80a9d6242cdc1edc1d50007de97ffa9d7431c10a4d4cd221b2
  - name: ucx1.22-posix
    site: two-core-vm
    rows: 171
    simulated_rows: 0
    sha256: "194d463f8319d1f33f9a3ceac3d092de4df9c2e039b3d9723bc23266b33100da"
  - name: ucx1.22-posix-cma
    site: two-core-vm
    rows: 171
    simulated_rows: 0
    sha256: aeeea8dd93e9560316a1d75ce13162cdc194a15facd0706995fdb8dccbfae4ca
  - name: ucx1.22-sysv-cma
    site: two-core-vm
    rows: 171
    simulated_rows: 0
    sha256: "86a278763378a95f073dbbcfa9198af0ae861531ed8b4b3ceb34856170b16b2e"
  - name: ucx1.22-tcp-1g-mtu1500
    site: two-core-vm
    rows: 171
    simulated_rows: 0
    sha256: d2de7fc92f06350dbe90d7b6a6737070f1badec13651a551c21e95fb280e6d88
  - name: ucx1.22-tcp-1g-mtu9000
    site: two-core-vm
    rows: 171
    simulated_rows: 0
    sha256: "63527c3e184225f5db240d6677e281119f4d7b7818e3c104688b8d3fcac6e404"
  - name: ucx1.22-tcp-2.5g-mtu1500
    site: two-core-vm
    rows: 171
    simulated_rows: 0
    sha256: a99908dc9dbf009cffb1510fd9749e88d9d668b98ccdadcdc4d6d298730bdf46
  - name: ucx1.22-tcp-5g-mtu9000
    site: two-core-vm
    rows: 171
    simulated_rows: 0
    sha256: "9e36f735854971db5d53f127831b98e2151671e642a197217c42ab30caccca68"
  - name: ucx1.22-tcp-veth-mtu1500
    site: two-core-vm
    rows: 171
    simulated_rows: 0
    sha256: "4cd9d7223c14078138a4ea9640daaed83fd63e8ce117486ff500418d0201edec"
  - name: ucx1.22-tcp-veth-mtu9000
    site: two-core-vm
    rows: 171
    simulated_rows: 0
    sha256: c27527933aa5049684a53ea334c8f35bc0e31cc6afdeabcaa6af8a6cef1e5899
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
          max_bytes: 1048576
          carries_over: false
        - collective: allgather
          between_nodes: true
          sites: [leonardo, marenostrum5, olcf]
          max_ranks: 2048
          max_ranks_per_node: 42
          max_bytes: 67108864
          carries_over: false
        - collective: allreduce
          between_nodes: false
          sites: [olcf]
          max_ranks: 32
          max_ranks_per_node: 32
          max_bytes: 1048576
          carries_over: false
        - collective: allreduce
          between_nodes: true
          sites: [leonardo, marenostrum5, olcf]
          max_ranks: 2048
          max_ranks_per_node: 42
          max_bytes: 536870912
          carries_over: true
        - collective: alltoall
          between_nodes: false
          sites: [olcf]
          max_ranks: 32
          max_ranks_per_node: 32
          max_bytes: 1048576
          carries_over: false
        - collective: alltoall
          between_nodes: true
          sites: [leonardo, marenostrum5, olcf]
          max_ranks: 2048
          max_ranks_per_node: 42
          max_bytes: 16777216
          carries_over: false
        - collective: barrier
          between_nodes: false
          sites: [orfeo, olcf]
          max_ranks: 126
          max_ranks_per_node: 126
          max_bytes: 0
          carries_over: true
        - collective: barrier
          between_nodes: true
          sites: [orfeo, olcf]
          max_ranks: 2048
          max_ranks_per_node: 128
          max_bytes: 0
          carries_over: true
        - collective: bcast
          between_nodes: false
          sites: [orfeo, olcf]
          max_ranks: 126
          max_ranks_per_node: 126
          max_bytes: 1048576
          carries_over: false
        - collective: bcast
          between_nodes: true
          sites: [leonardo, marenostrum5, orfeo, olcf]
          max_ranks: 2048
          max_ranks_per_node: 127
          max_bytes: 536870912
          carries_over: false
        - collective: reduce
          between_nodes: false
          sites: [orfeo, olcf]
          max_ranks: 126
          max_ranks_per_node: 126
          max_bytes: 1048576
          carries_over: false
        - collective: reduce
          between_nodes: true
          sites: [leonardo, marenostrum5, orfeo, olcf]
          max_ranks: 2048
          max_ranks_per_node: 127
          max_bytes: 536870912
          carries_over: false
        - collective: reduce_scatter
          between_nodes: false
          sites: [olcf]
          max_ranks: 32
          max_ranks_per_node: 32
          max_bytes: 1048576
          carries_over: false
        - collective: reduce_scatter
          between_nodes: true
          sites: [leonardo, marenostrum5, olcf]
          max_ranks: 4096
          max_ranks_per_node: 64
          max_bytes: 536870912
          carries_over: false
      learners:
        - log_factors:
            network_latency: 0.3915
            memory_latency: 0.1315
            send_overhead: -0.3853
            adapter_gap: 0.1214
            rank_network_time: -0.0421
            node_network_time: -0.055
            copy_time: 0.0627
            node_memory_time: -0.2298
            reduce_time: -0.2068
            page_fault_time: -0.468
            network_handshake: -0.0268
            memory_handshake: 0.1931
            incast: 0.4741
            matching: 0.1564
            block_overhead: 0.6485
            lockstep: -0.0726
          trees:
            - file: trees-02a27c2b9228937f.ubj
              predictions: [0.0187078, 0.208, -0.296348]
        - log_factors:
            network_latency: 0.3473
            memory_latency: 0.1592
            send_overhead: -0.3368
            adapter_gap: 0.1371
            rank_network_time: -0.1345
            node_network_time: -0.1134
            copy_time: 0.0106
            node_memory_time: -0.2335
            reduce_time: -0.2442
            page_fault_time: -0.5215
            network_handshake: -0.0208
            memory_handshake: 0.3094
            incast: 0.5875
            matching: 0.1058
            block_overhead: 0.9756
            lockstep: -0.0939
          trees:
            - file: trees-a5be4adf23eaa947.ubj
              predictions: [0.0171772, 0.325663, -0.166844]
        - log_factors:
            network_latency: 0.3843
            memory_latency: 0.1145
            send_overhead: -0.4121
            adapter_gap: 0.0905
            rank_network_time: -0.1972
            node_network_time: -0.106
            copy_time: -0.0993
            node_memory_time: -0.2365
            reduce_time: -0.1334
            page_fault_time: -0.294
            network_handshake: 0.0227
            memory_handshake: 0.473
            incast: 0.5591
            matching: 0.1339
            block_overhead: 0.7473
            lockstep: -0.1037
          trees:
            - file: trees-626f8e6c7ad9eb68.ubj
              predictions: [0.03962, -0.0783134, -0.0462909]
        - log_factors:
            network_latency: 0.3693
            memory_latency: -0.0615
            send_overhead: -0.3308
            adapter_gap: 0.2656
            rank_network_time: 0.0561
            node_network_time: 0.1413
            copy_time: 0.1219
            node_memory_time: 0.1317
            reduce_time: -0.2717
            page_fault_time: -0.5774
            network_handshake: -0.0767
            memory_handshake: 0.0233
            incast: -0.1023
            matching: 0.0865
            block_overhead: -0.0765
            lockstep: 0.0913
          trees:
            - file: trees-43bf18dd5cfbe1b2.ubj
              predictions: [-0.0452374, -0.510339, -0.216953]
        - log_factors:
            network_latency: 0.4243
            memory_latency: 0.2422
            send_overhead: -0.3448
            adapter_gap: -0.0058
            rank_network_time: -0.0718
            node_network_time: 0.0302
            copy_time: 0.0651
            node_memory_time: -0.2239
            reduce_time: -0.1887
            page_fault_time: -0.4861
            network_handshake: -0.0098
            memory_handshake: 0.2025
            incast: 0.5252
            matching: 0.1696
            block_overhead: 0.618
            lockstep: -0.0756
          trees:
            - file: trees-b991aab2a8fbcd39.ubj
              predictions: [0.0151249, 0.264188, -0.317509]
  tcp:
    thresholds:
      paths: [intra, inter]
      engines: [v1, v2]
      eager:
        - file: trees-bd9583c4b0239fab.ubj
          predictions: [-1.04441, -0.62088, -0.780148]
      ratio:
        - file: trees-c6b484eb23031f73.ubj
          predictions: [1.23963, 2.1281, 0.230284]
      default_threshold:
        - file: trees-27093288f60f8cbc.ubj
          predictions: [0.259853, -0.109981, -0.109618]
