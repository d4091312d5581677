#pragma once

// A model of format 1 does not name its features. It has these, in this order, so they never
// change.
namespace hatmpi {

inline constexpr const char* format_1_collective_features =
    "log_bytes log_bytes_per_rank log_ranks log_ranks_per_node between_nodes "
    "ranks_are_a_power_of_two log_time_over_latency log_segment_bytes log_max_requests "
    "allreduce.basic_linear allreduce.nonoverlapping allreduce.recursive_doubling "
    "allreduce.ring allreduce.segmented_ring allreduce.rabenseifner alltoall.linear "
    "alltoall.pairwise alltoall.modified_bruck alltoall.linear_sync bcast.basic_linear "
    "bcast.chain bcast.pipeline bcast.split_binary_tree bcast.binary_tree bcast.binomial "
    "bcast.knomial bcast.scatter_allgather bcast.scatter_allgather_ring reduce.linear "
    "reduce.chain reduce.pipeline reduce.binary reduce.binomial reduce.in-order_binary "
    "reduce.rabenseifner allgather.linear allgather.bruck allgather.recursive_doubling "
    "allgather.ring allgather.neighbor allgather.sparbit reduce_scatter.non-overlapping "
    "reduce_scatter.recursive_halving reduce_scatter.ring reduce_scatter.butterfly "
    "barrier.linear barrier.double_ring barrier.recursive_doubling barrier.bruck barrier.tree ";

inline constexpr const char* format_1_threshold_features =
    "between_nodes blocking windowed log_bytes protocols_v2 ucx_version log_rate_gbps log_mtu "
    "log_wire_time cma posix knem xpmem log_clock_mhz log_l3_per_core ";

}  // namespace hatmpi
