#pragma once

#include "decide/decide.hpp"
#include "evaluate/score.hpp"

namespace hatmpi {

struct EvaluationOptions {
  std::vector<Collective> collectives;
  bool one_node = false;
  // Whose rules are scored, with and without operations that commute.
  Level level = Level::fast;
  int seed = 0;
  // Scored against the datasets as it is. Without it, each site is held out of training in turn.
  const Model* model = nullptr;
  // Measurements that the decisions may use, such as a replayed search's.
  const Dataset* evidence = nullptr;
};

// Scores the rules that `emit` would write. Returns "results", one per site, collective and method,
// and "means" over sites with Allreduce and Alltoall pooled.
Document evaluate_collectives(const std::vector<Dataset>& datasets,
                              const EvaluationOptions& options);
// Scores predicted thresholds, holding out one site at a time. Null without threshold rows.
Document evaluate_thresholds(const std::vector<Dataset>& datasets,
                             const EvaluationOptions& options);
std::string evaluation_text(const Document& evaluation);

}  // namespace hatmpi
