#pragma once

#include "decide/evidence.hpp"
#include "decide/thresholds.hpp"
#include "workload/program_calls.hpp"

namespace hatmpi {

// Holds from its size, as OSU prints it, up to the next decision's.
struct Decision {
  Bytes from_bytes = 0;
  Choice choice;
  Origin origin = Origin::site_default;
  // Expected, as the geometric mean over the range.
  double speedup = 1;
  // Why the default stays.
  Reason reason = Reason::none;
  // A predicted speed-up, over the whole range, lies between these nine times in ten.
  std::optional<std::pair<double, double>> interval = {};
};

struct RankBlock {
  int min_ranks = 0;
  int max_ranks = 0;
  // Ascending, the first from zero.
  std::vector<Decision> sizes;

  // The first size beyond a decision.
  Bytes end_of(size_t index) const {
    return index + 1 < sizes.size() ? sizes[index + 1].from_bytes : max_message_bytes;
  }
};

std::string ranks_text(int min_ranks, int max_ranks);
std::string explanation_of(Reason reason);

// What verification found, for one rule or for everything of a kind.
struct Verified {
  std::string subject;
  double speedup = 1;
  double low = 1;
  double high = 1;
};

// The worst first. `verified` promises a shown gain, with every change in force, correct and timed.
enum class Status { failed, unverified, inconclusive, verified };
constexpr auto spellings(Status) {
  return std::array{"failed", "unverified", "inconclusive", "verified"};
}

inline constexpr const char* overall_subject = "all changes";
inline std::string run_time_subject(const std::string& program) {
  return "the run time of " + program;
}

struct ThresholdDecision {
  Thresholds values;
  // False when the values are only shown, as a comment.
  bool live = false;
  Origin origin = Origin::site_default;
  // Over the sizes whose protocol changes.
  double speedup = 1;
  // Why they are not live.
  std::string reason;
  // UCX's own, per path, for blocking and non-blocking sends.
  std::map<std::pair<Path, Send>, Bytes> defaults;
  // For a prediction, the lowest and the highest best threshold among the machines behind it.
  std::optional<std::pair<Bytes, Bytes>> range = {};

  Thresholds in_force() const { return live ? values : Thresholds{}; }
};

// Everything that one level of a bundle says.
struct Tuning {
  std::string name;
  // With the versions that the bundle is for.
  Machine machine;
  Layout layout;
  EvidenceRules rules;
  ThresholdDecision thresholds;
  std::map<Collective, std::vector<RankBlock>> collectives;
  // Turning hcoll off, or taking single collectives from it. Measurements must show that nothing is
  // lost.
  std::set<Change> hcoll;
  Strings notes;
  std::vector<Verified> verified;
  Status status = Status::unverified;
  // What keeps it from being verified, each with what would settle that.
  Strings unsettled;
  // The names of the launch-time settings that were tried and stay as they are.
  Strings settings_left;
  // These have one choice at every size and rank count, and get it as a forced algorithm and not as
  // a rule.
  std::set<Collective> forced;
  // Of the programs that it is for, in whose time its gain is stated.
  std::vector<ProgramCall> calls;

  const LaunchSettings& settings() const { return settings_; }
  // Leaves out those that would do nothing.
  void set_settings(const LaunchSettings& settings);
  // The machine as jobs under the launch-time settings find it.
  const Machine& running() const { return under_settings_ ? *under_settings_ : machine; }
  Level level() const { return rules.level; }
  // The figure for all changes together, if they were timed.
  const Verified* overall() const {
    return !verified.empty() && verified[0].subject == overall_subject ? verified.data() : nullptr;
  }
  // Whether its choice for the collective cannot be cut at a size.
  bool has_one_choice(Collective collective) const {
    return takes_one_rule(collective) || forced.contains(collective);
  }
  bool displaces_hcoll() const { return !hcoll.empty(); }
  bool takes_from_hcoll(Collective collective) const {
    return hcoll.contains({ChangeKind::hcoll}) ||
           hcoll.contains({ChangeKind::hcoll_switch, collective});
  }
  // The default outside the covered rank counts.
  Decision decision_for(Collective collective, int ranks, Bytes bytes) const;
  bool changes(Collective collective) const;
  bool changes_any_rule() const;
  bool changes_anything() const {
    return thresholds.live || !settings_.empty() || changes_any_rule();
  }
  // The component that outranks tuned and keeps the decision from taking effect, if any.
  std::optional<std::string> blocked_by(Collective collective, const Decision& decision) const;

  // Only set_settings() writes these two.
  LaunchSettings settings_ = {};
  std::optional<Machine> under_settings_ = {};
};

// Calls visit(collective, block, index of the decision in the block).
template <typename Visit>
void for_each_decision(const Tuning& tuning, const Visit& visit) {
  for (const auto& [collective, blocks] : tuning.collectives) {
    for (const auto& block : blocks) {
      for (size_t i = 0; i < block.sizes.size(); ++i) visit(collective, block, i);
    }
  }
}

}  // namespace hatmpi
