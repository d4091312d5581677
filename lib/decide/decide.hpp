#pragma once

#include "decide/tuning.hpp"

namespace hatmpi {

// Where one application spends its time: seconds per cell, each standing for the sizes up to twice
// its own.
using Focus = std::map<Cell, double>;

struct ThresholdOptions {
  Bytes floor = policy::default_min_threshold;
  std::optional<Bytes> cap;
  bool enabled = true;
  bool on_gpu_nodes = false;
  std::map<std::pair<Path, Send>, std::map<Bytes, double>> weights;
};

struct SettingOptions {
  bool enabled = true;
  // Also measure those that override the site's own choices.
  bool stack = false;
  // The nonblocking collectives that were asked for.
  std::vector<Traffic> nonblocking;
};

struct TuningOptions {
  Layout layout;
  EvidenceRules rules;
  ThresholdOptions thresholds;
  // Empty means those that were measured, or without measurements those that the model knows.
  std::vector<Collective> collectives;
  Focus focus;
  // Then an empty focus, or list of collectives, means that the application uses none.
  bool for_application = false;
  Strings notes;
  SettingOptions settings = {};
  std::vector<ProgramCall> calls = {};
  // One program may trade a loss for a larger gain, and several may not.
  bool may_trade = true;
  // The one of the layout's ranks per node that the rules are for. The threshold and the settings
  // still suit all, since every collective was measured under them.
  std::optional<int> rules_for = {};

  TuningOptions at(Level level) const {
    TuningOptions options = *this;
    options.rules.level = level;
    return options;
  }
  // Whether the calls to tune were named, by flags or by a profile.
  bool names_calls() const {
    return for_application || !collectives.empty() || !settings.nonblocking.empty();
  }
};

// Whether the options ask for a setting: a collective's only if no calls are named, or one of its
// own.
bool is_wanted(const LaunchSetting& setting, const Machine& machine, const TuningOptions& options);

// Why no threshold at all may be set. Empty when one may.
std::string reason_against_thresholds(const Machine& machine, const TuningOptions& options);
// The limits that the machine, the options and their level set together.
ThresholdLimits limits_of(const Machine& machine, const TuningOptions& options,
                          const ProtocolCurves& curves);
// Where the dataset knows in which jobs it compared the protocols, only a race's winner is set.
ThresholdDecision decide_thresholds(const Model& model, const Dataset& dataset,
                                    const TuningOptions& options);
// Whether the level may give the collective no rule, but only one forced algorithm.
bool can_only_be_forced(const Machine& machine, Collective collective, const EvidenceRules& rules);
std::vector<RankBlock> decide_collective(Posterior& posterior, Collective collective,
                                         const TuningOptions& options, Strings& notes);
// For the options' level. The dataset may have no rows at all.
Tuning decide(const Model& model, const Dataset& dataset, TuningOptions options);

}  // namespace hatmpi
