#pragma once

#include <functional>

#include "decide/race_result.hpp"

// Which launch-time settings win, heat by heat. Measuring and deciding climb the same ladder, so a
// dataset's rows alone say what was in force when.
namespace hatmpi {

// Entrants that are raced against the same baseline.
struct Heat {
  // The winners of earlier heats, which are in force in all its jobs.
  LaunchSettings before;
  std::string baseline;
  std::vector<Entrant> entrants;
};

// The best winner, and every other that is independent of those before it.
std::vector<Entrant> winners_of(const Heat& heat, const std::vector<TrafficTiming>& rows);

class SettingLadder {
 public:
  // The dataset may grow between the stages, and in `hold`.
  SettingLadder(const Dataset& dataset, const Layout& layout, std::vector<Shape> jobs)
      : dataset_(dataset), layout_(layout), jobs_(std::move(jobs)) {}

  // `hold` is called before each heat is judged. What looked good beside a winner goes on to
  // another heat, and so does what a winner has made possible.
  void climb(Stage stage, const std::function<void(const Heat&)>& hold = {});
  // In the order in which they won.
  const LaunchSettings& winners() const { return winners_; }
  // The names of the settings that were timed, and of which no value won.
  Strings losers() const;

 private:
  Heat next_heat(Stage stage) const;

  const Dataset& dataset_;
  const Layout& layout_;
  std::vector<Shape> jobs_;
  LaunchSettings winners_;
  // By label, and by name.
  std::set<std::string> finished_;
  std::set<std::string> timed_;
};

inline constexpr std::array stages_before_threshold{Stage::transport, Stage::protocol,
                                                    Stage::other_pml};
inline constexpr std::array stages_after_threshold{Stage::collectives, Stage::ucc};

// The ladder up to the threshold, as the dataset's rows decide it for the layout.
SettingLadder ladder_to_threshold(const Dataset& dataset, const Layout& layout);

}  // namespace hatmpi
