#include "openmpi/collectives/common.hpp"

namespace hatmpi::coll {
namespace reduce {
namespace {

enum Id { linear = 1, chain, pipeline, binary, binomial, in_order_binary, rabenseifner, knomial };

constexpr int chain_fan = 4;

std::vector<ParameterUse> tree_parameters(std::vector<int> segments_to_try) {
  return {{Parameter::segment_bytes, std::move(segments_to_try)}, {Parameter::max_requests}};
}

double buffers_cost(const RoundCosts& t, double n, const Choice& choice) {
  return t.scratch(n) + t.scratch(segment_of(choice, n));
}

TreeLinks last_child_first(TreeLinks links) {
  std::reverse(links.children.begin(), links.children.end());
  return links;
}

double linear_cost(const RoundCosts& t, double n, const Choice&) {
  return t.star(n, true) + (t.ranks - 1) * t.reduce(n, 1) + t.scratch(n);
}

void write_linear(ScheduleBuilder& out, Bytes count, const Choice& choice) {
  reduce_up(out, last_child_first(flat_links(out.rank, out.size)), segments_of(out, count, choice));
}

double chain_cost(const RoundCosts& t, double n, const Choice& choice) {
  return buffers_cost(t, n, choice) + t.chains(n, segment_of(choice, n), chain_fan, true);
}

void write_chain(ScheduleBuilder& out, Bytes count, const Choice& choice) {
  reduce_up(out, chain_links(out.rank, out.size, chain_fan), segments_of(out, count, choice));
}

double pipeline_cost(const RoundCosts& t, double n, const Choice& choice) {
  return buffers_cost(t, n, choice) + t.chains(n, segment_of(choice, n), 1, true);
}

void write_pipeline(ScheduleBuilder& out, Bytes count, const Choice& choice) {
  reduce_up(out, chain_links(out.rank, out.size, 1), segments_of(out, count, choice));
}

double binary_cost(const RoundCosts& t, double n, const Choice& choice) {
  return buffers_cost(t, n, choice) + t.binary_tree(n, segment_of(choice, n), true, false);
}

void write_binary(ScheduleBuilder& out, Bytes count, const Choice& choice) {
  reduce_up(out, binary_links(out.rank, out.size), segments_of(out, count, choice));
}

double binomial_cost(const RoundCosts& t, double n, const Choice& choice) {
  return buffers_cost(t, n, choice) + t.binomial_to_root(n, false, true);
}

void write_binomial(ScheduleBuilder& out, Bytes count, const Choice& choice) {
  reduce_up(out, last_child_first(knomial_links(out.rank, out.size, 2)),
            segments_of(out, count, choice));
}

double in_order_cost(const RoundCosts& t, double n, const Choice& choice) {
  return buffers_cost(t, n, choice) + t.binary_tree(n, segment_of(choice, n), true, true) +
         t.step(n, t.ranks, 1);
}

void write_in_order(ScheduleBuilder& out, Bytes count, const Choice& choice) {
  reduce_up(out, in_order_links(out.rank, out.size), segments_of(out, count, choice));
  if (out.rank == out.size - 1) out.send(0, count);
  if (out.rank == 0) out.receive(out.size - 1, count);
}

double rabenseifner_cost(const RoundCosts& t, double n, const Choice&) {
  return t.copy(n, t.per_node) + 2 * t.scratch(n) + 2 * t.fold(n / 2) + t.recursive_halving(n) +
         t.binomial_to_root(n, true, false);
}

void write_rabenseifner_to_root(ScheduleBuilder& out, Bytes count, const Choice&) {
  out.copy(count);
  write_rabenseifner(out, count, false);
}

std::vector<Algorithm> algorithms() {
  return {{.id = linear,
           .name = "linear",
           .symbol = "basic_linear",
           .cost = linear_cost,
           .schedule = write_linear},
          {.id = chain,
           .name = "chain",
           .symbol = "chain",
           .hazard = Hazard::non_commutative,
           .fan = chain_fan,
           .parameters = tree_parameters({0, small_segment, large_segment}),
           .cost = chain_cost,
           .schedule = write_chain},
          {.id = pipeline,
           .name = "pipeline",
           .symbol = "pipeline",
           .hazard = Hazard::non_commutative,
           .parameters = tree_parameters({0, small_segment, large_segment}),
           .cost = pipeline_cost,
           .schedule = write_pipeline},
          {.id = binary,
           .name = "binary",
           .symbol = "binary",
           .hazard = Hazard::non_commutative,
           .parameters = tree_parameters({0, small_segment, large_segment}),
           .cost = binary_cost,
           .schedule = write_binary},
          {.id = binomial,
           .name = "binomial",
           .symbol = "binomial",
           .hazard = Hazard::non_commutative,
           .parameters = tree_parameters({0}),
           .cost = binomial_cost,
           .schedule = write_binomial},
          {.id = in_order_binary,
           .name = "in-order_binary",
           .symbol = "in_order_binary",
           .parameters = tree_parameters({0, small_segment, large_segment}),
           .cost = in_order_cost,
           .schedule = write_in_order},
          {.id = rabenseifner,
           .name = "rabenseifner",
           .symbol = "redscat_gather",
           .fallback = {linear, has_too_few_elements_to_halve},
           .cost = rabenseifner_cost,
           .schedule = write_rabenseifner_to_root},
          {.id = knomial,
           .name = "knomial",
           .symbol = "knomial",
           .since = openmpi_6,
           .hazard = Hazard::shifted_types,
           .fan = 4}};
}

std::map<int, std::map<Bytes, int>> builtin() {
  return {
      {2,
       {{0, rabenseifner},
        {8, binary},
        {16, pipeline},
        {32, linear},
        {256 * KiB, pipeline},
        {512 * KiB, chain},
        {MiB, pipeline}}},
      {4,
       {{0, binary},
        {4 * KiB, chain},
        {64 * KiB, binomial},
        {256 * KiB, linear},
        {512 * KiB, binomial},
        {MiB, linear}}},
      {8, {{0, binary}, {8 * KiB, binomial}}},
      {16, {{0, binary}, {4 * KiB, binomial}}},
      {32, {{0, binomial}}},
      {256, {{0, binomial}, {8 * KiB, in_order_binary}, {16 * KiB, binomial}}},
      {512, {{0, binomial}}},
      {2048,
       {{0, binomial},
        {512, in_order_binary},
        {KiB, binomial},
        {8 * KiB, in_order_binary},
        {16 * KiB, binomial}}},
      {4096,
       {{0, binomial},
        {16, in_order_binary},
        {32, binomial},
        {KiB, in_order_binary},
        {2 * KiB, binomial},
        {8 * KiB, in_order_binary},
        {16 * KiB, binomial}}},
  };
}

}  // namespace
}  // namespace reduce

CollectiveFacts reduce_facts() {
  return {.tuning_order = 4,
          .element_bytes = 4,
          .leaks_into = {Collective::allreduce, Collective::reduce_scatter,
                         Collective::reduce_scatter_block},
          .han_since = oldest_openmpi,
          .han_cost = han::reduce_cost,
          .han_needs_even_nodes = true,
          .ucc_hazard = Hazard::none,
          .algorithms = reduce::algorithms(),
          .builtin = reduce::builtin()};
}

}  // namespace hatmpi::coll
