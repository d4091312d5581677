#pragma once

#include <functional>

#include "dataset/time_table.hpp"
#include "decide/tuning.hpp"
#include "support/document.hpp"

namespace hatmpi {

// How well a way of choosing does on measured cells.
class Score {
 public:
  // `chosen` is empty when the choice was not measured in the cell. That counts as a miss, and
  // stays out of the time ratios. `reference` is empty when the default's time is unknown.
  void add(std::optional<double> chosen, double best, std::optional<double> reference);
  // A predicted rule, and the log gain that it gave at each measured size of one shape.
  void add_claim(const Decision& decision, const std::vector<double>& gains);
  void add(const Score& other);
  int cells() const { return cells_; }
  double slowdown() const;
  Document document() const;

 private:
  int cells_ = 0;
  int exact_ = 0;
  int within_5_ = 0;
  int timed_ = 0;
  int compared_ = 0;
  int losses_ = 0;
  double log_slowdown_ = 0;
  double log_speedup_ = 0;
  int claims_ = 0;
  int losing_claims_ = 0;
  int claimed_cells_ = 0;
  int within_interval_ = 0;
  double log_claimed_ = 0;
  double log_realised_ = 0;
};

using Chooser = std::function<Decision(const Cell&)>;

struct ScoringRules {
  bool assume_commutative = false;
  // Score cells within one node, not those between nodes.
  bool one_node = false;
};

// Over the cells with at least two times. A cell's best is the fastest of the default and the
// choices that a bundle may hold.
Score score_choices(const Machine& machine, const TimeTable& table, Collective collective,
                    const ScoringRules& rules, const Chooser& choose);

}  // namespace hatmpi
