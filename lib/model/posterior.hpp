#pragma once

#include <memory>

#include "dataset/time_table.hpp"
#include "model/gaussian_process.hpp"
#include "model/measured_gains.hpp"
#include "model/model.hpp"
#include "model/track_record.hpp"

namespace hatmpi {

// A cell's choices, the default first, with what the model alone and the model corrected by the
// measurements expect of each.
struct CellPosterior {
  Cell cell;
  std::vector<Choice> choices;
  std::vector<const Forecast*> forecasts;
  LogTimes log_times;
};

// The model and the measurements of one machine, together.
class Posterior {
 public:
  Posterior(const Model& model, const Machine& machine, std::vector<Measurement> rows);

  void learn(const std::vector<Measurement>& rows);
  // Fits the cost model's constants to the measurements, if jobs of that many nodes lie beyond
  // them.
  void prepare_for(int nodes);
  bool is_beyond_measurements(const Shape& shape) const {
    return fitted_ && shape.nodes > measured_nodes_;
  }
  // For cells of one collective and one shape. Each query's choices start with the default.
  // The model's differences from the default count as far as the agreement says.
  std::vector<CellPosterior> predict(const std::vector<Query>& queries,
                                     const Agreement& agreement = {});
  const Agreement& agreement(const Reach& reach);
  // Empty unless larger jobs are to be predicted, and two node counts above one were measured.
  const Foresight& foresight(Collective collective);

  const Model& model() const { return fitted_ ? *fitted_ : model_; }
  const Machine& machine() const { return machine_; }
  const TimeTable& table() const { return table_; }
  // Null when it was not measured. See default_timing for what counts as the default.
  const Timing* timing(const Cell& cell, const Choice& choice) const;
  const MeasuredGains& gains(Collective collective);

 private:
  void forecast(const std::vector<Query>& queries);
  const Forecast& forecast_of(const Cell& cell, const Choice& choice) const;
  std::vector<PriorPoint> priors_of(const Query& query, const Agreement& agreement) const;
  Posterior on_fewer_nodes_than(int nodes) const;
  std::vector<Query> compared_with_default(Stretch<TimeTable::const_iterator> cells) const;
  double measured_gain(const Cell& cell, const Choice& choice) const;
  const NoiseModel& noise_of(const Cell& cell);
  std::vector<Query> measured_near(Collective collective, const Shape& shape) const;

  const Model& model_;
  const Machine& machine_;
  std::optional<Model> fitted_;
  int measured_nodes_ = 0;
  std::map<Cell, std::vector<Measurement>> rows_;
  TimeTable table_;
  std::map<std::pair<Cell, Choice>, Forecast> forecasts_;
  // Dropped when rows are added.
  std::map<Collective, MeasuredGains> gains_;
  std::map<Reach, Agreement> agreements_;
  std::map<Collective, Foresight> foresights_;
  std::unique_ptr<Posterior> smaller_jobs_;
  // Refreshed less often, since the search asks for a prediction after every few rows.
  struct NoiseEstimate {
    size_t rows = 0;
    std::array<NoiseModel, 2> by_reach;
  };
  std::map<Collective, NoiseEstimate> noise_;
  std::map<Collective, size_t> row_counts_;
};

}  // namespace hatmpi
