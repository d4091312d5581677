#pragma once

#include <functional>

#include "decide/decide.hpp"
#include "decide/race_result.hpp"

// Which launch-time settings win, race by race. Measuring and deciding make the same selection, so
// a dataset's rows alone say what was in force when.
namespace hatmpi {

// Arms that are raced against the same baseline.
struct Race {
  Stage stage{};
  // It comes after the search, for settings that had no time in their own stage.
  bool is_late = false;
  // The winners of earlier races, which are in force in all its jobs.
  LaunchSettings before;
  std::string baseline;
  std::vector<RaceArm> arms;

  std::string label_of(const LaunchSetting& setting) const {
    return baseline + "/" + setting.label;
  }
};

// Whether the threshold and the rules still hold when it wins after they were measured.
bool can_come_late(const LaunchSetting& setting);

// The best winner, and every other that is independent of those before it.
std::vector<RaceArm> winners_of(const Race& race, const std::vector<TrafficTiming>& rows);

class ForwardSelection {
 public:
  // The dataset may grow between the stages, and in `hold`.
  ForwardSelection(const Dataset& dataset, const TuningOptions& options, std::vector<Shape> jobs)
      : dataset_(dataset),
        layout_(options.layout),
        is_for_profiles_(!options.calls.empty()),
        jobs_(std::move(jobs)) {}

  // `hold` is called before each race is judged. What looked good beside a winner goes on to
  // another race, and so does what a winner has made possible.
  void select(Stage stage, const std::function<void(Race&)>& hold = {});
  // After all stages, for the stored arms that they left with too few rounds.
  void select_late(const std::function<void(Race&)>& hold = {});
  bool has_waiting() const { return !waiting_.empty(); }
  // In the order in which they won.
  const LaunchSettings& winners() const { return winners_; }
  // The names of the settings that were timed, and of which no value won.
  Strings losers() const;
  // The labels of those that gained where they were timed, but lack rows or are not on offer.
  const Strings& unusable_winners() const { return unusable_winners_; }

 private:
  Race next_race(Stage stage) const;
  void note_unusable_winners(const Race& race, const std::vector<RaceResult>& results);

  const Dataset& dataset_;
  const Layout& layout_;
  bool is_for_profiles_;
  std::vector<Shape> jobs_;
  LaunchSettings winners_;
  // By label, and by name.
  std::set<std::string> finished_;
  std::set<std::string> timed_;
  Strings unusable_winners_;
  LaunchSettings waiting_;
  bool is_late_ = false;
};

inline constexpr std::array stages_before_threshold{Stage::transport, Stage::protocol,
                                                    Stage::other_pml};
inline constexpr std::array stages_after_threshold{Stage::collectives, Stage::ucc};

// The selection up to the threshold, as the dataset's rows decide it for the layout.
ForwardSelection selection_before_threshold(const Dataset& dataset, const TuningOptions& options);

}  // namespace hatmpi
