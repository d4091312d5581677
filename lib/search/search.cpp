#include "search/search.hpp"

#include <cmath>
#include <set>

#include "measure/live.hpp"
#include "support/progress.hpp"

namespace hatmpi {
namespace {

// The guided search asks for at most this share of the points.
constexpr double guided_share = 0.3;
// Where the levels can differ in their choice, this much of that is kept for the second one.
constexpr double share_for_second_level = 0.05;
// A pair worth less than this is left to the model.
constexpr double least_value = 0.002;
// A sweep goes on while its value is this share of the highest, which saves switching.
constexpr double nearly_highest = 0.8;
// The rest of a layout's time goes to confirming wins and locating crossovers.
constexpr double pairs_share_of_time = 0.75;

// One posterior serves a pair per this many sizes, so that a finer sweep needs no more of them.
constexpr std::ptrdiff_t sizes_per_pair = 16;

// The first of the proposals that lie far enough apart to tell little of each other.
std::vector<Proposal> far_apart(const std::vector<Proposal>& proposals, const Sweep& sweep) {
  const auto wanted = std::max<std::ptrdiff_t>(std::ssize(sweep.cells) / sizes_per_pair, 1);
  std::vector<Proposal> chosen;
  std::set<std::ptrdiff_t> places;
  for (const auto& proposal : proposals) {
    if (std::ssize(chosen) == wanted) break;
    const auto place =
        std::partition_point(sweep.cells.begin(), sweep.cells.end(),
                             [&](const Query& query) { return query.cell < proposal.batch.cell; }) -
        sweep.cells.begin();
    const auto nearest = places.upper_bound(place - sizes_per_pair / 4);
    if (nearest != places.end() && *nearest < place + sizes_per_pair / 4) continue;
    places.insert(place);
    chosen.push_back(proposal);
  }
  return chosen;
}

bool has_commuting_choice(const Sweep& sweep) {
  const auto& algorithms = facts_of(sweep.collective).algorithms;
  return std::any_of(algorithms.begin(), algorithms.end(), [](const Algorithm& algorithm) {
    return algorithm.hazard == Hazard::non_commutative;
  });
}

class LayoutSearch {
 public:
  LayoutSearch(Posterior& posterior, Measurer& measurer, std::vector<const Sweep*> sweeps,
               const SearchOptions& options, double deadline)
      : posterior_(posterior),
        measurer_(measurer),
        sweeps_(std::move(sweeps)),
        options_(options),
        deadline_(deadline) {}

  bool run() {
    choose_for(options_.assume_commutative);
    if (options_.exhaustive) {
      ask_of_each(&Acquisition::everything);
      return complete_;
    }
    // One rule for all sizes needs every algorithm at each, so there is nothing to search.
    std::vector<const Sweep*> whole = sweeps_;
    const auto is_whole = [](const Sweep* sweep) { return takes_one_rule(sweep->collective); };
    std::erase_if(whole, std::not_fn(is_whole));
    std::erase_if(sweeps_, is_whole);
    const std::vector<const Sweep*> by_size = sweeps_;
    if (!sweeps_.empty()) search_by_size(allowance(by_size, share_for_second_level));
    sweeps_ = whole;
    ask_of_each(&Acquisition::everything);

    // The other level gets the time that is left.
    sweeps_ = by_size;
    std::erase_if(sweeps_, [](const Sweep* sweep) { return !has_commuting_choice(*sweep); });
    choose_for(!options_.assume_commutative);
    pairs_deadline_ = options_.now() + pairs_share_of_time * (deadline_ - options_.now());
    if (!sweeps_.empty() && complete_) search_by_size(allowance(by_size, 0));
    return complete_;
  }

 private:
  void choose_for(bool assume_commutative) {
    Assumptions assumed = all_assumptions;
    if (!assume_commutative) assumed.erase(Assumption::commutative);
    acquisition_.emplace(posterior_, measurer_, assumed);
  }

  void search_by_size(int points) {
    compare_uncertain_pairs(points);
    if (const auto nodes = options_.larger_nodes) {
      ask_of_each([&](Acquisition& acquisition, const Sweep& sweep) {
        return acquisition.for_larger_jobs(sweep, *nodes);
      });
    }
    if (!options_.refines) return;
    // Each pass halves the gaps around crossovers, or times once more a win that the last one
    // found.
    for (int pass = 0; pass < 3; ++pass) {
      ask_of_each(&Acquisition::confirmations);
      if (pass < 2) ask_of_each(&Acquisition::crossovers);
    }
    ask_of_each(&Acquisition::without_hcoll);
  }

  // Defaults that the measurer adds by itself are not points that were asked for.
  int points_spent(const std::vector<const Sweep*>& sweeps) const {
    int points = 0;
    for (const auto* sweep : sweeps) {
      for (const auto& query : sweep->cells) {
        const auto times = posterior_.table().find(query.cell);
        if (times != posterior_.table().end())
          points += static_cast<int>(times->second.size()) - (measurer_.includes_default() ? 1 : 0);
      }
    }
    return points;
  }

  // The points that are left for comparing pairs.
  int allowance(const std::vector<const Sweep*>& sweeps, double share_kept_back) const {
    double points = 0;
    for (const auto* sweep : sweeps)
      points += (guided_share - (has_commuting_choice(*sweep) ? share_kept_back : 0)) *
                sweep->full_points;
    return std::max(static_cast<int>(points), 2) - points_spent(sweeps);
  }

  bool has_time_for(const Proposal& proposal, double deadline) {
    const bool fits = options_.now() + 1.5 * proposal.seconds < deadline;
    complete_ = complete_ && fits;
    return fits;
  }

  void ask(const Proposal& proposal) {
    const std::vector<Measurement> rows = measurer_.measure(proposal.batch);
    options_.save(rows);
    posterior_.learn(rows);
    for (const auto& choice : proposal.batch.choices) asked_.insert({proposal.batch.cell, choice});
    done_ += static_cast<int>(proposal.batch.choices.size());
    if (options_.now() >= next_report_) report_progress();
  }

  void report_progress() {
    next_report_ = options_.now() + std::max(1.0, (options_.now() - start_) / 10);
    log_step(fmt::format("{} of about {} points", done_, std::max(planned_, done_)));
  }

  void ask_of_each(const std::function<std::vector<Proposal>(Acquisition&, const Sweep&)>& find) {
    std::vector<Proposal> proposals;
    for (const auto* sweep : sweeps_) append(proposals, find(*acquisition_, *sweep));
    planned_ = done_;
    double seconds = 0;
    for (const auto& proposal : proposals) {
      planned_ += static_cast<int>(proposal.batch.choices.size());
      seconds += proposal.seconds;
    }
    // Otherwise a few slow points of the largest job use up the time of many quick ones.
    if (!options_.exhaustive && options_.now() + seconds > deadline_) {
      std::stable_sort(proposals.begin(), proposals.end(),
                       [](const auto& a, const auto& b) { return a.seconds < b.seconds; });
    }
    for (const auto& proposal : proposals) {
      if (has_time_for(proposal, deadline_)) ask(proposal);
    }
  }

  bool is_affordable(const Proposal& proposal) {
    return done_ + std::ssize(proposal.batch.choices) <= allowed_points_ &&
           has_time_for(proposal, pairs_deadline_);
  }

  // A point that gave no row, such as an unforeseen fall-back, would be asked for ever.
  bool was_asked(const Batch& batch) const {
    return std::any_of(batch.choices.begin(), batch.choices.end(), [&](const Choice& choice) {
      return asked_.contains({batch.cell, choice});
    });
  }

  // Most valuable first.
  std::vector<Proposal> affordable_pairs(const Sweep& sweep) {
    std::vector<Proposal> proposals = acquisition_->uncertain_pairs(sweep);
    std::erase_if(proposals, [&](const Proposal& proposal) {
      return was_asked(proposal.batch) || proposal.value < least_value || !is_affordable(proposal);
    });
    return proposals;
  }

  void ask_far_apart(const std::vector<Proposal>& proposals, const Sweep& sweep) {
    for (const auto& proposal : far_apart(proposals, sweep)) {
      if (is_affordable(proposal)) ask(proposal);
    }
  }

  // Each sweep shows at least once how the default compares. Returns the value of its best pair.
  double open_sweep(const Sweep& sweep) {
    std::vector<Proposal> proposals = affordable_pairs(sweep);
    if (proposals.empty()) return 0;
    Batch& batch = proposals[0].batch;
    const bool lacks_default = !measurer_.includes_default() &&
                               !posterior_.table().contains(batch.cell) &&
                               !contains(batch.choices, Choice{});
    if (lacks_default && measurer_.offers(batch.cell, {}) &&
        done_ + std::ssize(batch.choices) < allowed_points_)
      batch.choices.emplace_back();
    ask_far_apart(proposals, sweep);
    return proposals[0].value;
  }

  // A lazy greedy search: always in the sweep whose best pair was worth most when it was last
  // looked at. Only that sweep's value is refreshed, since other sweeps' results seldom raise one.
  void compare_uncertain_pairs(int points) {
    planned_ = allowed_points_ = done_ + points;

    std::vector<double> values;
    for (const auto* sweep : sweeps_)
      values.push_back(done_ < allowed_points_ ? open_sweep(*sweep) : 0);
    const auto highest = [&] { return std::max_element(values.begin(), values.end()); };
    while (done_ < allowed_points_ && *highest() >= least_value) {
      const auto index = static_cast<size_t>(highest() - values.begin());
      const std::vector<Proposal> proposals = affordable_pairs(*sweeps_[index]);
      values[index] = proposals.empty() ? 0 : proposals[0].value;
      if (values[index] >= nearly_highest * *highest()) ask_far_apart(proposals, *sweeps_[index]);
    }
  }

  Posterior& posterior_;
  Measurer& measurer_;
  std::optional<Acquisition> acquisition_;
  std::vector<const Sweep*> sweeps_;
  const SearchOptions& options_;
  double deadline_;
  double start_ = options_.now();
  double pairs_deadline_ = start_ + pairs_share_of_time * (deadline_ - start_);
  double next_report_ = start_ + 1;
  std::set<std::pair<Cell, Choice>> asked_;
  int allowed_points_ = 0;
  int planned_ = 0;
  int done_ = 0;
  bool complete_ = true;
};

}  // namespace

bool search(Posterior& posterior, Measurer& measurer, const std::vector<Sweep>& sweeps,
            const SearchOptions& options) {
  std::vector<std::vector<const Sweep*>> layouts;
  for (const auto& sweep : sweeps) {
    if (layouts.empty() || layouts.back()[0]->layout != sweep.layout) layouts.emplace_back();
    layouts.back().push_back(&sweep);
  }
  bool complete = true;
  for (size_t i = 0; i < layouts.size(); ++i) {
    const double share =
        (options.deadline - options.now()) / static_cast<double>(layouts.size() - i);
    complete =
        LayoutSearch(posterior, measurer, layouts[i], options, options.now() + share).run() &&
        complete;
  }
  return complete;
}

std::vector<SweepCost> expected_costs(Posterior& posterior, const Sweep& sweep, const Pace& pace,
                                      bool exhaustive) {
  std::vector<SweepCost> costs;
  for (const auto& prediction : posterior.predict(sweep.cells)) {
    std::vector<double> times = prediction.log_times.means;
    std::sort(times.begin() + 1, times.end());
    // The guided search times about the default and the two most promising choices per size.
    while (!exhaustive && !takes_one_rule(sweep.collective) && times.size() > 3) times.pop_back();
    SweepCost& cost = costs.emplace_back(SweepCost{static_cast<int>(times.size())});
    for (const double log_time : times) cost.seconds += live_seconds_for(pace, std::exp(log_time));
  }
  return costs;
}

}  // namespace hatmpi
