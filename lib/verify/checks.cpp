#include "verify/checks.hpp"

#include <cmath>
#include <set>

#include "measure/live.hpp"
#include "policy/policy.hpp"
#include "settings/ucx_defaults.hpp"
#include "support/text.hpp"
#include "verify/program_checks.hpp"

namespace hatmpi {
namespace {

// Legal calls take long on a larger buffer, so beyond it only a rule's first size gets them.
constexpr Bytes largest_optional_buffer = MiB;

// What a rank moves within a node while all others do the same.
constexpr double copied_bytes_per_us = 2000;

double octaves_between(Bytes from, Bytes to) {
  return std::log2(static_cast<double>(to) / static_cast<double>(std::max<Bytes>(from, 1)));
}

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

void widen(Check& check) {
  check.is_wide = true;
  for (Bytes& bytes : check.sizes) bytes -= bytes % Bytes{sizeof(double)};
}

class Planner {
 public:
  Planner(const Tuning& tuning, const Layout& layout, const Plan& plan)
      : tuning_(tuning), layout_(layout), plan_(plan) {}

  VerificationPlan build() {
    for (const auto collective : tunable_collectives()) {
      if (contains(main_collectives(), collective) || tuning_.collectives.contains(collective))
        add_guard(collective);
    }
    for (const auto& change : changes_in(tuning_)) {
      if (change.is_rule())
        add_rule(change);
      else if (change.setting)
        add_setting(change);
      else if (change.kind == ChangeKind::threshold)
        add_threshold(change);
      else
        add_hcoll(change);
    }
    if (layout_.ranks() > 1) append(result_.guards, overhead_checks(layout_));
    result_.program_calls = program_checks(tuning_, layout_, plan_);
    for (auto& trial : result_.trials) {
      if (!trial.checks.at(0).is_wide)
        append(trial.checks, pattern_checks(trial, tuning_, layout_, plan_));
      for (const auto& check : trial.checks)
        trial.seconds += guessed_seconds(check, tuning_.machine, plan_.pace);
    }
    return result_;
  }

 private:
  bool fits(Collective collective, int ranks, int per_node, Bytes bytes) const {
    return fits_memory({collective, Shape::packed(ranks, per_node), bytes}, per_node, plan_,
                       tuning_.machine);
  }

  int typical_ranks(const Change& rule) const {
    return std::min((rule.min_ranks + 2 * rule.max_ranks) / 3, layout_.ranks());
  }

  Bytes largest_fitting(Collective collective, int ranks) const {
    Bytes fitting = 0;
    for (Bytes step = GiB; step >= facts_of(collective).element_bytes; step /= 2)
      fitting += fits(collective, ranks, layout_.densest(), fitting + step) ? step : 0;
    return fitting;
  }

  // The sizes that a timing within the plan's limits speaks for end here.
  Bytes reach_of(const Change& rule) const {
    if (rule.collective == Collective::barrier) return rule.to_bytes;
    const Bytes fitting = largest_fitting(rule.collective, typical_ranks(rule));
    if (rule.from_bytes > fitting) return rule.from_bytes;
    // Such a rule cannot be cut at a size.
    if (tuning_.has_one_choice(rule.collective)) return rule.to_bytes;
    return std::clamp(policy::reach_of_a_timing * std::min(fitting, plan_.max_bytes),
                      rule.from_bytes, rule.to_bytes);
  }

  std::vector<Check> checks_of(const Change& range, const Change& change) const {
    const int ranks = typical_ranks(range);
    const bool is_whole = tuning_.has_one_choice(range.collective);
    const Bytes end = std::min(
        is_whole ? std::max(plan_.max_bytes, policy::largest_size_to_cover) : range.to_bytes,
        largest_fitting(range.collective, ranks) + 1);
    const int octaves = static_cast<int>(std::max(octaves_between(range.from_bytes, end), 0.0));
    const auto sizes =
        sizes_within(range.collective, range.from_bytes, end, 2 + octaves / (is_whole ? 3 : 6));
    std::vector<int> densities(layout_.ranks_per_node.rbegin(), layout_.ranks_per_node.rend());
    // As thinly as the nodes allow: rules see only a communicator's size.
    densities.push_back(divide_up(ranks, layout_.nodes));
    std::set<Shape> shapes;
    std::vector<Check> checks;
    for (const int per_node : densities) {
      const Shape shape = Shape::packed(ranks, per_node);
      if (sizes.empty() || shape.nodes > layout_.nodes || !shapes.insert(shape).second) continue;
      checks.push_back({fmt::format("{} {}, {}, {} ranks on {}", name_of(range.collective),
                                    describe(range.collective, range.choice), sizes_text(range),
                                    ranks, quantity(shape.nodes, "node")),
                        name_of(range.collective), ranks, per_node, sizes, change});
    }
    return checks;
  }

  std::vector<LegalCalls> calls_of(const Change& rule, const Check& check) const {
    const Collective collective = rule.collective;
    std::set<Bytes> sizes{rule.from_bytes, std::max(rule.from_bytes, check.sizes.front())};
    if (buffer_bytes(collective, check.ranks, check.sizes.back()) <= largest_optional_buffer)
      sizes.insert(check.sizes.back());
    if (rule.from_bytes > 0 &&
        buffer_bytes(collective, check.ranks, check.sizes.front()) > largest_optional_buffer)
      sizes = {rule.from_bytes};
    std::set<int> counts{check.ranks};
    if (check.ranks % 2 == 0 && check.ranks > rule.min_ranks) counts.insert(check.ranks - 1);
    std::vector<LegalCalls> calls;
    for (const int ranks : counts) {
      for (const Bytes bytes : sizes)
        calls.push_back({collective, ranks, check.ranks_per_node, bytes});
    }
    for (const auto other : facts_of(collective).leaks_into) {
      // A linear Allgather hands all its blocks to Bcast at once.
      const Bytes bytes = other == Collective::allgather || other == Collective::allgatherv
                              ? check.sizes.front() / check.ranks + 1
                              : check.sizes.front();
      calls.push_back({other, check.ranks, check.ranks_per_node, bytes, true});
      // han builds the whole job's Allreduce on each node's Reduce and Bcast.
      if (other == Collective::allreduce && layout_.nodes > 1 && check.ranks == layout_.densest())
        calls.push_back({other, layout_.ranks(), layout_.densest(), bytes, true});
    }
    return calls;
  }

  void add_rule(const Change& whole) {
    const Decision decision =
        tuning_.decision_for(whole.collective, whole.min_ranks, whole.from_bytes);
    if (blocker_of(tuning_, whole)) return result_.untimed.push_back({whole, Obstacle::inactive});
    if (whole.min_ranks > layout_.ranks())
      return result_.untimed.push_back({whole, Obstacle::ranks});
    Change rule = whole;
    Change rest = whole;
    rule.to_bytes = rest.from_bytes = reach_of(whole);
    Trial trial{rule};
    if (rule.from_bytes < rule.to_bytes) trial.checks = checks_of(rule, rule);
    if (trial.checks.empty()) rest = whole;
    if (rest.from_bytes < rest.to_bytes) {
      result_.untimed.push_back(
          {rest, rest.from_bytes >= policy::reach_of_a_timing * plan_.max_bytes
                     ? Obstacle::size
                     : Obstacle::memory});
    }
    if (trial.checks.empty()) return;
    if (decision.origin == Origin::counted) std::ranges::for_each(trial.checks, widen);
    trial.calls = calls_of(rule, trial.checks[0]);
    // Programs mostly use the whole job, one node or a power of two, which are blocks of one count.
    const double rank_share = (rule.min_ranks == rule.max_ranks ? 1 : 0.5) *
                              std::sqrt(1.0 * typical_ranks(rule) / layout_.ranks());
    trial.value = rank_share * std::log(decision.speedup) *
                  std::min(octaves_between(rule.from_bytes, rule.to_bytes), 12.0);
    result_.trials.push_back(trial);
  }

  void add_threshold(const Change& change) {
    Trial trial{change, no_deadline};
    std::set<Bytes> halo_sizes;
    auto defaults = tuning_.thresholds.defaults;
    // A value that rests on one path acts on the other too.
    for (const Path path : paths_of(layout_))
      defaults.try_emplace({path, Send::blocking}, default_blocking_threshold(tuning_.machine));
    for (const auto& [key, before] : defaults) {
      const auto [path, send] = key;
      const auto after = tuning_.thresholds.values.in_force(path, send);
      if (!after || *after == before || layout_.ranks() < 2 || !contains(paths_of(layout_), path))
        continue;
      const Bytes low = std::min(before, *after);
      const Bytes high = std::min(std::max(before, *after), std::max(4 * MiB, 2 * low));
      const auto sizes = sizes_within(Collective::bcast, low, high, 4);
      trial.checks.push_back({fmt::format("{} send, {}-node, {} to {}", name_of(send),
                                          name_of(path), format_bytes(low), format_bytes(high)),
                              name_of(pairs_on(path, send)), layout_.ranks(), layout_.densest(),
                              sizes, change});
      if (send == Send::nonblocking) halo_sizes.insert(sizes.begin(), sizes.end());
      // Allgather has no rules, so only the protocol can break it.
      trial.calls.push_back({Collective::allgather, 2, path == Path::intra ? 2 : 1, low});
    }
    if (trial.checks.empty()) return result_.untimed.push_back({change, Obstacle::ranks});
    if (!halo_sizes.empty()) {
      trial.checks.push_back({"halo exchange",
                              name_of(Traffic::halo),
                              layout_.ranks(),
                              layout_.densest(),
                              {halo_sizes.begin(), halo_sizes.end()},
                              change});
    }
    result_.trials.push_back(trial);
  }

  // Half as large again as the sizes at which it was raced.
  void add_setting(const Change& change) {
    const LaunchSetting& setting = change.setting.value();
    Trial trial{change, no_deadline};
    const Shape job{layout_.ranks(), layout_.nodes};
    if (job.ranks > setting.most_ranks.value_or(max_ranks))
      return result_.untimed.push_back({trial.change, Obstacle::ranks});
    for (TrafficPoint point : points_for(setting, job)) {
      point.bytes += point.bytes / 2;
      if (!aims_at(setting.effect, point) || !fits_memory(point, plan_, tuning_.machine)) continue;
      if (trial.checks.empty() || trial.checks.back().operation != name_of(point.traffic)) {
        trial.checks.push_back({fmt::format("{}, {}", describe(point.traffic), setting.label),
                                name_of(point.traffic),
                                point.ranks(),
                                layout_.densest(),
                                {},
                                trial.change});
      }
      trial.checks.back().sizes.push_back(point.bytes);
    }
    if (trial.checks.empty()) return result_.untimed.push_back({trial.change, Obstacle::ranks});
    trial.calls = legal_calls_for(setting, layout_);
    result_.trials.push_back(trial);
  }

  // Without hcoll, whatever has no rule runs on tuned's own choice, which is a change too.
  void add_hcoll(const Change& change) {
    const auto is_taken = [&](Collective collective) {
      return change.kind == ChangeKind::hcoll || collective == change.collective;
    };
    Trial trial{change, no_deadline};
    for (const auto& guard : std::exchange(result_.guards, {}))
      (is_taken(from_name<Collective>(guard.operation).value()) ? trial.checks : result_.guards)
          .push_back(guard);
    for (const auto& [collective, blocks] : tuning_.collectives) {
      if (!is_taken(collective)) continue;
      for (const auto& block : blocks) {
        for (size_t i = 0; i < block.sizes.size() && block.min_ranks <= layout_.ranks(); ++i) {
          const Reason reason = block.sizes[i].reason;
          if (reason != Reason::failed_verification && reason != Reason::not_verified) continue;
          Change range{ChangeKind::rule, collective,      {},
                       block.min_ranks,  block.max_ranks, block.sizes[i].from_bytes,
                       block.end_of(i)};
          range.to_bytes = reach_of(range);
          if (range.from_bytes < range.to_bytes) append(trial.checks, checks_of(range, change));
        }
      }
    }
    for (auto& check : trial.checks) {
      check.change = change;
      trial.calls.push_back({from_name<Collective>(check.operation).value(), check.ranks,
                             check.ranks_per_node, check.sizes[0]});
    }
    if (change.kind == ChangeKind::hcoll) add_calls_beside_rules(trial);
    // Otherwise rules cover every size, and their own trials time it.
    if (!trial.checks.empty()) result_.trials.push_back(trial);
  }

  // hcoll serves these too.
  void add_calls_beside_rules(Trial& trial) const {
    for (const char* operation : {"iallreduce", "alltoallv", "gatherv"}) {
      std::vector<Bytes> sizes{8, 512, 16 * KiB};
      std::erase_if(sizes, [&](Bytes bytes) {
        return bytes > plan_.max_bytes ||
               !fits(Collective::alltoall, layout_.ranks(), layout_.densest(), bytes);
      });
      if (!sizes.empty())
        trial.checks.push_back({fmt::format("{}, without hcoll", operation), operation,
                                layout_.ranks(), layout_.densest(), sizes, trial.change});
    }
  }

  void add_guard(Collective collective) {
    Check check{name_of(collective) + ", where the default stays", name_of(collective),
                layout_.ranks(), layout_.densest(),
                sizes_within(collective, 0, std::min(plan_.max_bytes, MiB), 6)};
    std::erase_if(check.sizes, [&](Bytes bytes) {
      return !tuning_.decision_for(collective, check.ranks, bytes).choice.is_default() ||
             !fits(collective, check.ranks, check.ranks_per_node, bytes);
    });
    if (!check.sizes.empty() && check.ranks > 1) result_.guards.push_back(std::move(check));
  }

  const Tuning& tuning_;
  const Layout& layout_;
  const Plan& plan_;
  VerificationPlan result_;
};

}  // namespace

std::vector<LegalCalls> legal_calls_for(const LaunchSetting& setting, const Layout& layout) {
  const int per_node = layout.densest();
  // Fewer elements than ranks, a small message, and several segments.
  constexpr std::array<Bytes, 3> sizes{12, 4000, 600'000};
  // han's Bcast hangs on mixed datatypes beyond one segment, and each such call costs a time-out.
  constexpr Bytes largest_bcast = 60'000;
  std::vector<LegalCalls> calls;
  if (!is_for_collectives(setting.stage) && !setting.sets_any("UCC_")) {
    // Any call shows what a protocol does to a datatype, and this one has no algorithm to blame.
    for (const Path path : paths_of(layout)) {
      for (const Bytes bytes : sizes)
        calls.push_back({Collective::allgather, 2, path == Path::intra ? 2 : 1, bytes});
    }
    return calls;
  }
  const int nodes = setting.effect.scope == Scope::one_node ? 1 : std::min(layout.nodes, 3);
  for (const auto* kinds : {&setting.effect.traffic, &setting.effect.indirectly}) {
    for (const Traffic traffic : *kinds) {
      const Collective collective = collective_of(traffic).value();
      for (const Bytes bytes : sizes) {
        const int ranks = nodes * per_node - (bytes == sizes[0] && nodes * per_node > 2 ? 1 : 0);
        if (bytes == sizes[0] ||
            (collective != Collective::barrier &&
             buffer_bytes(collective, ranks, bytes) <= 4 * largest_optional_buffer))
          calls.push_back({collective, ranks, per_node,
                           traffic == Traffic::bcast ? std::min(bytes, largest_bcast) : bytes, true,
                           is_nonblocking_collective(traffic)});
      }
    }
  }
  return calls;
}

double guessed_seconds(const Check& check, const Machine& machine, const Pace& pace) {
  const Collective collective = collective_in(check.operation).value_or(Collective::bcast);
  const auto& fabric = machine.fabric;
  const double bytes_per_us =
      125 * fabric.rate_gbps.value_or(100) * static_cast<double>(fabric.ports.value_or(1));
  double seconds = 0;
  for (const Bytes bytes : check.sizes) {
    const auto buffer = static_cast<double>(buffer_bytes(collective, check.ranks, bytes));
    const double time_us = check.ranks > check.ranks_per_node
                               ? buffer * check.ranks_per_node / bytes_per_us
                               : buffer / copied_bytes_per_us;
    seconds += live_seconds_for(pace, time_us);
  }
  return seconds;
}

std::map<Obstacle, std::vector<Change>> by_obstacle(const std::vector<Untimed>& untimed) {
  std::map<Obstacle, std::vector<Change>> groups;
  for (const auto& [change, obstacle] : untimed) groups[obstacle].push_back(change);
  return groups;
}

VerificationPlan plan_verification(const Tuning& tuning, const Layout& layout, const Plan& plan) {
  return Planner(tuning, layout, plan).build();
}

}  // namespace hatmpi
