#include "decide/program_candidates.hpp"

#include <bit>
#include <cmath>

#include "decide/candidates.hpp"
#include "decide/changes.hpp"
#include "decide/levels.hpp"
#include "machine/site_defaults.hpp"
#include "settings/table.hpp"

namespace hatmpi {
namespace {

constexpr size_t most_thresholds_above = 3;
constexpr size_t most_algorithms = 2;

class Candidates {
 public:
  Candidates(const Dataset& dataset, const TuningOptions& options, Tuning decided)
      : dataset_(dataset), options_(options), decided_(std::move(decided)) {
    plain_ = {{}, dataset.machine, options.layout, options.rules};
    plain_.calls = options.calls;
    plain_.thresholds.defaults = decided_.thresholds.defaults;
  }

  void add_settings(Bytes largest_message) {
    for (const Stage stage :
         {Stage::transport, Stage::other_pml, Stage::protocol, Stage::collectives}) {
      for (const auto& setting : candidates_for(dataset_.machine, options_.layout, stage)) {
        if (!is_wanted(setting, dataset_.machine, options_) ||
            setting.effect.from_bytes > largest_message)
          continue;
        Tuning tuning = plain_;
        tuning.set_settings({setting});
        add(describe(setting), replaces_transport(stage) ? Family::transport : Family::setting,
            tuning);
      }
    }
  }

  void add_thresholds(std::vector<MessageUsage> messages) {
    const Machine& machine = dataset_.machine;
    if (!options_.thresholds.enabled || !machine.stack.pml ||
        !reason_against_thresholds(machine, options_).empty())
      return;
    ThresholdLimits limits = limits_of(machine, options_, protocol_curves(dataset_.protocols));
    limits.cap = options_.thresholds.cap.value_or(policy::programs_max_threshold);
    if (decided_.thresholds.values.any()) add_threshold(decided_.thresholds.values, limits);
    std::stable_sort(messages.begin(), messages.end(), [](const auto& a, const auto& b) {
      return a.usage.seconds - a.usage.waiting_seconds > b.usage.seconds - b.usage.waiting_seconds;
    });
    std::set<Bytes> above;
    std::optional<Bytes> below;
    for (const auto& [path, send, usage] : messages) {
      const auto usual = plain_.thresholds.defaults.find({path, send});
      if (usual == plain_.thresholds.defaults.end() || usage.min_bytes > limits.cap) continue;
      // The blocks of one call can differ, and sizes on both sides of a threshold are slow.
      const auto beyond =
          static_cast<Bytes>(std::bit_ceil(static_cast<std::uint64_t>(usage.mean_bytes() * 3 / 2)));
      if (usage.max_bytes >= usual->second && above.size() < most_thresholds_above)
        above.insert(std::max({usage.max_bytes + 1, beyond, limits.floor}));
      if (!below && usage.min_bytes < usual->second && usage.min_bytes >= limits.floor)
        below = usage.min_bytes;
    }
    if (below) above.insert(*below);
    for (const Bytes bytes : above)
      add_threshold(limits.only_blocking ? Thresholds{.blocking = bytes} : Thresholds{bytes, bytes},
                    limits);
  }

  void add_rules(Collective collective) {
    if (decided_.changes(collective)) {
      Tuning tuning = decided_;
      for (const auto& change : changes_in(decided_)) {
        if (change.kind != ChangeKind::hcoll &&
            (change.kind == ChangeKind::threshold || change.collective != collective))
          withdraw(tuning, change, Reason::none);
      }
      tuning.thresholds = plain_.thresholds;
      tuning.collectives = {{collective, decided_.collectives.at(collective)}};
      add_with_aids(fmt::format("the best {} at each size", name_of(collective)), collective,
                    tuning);
    }
    if (!takes_rules(collective) ||
        can_only_be_forced(dataset_.machine, collective, options_.rules))
      return;
    // One that only ties on synchronised ranks can win in the program.
    std::map<Choice, double> saved;
    std::map<Choice, std::vector<Cell>> cells;
    const TimeTable table = tabulate(dataset_.measurements);
    for (const auto& [cell, times] : cells_of(table, collective)) {
      const auto usual = times.find({});
      const auto weight = options_.focus.lower_bound(cell);
      for (const auto& [choice, timing] : times) {
        if (usual == times.end() || choice.is_default() ||
            choice == default_choice(dataset_.machine, cell) ||
            !is_eligible(dataset_.machine, cell, choice, options_.rules.assumed()))
          continue;
        const double saving = 1 - timing.time_us / usual->second.time_us;
        if (saving < -policy::worst_single_protocol_loss && !takes_one_rule(collective)) continue;
        saved[choice] += (saving + policy::worst_single_protocol_loss) *
                         (weight == options_.focus.end() ? 1e-6 : weight->second);
        cells[choice].push_back(cell);
      }
    }
    for (size_t i = 0; i < most_algorithms && !saved.empty(); ++i) {
      const auto best =
          std::max_element(saved.begin(), saved.end(),
                           [](const auto& a, const auto& b) { return a.second < b.second; });
      const Choice choice = saved.extract(best).key();
      Tuning tuning = plain_;
      tuning.collectives[collective] = blocks_for(choice, cells.at(choice));
      add_with_aids(name_of(collective) + " " + describe(collective, choice), collective, tuning);
    }
  }

  std::vector<Candidate> all() const { return candidates_; }

 private:
  // Each cell stands for its octave.
  static std::vector<RankBlock> blocks_for(const Choice& choice, const std::vector<Cell>& cells) {
    std::map<int, std::map<Bytes, Choice>> choices;
    for (const auto& [collective, shape, bytes] : cells) {
      auto& sizes = choices[shape.ranks];
      const bool is_whole = takes_one_rule(collective) || collective == Collective::barrier;
      const auto octave = static_cast<Bytes>(std::bit_floor(static_cast<std::uint64_t>(bytes)));
      sizes.try_emplace(0);
      if (!is_whole) sizes.try_emplace(2 * octave);
      sizes[is_whole ? 0 : bytes] = choice;
    }
    std::vector<RankBlock> blocks;
    for (auto& [ranks, sizes] : choices) {
      merge_repeats(sizes);
      RankBlock& block = blocks.emplace_back(RankBlock{ranks, ranks});
      for (const auto& [bytes, one] : sizes)
        block.sizes.push_back(
            {bytes, one, one.is_default() ? Origin::site_default : Origin::measured});
    }
    return blocks;
  }

  void add_threshold(const Thresholds& values, const ThresholdLimits& limits) {
    if (!limits.allow(values)) return;
    Tuning tuning = plain_;
    tuning.thresholds = {values, true, Origin::measured, 1, {}, plain_.thresholds.defaults};
    add(describe(values), Family::threshold, tuning);
  }

  // UCC is also tried with each of its own algorithms.
  void add_with_aids(const std::string& label, Collective collective, Tuning tuning) {
    double share = 0;
    for (const auto& call : options_.calls)
      share += collective_in(call.operation) == collective ? call.share : 0;
    const Family family =
        share > policy::least_promising_speedup - 1 ? Family::rules : Family::minor_rules;
    add(label, family, tuning);
    if (!options_.settings.enabled) return;
    for (const auto& aid : candidates_for(dataset_.machine, options_.layout, Stage::ucc)) {
      if (collective_of(aid.effect.traffic.at(0)) != collective) continue;
      tuning.set_settings({aid});
      drop_settings_without_rules(tuning);
      if (!tuning.settings().empty()) add(label + " with " + describe(aid), family, tuning);
    }
  }

  void add(const std::string& label, Family family, const Tuning& tuning) {
    const auto is_same = [&](const Candidate& other) {
      return other.label == label ||
             (tuning.changes_any_rule() &&
              changes_and_their_aids(other.tuning) == changes_and_their_aids(tuning));
    };
    if (has_effect(tuning) && unsafe_changes(tuning).empty() &&
        std::none_of(candidates_.begin(), candidates_.end(), is_same))
      candidates_.push_back({label, family, tuning});
  }

  const Dataset& dataset_;
  const TuningOptions& options_;
  Tuning decided_;
  Tuning plain_;
  std::vector<Candidate> candidates_;
};

}  // namespace

Assumptions assumptions_met(const Profile& profile, const EvidenceRules& rules) {
  Assumptions met = rules.granted;
  if (rules.level == Level::safe) return met;
  for (const auto& [assumption, answer] : profile.assumptions) {
    if (answer == Met::yes) met.insert(assumption);
  }
  return met;
}

std::vector<Candidate> candidates_for_program(const Model& model, const Dataset& dataset,
                                              const Profile& profile, TuningOptions options) {
  const EvidenceRules rules = options.rules;
  options.rules = {Trust::measured, assumptions_met(profile, rules)};
  TuningOptions without_settings = options;
  without_settings.settings.enabled = false;
  Candidates candidates(dataset, options, decide(model, dataset, without_settings));
  const std::vector<MessageUsage> messages = messages_of(profile);
  Bytes largest = 0;
  for (const auto& row : messages) largest = std::max(largest, row.usage.max_bytes);
  candidates.add_thresholds(messages);
  for (const auto collective : options.collectives) candidates.add_rules(collective);
  if (options.settings.enabled) candidates.add_settings(largest);
  std::vector<Candidate> all = candidates.all();
  for (auto& candidate : all) candidate.tuning.rules = rules;
  return all;
}

std::vector<Candidate> shortlist(std::vector<Candidate> candidates, size_t length) {
  std::erase_if(candidates, [](const Candidate& one) { return one.barred.has_value(); });
  std::stable_sort(candidates.begin(), candidates.end(),
                   [](const auto& a, const auto& b) { return a.speedup > b.speedup; });
  std::set<Family> families;
  std::vector<Candidate> first;
  std::vector<Candidate> rest;
  std::vector<Candidate> minor;
  for (auto& one : candidates)
    (one.family == Family::minor_rules    ? minor
     : families.insert(one.family).second ? first
                                          : rest)
        .push_back(std::move(one));
  append(first, rest);
  const size_t worth_racing = std::max(first.size(), policy::shortest_programs_shortlist);
  append(first, minor);
  first.resize(std::min({first.size(), worth_racing, length}));
  return first;
}

std::optional<Candidate> combination_of(const Candidate& a, const Candidate& b) {
  Tuning both = a.tuning;
  const Tuning& more = b.tuning;
  for (const auto& [collective, blocks] : more.collectives) {
    if (!both.collectives.emplace(collective, blocks).second) return std::nullopt;
  }
  both.forced.insert(more.forced.begin(), more.forced.end());
  both.hcoll.insert(more.hcoll.begin(), more.hcoll.end());
  if (more.thresholds.live && std::exchange(both.thresholds, more.thresholds).live)
    return std::nullopt;
  LaunchSettings settings = both.settings();
  for (const auto& setting : more.settings()) {
    if (std::any_of(settings.begin(), settings.end(),
                    [&](const auto& other) { return other.name() == setting.name(); }))
      return std::nullopt;
    settings.push_back(setting);
  }
  both.set_settings(settings);
  if (both.settings().size() < settings.size() ||
      (both.thresholds.live && both.running().stack.pml != "ucx") || !unsafe_changes(both).empty())
    return std::nullopt;
  return Candidate{a.label + " and " + b.label, a.family, both, a.speedup * b.speedup,
                   a.parts + b.parts};
}

}  // namespace hatmpi
