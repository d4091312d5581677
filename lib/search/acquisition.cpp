#include "search/acquisition.hpp"

#include <cmath>
#include <set>

#include "decide/candidates.hpp"
#include "decide/smoothing.hpp"
#include "machine/site_defaults.hpp"
#include "numerics/statistics.hpp"
#include "policy/policy.hpp"

namespace hatmpi {
namespace {

// Crossovers are located to within this factor.
constexpr double crossover_precision = 1.3;
// A point that takes less than this costs as good as nothing.
constexpr double free_seconds = 0.01;
// Larger jobs are looked at in steps of this many times the nodes. An algorithm is in the running
// there if it is predicted to be within this log time of the fastest.
constexpr int step_in_nodes = 4;
constexpr double contender_lag = 0.4;

// The chance that the challenger is better by enough to matter, counting more where it could be by
// much.
double improvement_chance(const LogTimes& log_times, size_t incumbent, size_t challenger) {
  const double deviation = std::max(log_times.deviation_between(incumbent, challenger), 1e-6);
  const double z =
      (log_times.means[incumbent] - log_times.means[challenger] - policy::least_gain) / deviation;
  return normal_cdf(z) * std::sqrt(deviation);
}

}  // namespace

bool Acquisition::is_open(const Cell& cell, const Choice& choice) const {
  const auto times = posterior_.table().find(cell);
  const Choice real = after_fallbacks(cell.collective, choice, cell.shape.ranks, cell.bytes);
  return measurer_.offers(cell, choice) &&
         (times == posterior_.table().end() || !times->second.contains(real));
}

// An unknown release's default is one of the algorithms, and the best of those gets named anyway.
bool Acquisition::default_competes(const Cell& cell) const {
  return measurer_.offers(cell, {}) && posterior_.machine().stack.openmpi;
}

std::vector<Query> Acquisition::eligible_cells(const Sweep& sweep) const {
  const Machine& machine = posterior_.machine();
  std::vector<Query> cells = sweep.cells;
  for (auto& query : cells) {
    const Cell& cell = query.cell;
    const Choice usual = default_choice(machine, cell);
    // Whichever of the default and its known twin can be measured stands for both.
    const bool has_default = default_competes(cell);
    std::erase_if(query.choices, [&](const Choice& choice) {
      if (choice == usual) return has_default;
      return !choice.is_default() &&
             (!is_eligible(machine, cell, choice, assumed_) || !measurer_.offers(cell, choice));
    });
  }
  return cells;
}

Proposal Acquisition::proposal_of(const Sweep& sweep, const CellPosterior& prediction,
                                  const std::vector<size_t>& indices) const {
  Proposal proposal{{prediction.cell, sweep.layout, {}}};
  if (!contains(indices, size_t{0}))
    proposal.seconds = measurer_.seconds_for(std::exp(prediction.log_times.means[0]));
  for (const size_t index : indices) {
    proposal.batch.choices.push_back(prediction.choices[index]);
    proposal.seconds += measurer_.seconds_for(std::exp(prediction.log_times.means[index]));
  }
  return proposal;
}

Proposal Acquisition::proposal_of(const Sweep& sweep, Bytes bytes,
                                  const std::vector<Choice>& choices) {
  Query query{{sweep.collective, sweep.shape, bytes}, {Choice{}}};
  std::vector<size_t> indices;
  for (const auto& choice : choices) {
    if (contains(query.choices, choice) ||
        !is_eligible(posterior_.machine(), query.cell, choice, assumed_))
      continue;
    indices.push_back(query.choices.size());
    query.choices.push_back(choice);
  }
  return proposal_of(sweep, posterior_.predict({query})[0], indices);
}

std::vector<Proposal> Acquisition::uncertain_pairs(const Sweep& sweep) {
  const std::vector<CellPosterior> predictions = posterior_.predict(eligible_cells(sweep));
  std::vector<Proposal> proposals;
  for (size_t at = 0; at < predictions.size(); ++at) {
    const CellPosterior& prediction = predictions[at];
    const auto& means = prediction.log_times.means;
    const size_t first = default_competes(prediction.cell) ? 0 : 1;
    if (means.size() < first + 2) continue;
    const auto incumbent = static_cast<size_t>(
        std::min_element(means.begin() + std::ptrdiff_t(first), means.end()) - means.begin());
    Proposal best;
    for (size_t challenger = first; challenger < means.size(); ++challenger) {
      std::vector<size_t> open;
      for (const size_t index : {incumbent, challenger}) {
        if (is_open(prediction.cell, prediction.choices[index])) open.push_back(index);
      }
      if (challenger == incumbent || open.empty()) continue;
      Proposal proposal = proposal_of(sweep, prediction, open);
      const double cost =
          std::sqrt(static_cast<double>(open.size()) * (1 + proposal.seconds / free_seconds));
      proposal.value = sweep.weights[at] *
                       improvement_chance(prediction.log_times, incumbent, challenger) / cost;
      if (proposal.value > best.value) best = proposal;
    }
    if (best.value > 0) proposals.push_back(best);
  }
  std::stable_sort(proposals.begin(), proposals.end(),
                   [](const auto& a, const auto& b) { return a.value > b.value; });
  return proposals;
}

std::map<Bytes, Choice> Acquisition::current_choices(const Sweep& sweep) {
  std::set<Bytes> all;
  for (const auto& query : sweep.cells) all.insert(query.cell.bytes);
  const TimeTable& table = posterior_.table();
  const auto end = table.upper_bound(sweep.cells.back().cell);
  for (auto entry = table.lower_bound(sweep.cells[0].cell); entry != end; ++entry)
    all.insert(entry->first.bytes);
  const std::vector<Bytes> sizes(all.begin(), all.end());
  const auto choices = smooth(gather_evidence(posterior_, sweep.collective, sweep.shape, sizes,
                                              {.granted = assumed_, .exploring = true}));
  std::map<Bytes, Choice> by_size;
  for (size_t i = 0; i < sizes.size(); ++i) by_size[sizes[i]] = choices[i];
  return by_size;
}

std::vector<Proposal> Acquisition::crossovers(const Sweep& sweep) {
  const auto choices = current_choices(sweep);
  std::vector<Proposal> proposals;
  for (auto high = std::next(choices.begin()); high != choices.end(); ++high) {
    const auto low = std::prev(high);
    const Bytes middle = (low->first + high->first) / 16 * 8;
    const bool wide =
        static_cast<double>(high->first) > crossover_precision * static_cast<double>(low->first);
    if (low->second == high->second || !wide || middle <= low->first ||
        high->first > 2 * low->first)
      continue;
    Proposal proposal = proposal_of(sweep, middle, {low->second, high->second});
    std::erase_if(proposal.batch.choices,
                  [&](const Choice& choice) { return !is_open(proposal.batch.cell, choice); });
    if (!proposal.batch.choices.empty()) proposals.push_back(proposal);
  }
  return proposals;
}

std::vector<Proposal> Acquisition::confirmations(const Sweep& sweep) {
  std::vector<Proposal> proposals;
  const auto choices = current_choices(sweep);
  for (auto entry = choices.begin(); entry != choices.end(); ++entry) {
    const Bytes bytes = entry->first;
    // A hole in a range is more often an outlier than a crossover.
    const bool in_hole = entry->second.is_default() && entry != choices.begin() &&
                         std::next(entry) != choices.end() &&
                         std::prev(entry)->second == std::next(entry)->second;
    const Choice& choice = (in_hole ? std::prev(entry) : entry)->second;
    const Cell cell{sweep.collective, sweep.shape, bytes};
    const Timing* timing = posterior_.timing(cell, choice);
    if (choice.is_default() || !measurer_.offers(cell, choice) ||
        (timing != nullptr && timing->rows > 1))
      continue;
    const Proposal proposal = proposal_of(sweep, bytes, {choice});
    if (!proposal.batch.choices.empty()) proposals.push_back(proposal);
  }
  return proposals;
}

std::vector<Proposal> Acquisition::without_hcoll(const Sweep& sweep) {
  const Machine& machine = posterior_.machine();
  if (component_in_charge(machine, sweep.cells[0].cell) != Component::hcoll) return {};
  std::vector<Query> queries;
  for (const auto& [bytes, choice] : current_choices(sweep)) {
    const Cell cell{sweep.collective, sweep.shape, bytes};
    queries.push_back({cell, {Choice{}, choice_without_hcoll(machine, cell)}});
    if (!contains(queries.back().choices, choice)) queries.back().choices.push_back(choice);
  }
  return missing(sweep, queries);
}

std::vector<Proposal> Acquisition::for_larger_jobs(const Sweep& sweep, int nodes) {
  if (sweep.shape.nodes < 2) return {};
  posterior_.prepare_for(nodes);
  const Machine& machine = posterior_.machine();
  const int per_node = std::max(sweep.layout, sweep.shape.ranks_per_node());
  std::vector<std::set<Choice>> wanted(sweep.cells.size());
  for (int count = nodes; count > sweep.shape.nodes; count /= step_in_nodes) {
    std::vector<Query> larger;
    for (const auto& query : sweep.cells) {
      const Cell cell{sweep.collective, {count * per_node, count}, query.cell.bytes};
      larger.push_back({cell, measurable_choices(machine, cell)});
      std::erase_if(larger.back().choices, [&](const Choice& choice) {
        return choice.has_parameters() || !is_eligible(machine, cell, choice, assumed_);
      });
    }
    const auto predictions = posterior_.predict(larger);
    for (size_t at = 0; at < predictions.size(); ++at) {
      const auto& means = predictions[at].log_times.means;
      const double fastest = *std::min_element(means.begin(), means.end());
      wanted[at].insert(default_choice(machine, predictions[at].cell));
      for (size_t i = 1; i < means.size(); ++i) {
        if (means[i] < fastest + contender_lag) wanted[at].insert(predictions[at].choices[i]);
      }
    }
  }
  std::vector<Query> queries = sweep.cells;
  for (size_t at = 0; at < queries.size(); ++at) {
    std::erase_if(queries[at].choices, [&](const Choice& choice) {
      return !choice.is_default() && !wanted[at].contains(choice);
    });
  }
  return missing(sweep, queries);
}

std::vector<Proposal> Acquisition::missing(const Sweep& sweep, const std::vector<Query>& queries) {
  std::vector<Proposal> proposals;
  for (const auto& prediction : posterior_.predict(queries)) {
    std::vector<size_t> open;
    for (size_t i = 0; i < prediction.choices.size(); ++i) {
      if (is_open(prediction.cell, prediction.choices[i])) open.push_back(i);
    }
    if (!open.empty()) proposals.push_back(proposal_of(sweep, prediction, open));
  }
  return proposals;
}

}  // namespace hatmpi
