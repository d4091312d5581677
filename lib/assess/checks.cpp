#include "assess/checks.hpp"

#include <cmath>
#include <set>

#include "bundle/explain.hpp"
#include "measure/protocol_sweep.hpp"

namespace hatmpi {
namespace {

// Up to `count` sizes spread over [from, to), in whole elements and off the powers of two.
std::vector<Bytes> sizes_within(Collective collective, Bytes from, Bytes to, int count) {
  if (collective == Collective::barrier) return {0};
  const Bytes element = facts_of(collective).element_bytes;
  const auto low = static_cast<double>(std::max(from, element));
  std::set<Bytes> sizes;
  for (int i = 0; i < count; ++i) {
    const double size = low * std::pow(static_cast<double>(to) / low, (i + 0.45) / count);
    const Bytes whole = std::max(static_cast<Bytes>(size), from + element - 1) / element * element;
    if (whole > 0 && whole < to) sizes.insert(whole);
  }
  return {sizes.begin(), sizes.end()};
}

class CheckList {
 public:
  CheckList(const Tuning& tuning, const Layout& layout, const Plan& plan)
      : tuning_(tuning), layout_(layout), plan_(plan) {}

  std::vector<Check> build() {
    add_thresholds();
    for (const auto& [collective, blocks] : tuning_.collectives) {
      for (size_t block = 0; block < blocks.size(); ++block) {
        for (size_t size = 0; size < blocks[block].sizes.size(); ++size)
          add_decision(collective, block, size);
      }
    }
    for (const auto collective : tunable_collectives) {
      Check check{name_of(collective) + ", where the default stays", name_of(collective),
                  layout_.ranks(), layout_.densest(),
                  sizes_within(collective, 0, std::min(plan_.max_bytes, MiB), 6)};
      std::erase_if(check.sizes, [&](Bytes bytes) {
        return !tuning_.decision_for(collective, check.ranks, bytes).choice.is_default();
      });
      add(collective, check);
    }
    return checks_;
  }

 private:
  void add(Collective collective, Check check) {
    std::erase_if(check.sizes, [&](Bytes bytes) {
      return !fits_memory({collective, Shape::packed(check.ranks, check.ranks_per_node), bytes},
                          check.ranks_per_node, plan_, tuning_.machine);
    });
    if (!check.sizes.empty() && check.ranks > 1) checks_.push_back(std::move(check));
  }

  void add_decision(Collective collective, size_t block_index, size_t index) {
    const RankBlock& block = tuning_.collectives.at(collective)[block_index];
    const Decision& decision = block.sizes[index];
    if (decision.choice.is_default() || tuning_.blocked_by(collective, decision) ||
        block.min_ranks > layout_.ranks())
      return;
    const int ranks = std::min((block.min_ranks + 2 * block.max_ranks) / 3, layout_.ranks());
    const Bytes end =
        index + 1 < block.sizes.size() ? block.sizes[index + 1].from_bytes : max_message_bytes;
    std::set<Shape> shapes;
    std::vector<int> densities(layout_.ranks_per_node.rbegin(), layout_.ranks_per_node.rend());
    // As thinly as the nodes allow: rules see only a communicator's size.
    densities.push_back(divide_up(ranks, layout_.nodes));
    for (const int per_node : densities) {
      const Shape shape = Shape::packed(ranks, per_node);
      if (shape.nodes > layout_.nodes || !shapes.insert(shape).second) continue;
      add(collective,
          {fmt::format("{} {}, {}, {} ranks on {} node(s)", name_of(collective),
                       describe(collective, decision.choice), sizes_text(collective, block, index),
                       ranks, shape.nodes),
           name_of(collective), ranks, per_node,
           sizes_within(collective, decision.from_bytes, std::min(end, 2 * plan_.max_bytes), 2),
           true, std::pair{block_index, index}});
    }
  }

  void add_thresholds() {
    const Thresholds thresholds = tuning_.thresholds.in_force();
    for (const auto& [key, before] : tuning_.thresholds.defaults) {
      const auto [path, send] = key;
      const auto after = thresholds.in_force(path, send);
      if (!after || *after == before || layout_.ranks() < 2 || !contains(paths_of(layout_), path))
        continue;
      const Bytes low = std::min(before, *after);
      const Bytes high = std::min(std::max(before, *after), 4 * MiB);
      add(Collective::bcast,
          {fmt::format("{} send, {}-node, {} to {}", name_of(send), name_of(path),
                       format_bytes(low), format_bytes(high)),
           send == Send::blocking ? "send" : "isend", 2, path == Path::intra ? 2 : 1,
           sizes_within(Collective::bcast, low, high, 4), true});
    }
  }

  const Tuning& tuning_;
  const Layout& layout_;
  const Plan& plan_;
  std::vector<Check> checks_;
};

void withdraw_decision(Decision& decision) {
  if (!decision.choice.is_default())
    decision = {decision.from_bytes, {}, Origin::site_default, 1, Doubt::failed_verification};
}

void withdraw_collective(std::vector<RankBlock>& blocks) {
  for (auto& block : blocks)
    std::for_each(block.sizes.begin(), block.sizes.end(), withdraw_decision);
}

void withdraw_thresholds(ThresholdDecision& thresholds) {
  if (!thresholds.live) return;
  thresholds.live = false;
  thresholds.reason = explanation_of(Doubt::failed_verification);
}

}  // namespace

std::vector<Check> checks_for(const Tuning& tuning, const Layout& layout, const Plan& plan) {
  return CheckList(tuning, layout, plan).build();
}

std::string withdraw(Tuning& tuning, const Check& check) {
  const auto collective = from_name<Collective>(check.operation);
  if (check.decision) {
    withdraw_decision(tuning.collectives.at(*collective)
                          .at(check.decision->first)
                          .sizes.at(check.decision->second));
    return "that rule";
  }
  for (auto& [source, blocks] : tuning.collectives) {
    if (!collective || !contains(facts_of(source).leaks_into, *collective) ||
        !tuning.changes(source))
      continue;
    withdraw_collective(blocks);
    return "the " + name_of(source) + " rules";
  }
  if (tuning.thresholds.live) {
    withdraw_thresholds(tuning.thresholds);
    return "the threshold";
  }
  withdraw_everything(tuning);
  return "every rule";
}

void withdraw_everything(Tuning& tuning) {
  withdraw_thresholds(tuning.thresholds);
  for (auto& entry : tuning.collectives) withdraw_collective(entry.second);
  tuning.replaces_hcoll = false;
}

bool changes_anything(const Tuning& tuning) {
  return tuning.thresholds.live ||
         std::any_of(tunable_collectives.begin(), tunable_collectives.end(),
                     [&](Collective collective) { return tuning.changes(collective); });
}

}  // namespace hatmpi
