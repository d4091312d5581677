#include "search/program_race.hpp"

#include <cmath>
#include <numeric>

#include "numerics/statistics.hpp"
#include "support/log.hpp"
#include "support/progress.hpp"

namespace hatmpi {
namespace {

constexpr int opening_rounds = 2;
constexpr size_t finalists = 3;
constexpr int rounds_between_cuts = 3;

// By round.
using LogCosts = std::map<int, double>;

// A program can have a slow mode that a change cures, so slow runs count. Of many, the slowest does
// not.
double typical(const LogCosts& costs, int from_round) {
  std::vector<double> sorted;
  for (auto entry = costs.lower_bound(from_round); entry != costs.end(); ++entry)
    sorted.push_back(entry->second);
  if (sorted.empty()) return no_deadline;
  std::sort(sorted.begin(), sorted.end());
  sorted.resize(sorted.size() - sorted.size() / 5);
  return mean(sorted);
}

class RacedProgram : public Workload {
 public:
  RacedProgram(std::vector<Candidate> shortlist, const RunProgram& run_program, int runs)
      : race_{std::move(shortlist)}, run_program_(run_program), runs_left_(runs) {
    race_.leaders.resize(race_.candidates.size());
    std::iota(race_.leaders.begin(), race_.leaders.end(), size_t{0});
  }

  std::vector<Arm> open_arms(int round) override {
    round_ = round;
    auto& field = race_.leaders;
    if (round > 0) rank();
    if (round == opening_rounds) choose_finalists();
    if (round > opening_rounds && (round - opening_rounds) % rounds_between_cuts == 0)
      open_ = open_ > 2 ? 2 : std::min<size_t>(open_, 1);
    const bool is_opening = round < opening_rounds;
    std::vector<Arm> arms;
    if (is_opening) arms.push_back({default_label, true});
    for (size_t i = 0; i < field.size() && (is_opening || i < open_); ++i)
      arms.push_back({std::to_string(field[i])});
    if (arms.size() < 2 || std::ssize(arms) > runs_left_) return {};
    log_step(fmt::format("round {}: running the program {} times", round + 1, arms.size()));
    return arms;
  }

  void run(const Arm& arm) override {
    --runs_left_;
    if (arm.is_baseline) {
      by_default_[round_] = std::log(run_program_(nullptr));
      return;
    }
    const size_t index = std::stoul(arm.label);
    Candidate& candidate = race_.candidates.at(index);
    ++candidate.runs;
    try {
      const double cost = run_program_(&candidate.tuning);
      costs_[index][round_] = std::log(cost);
    } catch (const JobFailure& failure) {
      candidate.barred = failure.what();
      log_warning(fmt::format("{} is barred: {}", candidate.label, failure.what()));
    }
  }

  ProgramRace result(bool had_time) {
    rank();
    if (!has_finalists_) drop_losers();
    race_.had_time = had_time;
    return race_;
  }

 private:
  double score_of(size_t index) {
    return typical(costs_[index], has_finalists_ ? opening_rounds : 0) +
           policy::price_of_a_part * race_.candidates[index].parts;
  }

  void rank() {
    auto& field = race_.leaders;
    for (size_t i = field.size(); i-- > 0;) {
      if (!is_barred(field[i])) continue;
      field.erase(field.begin() + static_cast<std::ptrdiff_t>(i));
      if (i < open_) --open_;
    }
    const auto end =
        has_finalists_ ? field.begin() + static_cast<std::ptrdiff_t>(open_) : field.end();
    std::stable_sort(field.begin(), end,
                     [&](size_t a, size_t b) { return score_of(a) < score_of(b); });
    for (const size_t index : field) {
      if (!costs_[index].empty() && !by_default_.empty())
        race_.candidates[index].speedup =
            std::exp(typical(by_default_, 0) - typical(costs_[index], 0));
    }
  }

  // A combination goes with any of its parts.
  bool is_barred(size_t index) {
    const auto& parts = parts_[index];
    return race_.candidates[index].barred ||
           std::any_of(parts.begin(), parts.end(),
                       [&](size_t part) { return race_.candidates[part].barred.has_value(); });
  }

  // Two runs are rough, so only a clear loss is believed.
  void drop_losers() {
    std::erase_if(race_.leaders, [&](size_t index) {
      return costs_[index].empty() || race_.candidates[index].speedup < policy::tolerated_speedup;
    });
  }

  void choose_finalists() {
    drop_losers();
    auto& field = race_.leaders;
    const std::vector<size_t> ranked = field;
    field.resize(std::min(field.size(), finalists));
    has_finalists_ = true;
    std::vector<size_t> parts;
    for (const size_t index : ranked) {
      if (parts.size() == finalists ||
          race_.candidates[index].speedup < policy::least_promising_speedup)
        break;
      if (!parts.empty()) {
        const auto both = combination_of(
            race_.candidates[parts.size() == 1 ? parts[0] : field.back()], race_.candidates[index]);
        if (!both) continue;
        field.push_back(race_.candidates.size());
        race_.candidates.push_back(*both);
      }
      parts.push_back(index);
      if (parts.size() > 1) parts_[field.back()] = parts;
    }
    open_ = field.size();
  }

  ProgramRace race_;
  const RunProgram& run_program_;
  int runs_left_;
  int round_ = 0;
  bool has_finalists_ = false;
  // Of the leaders, the first that are still run.
  size_t open_ = 0;
  LogCosts by_default_;
  std::map<size_t, LogCosts> costs_;
  std::map<size_t, std::vector<size_t>> parts_;
};

}  // namespace

size_t shortlist_length_for(int runs) {
  // The opening gets about half of them.
  return std::clamp<size_t>(std::max(runs, 0) / (2 * opening_rounds), 1,
                            policy::longest_programs_shortlist);
}

ProgramRace race_on_program(const Site& site, std::vector<Candidate> shortlist,
                            const RunProgram& run_program, int runs, double seconds_to_keep) {
  RacedProgram program(std::move(shortlist), run_program, runs);
  Site limited = site;
  limited.deadline -= seconds_to_keep;
  return program.result(run_experiment(program, limited));
}

}  // namespace hatmpi
