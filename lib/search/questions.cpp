#include "search/questions.hpp"

#include <cmath>
#include <set>

#include "decide/candidates.hpp"
#include "decide/smoothing.hpp"
#include "machine/site_defaults.hpp"
#include "numerics/statistics.hpp"

namespace hatmpi {
namespace {

// How far behind the best a choice may be without anyone minding.
constexpr double indifference = 0.04;
// Crossovers are located to within this factor.
constexpr double crossover_precision = 1.3;
// A point that takes less than this costs as good as nothing.
constexpr double free_seconds = 0.01;

// The chance that the rival is better by enough to matter, counting more where it could be by much.
double threat_of(const Belief& belief, size_t leader, size_t rival) {
  const double spread = std::max(belief.spread(leader, rival), 1e-6);
  const double z = (belief.means[leader] - belief.means[rival] - indifference) / spread;
  return normal_cdf(z) * std::sqrt(spread);
}

}  // namespace

bool Questioner::is_open(const Cell& cell, const Choice& choice) const {
  const auto times = knowledge_.table().find(cell);
  const Choice real = after_fallbacks(cell.collective, choice, cell.shape.ranks, cell.bytes);
  return measurer_.offers(cell, choice) &&
         (times == knowledge_.table().end() || !times->second.contains(real));
}

// An unknown release's default is one of the algorithms, and the best of those gets named anyway.
bool Questioner::default_competes(const Cell& cell) const {
  return measurer_.offers(cell, {}) && knowledge_.machine().stack.openmpi;
}

std::vector<Query> Questioner::eligible_cells(const Sweep& sweep) const {
  const Machine& machine = knowledge_.machine();
  std::vector<Query> cells = sweep.cells;
  for (auto& query : cells) {
    const Cell& cell = query.cell;
    const Choice usual = default_choice(machine, cell);
    // Whichever of the default and its known twin can be measured stands for both.
    const bool has_default = default_competes(cell);
    std::erase_if(query.choices, [&](const Choice& choice) {
      if (choice == usual) return has_default;
      return !choice.is_default() && (!is_eligible(machine, cell, choice, assume_commutative_) ||
                                      !measurer_.offers(cell, choice));
    });
  }
  return cells;
}

Question Questioner::question_of(const Sweep& sweep, const Outlook& outlook,
                                 const std::vector<size_t>& indices) const {
  Question question{{outlook.cell, sweep.layout, {}}};
  if (!contains(indices, size_t{0}))
    question.seconds = measurer_.seconds_for(std::exp(outlook.belief.means[0]));
  for (const size_t index : indices) {
    question.batch.choices.push_back(outlook.choices[index]);
    question.seconds += measurer_.seconds_for(std::exp(outlook.belief.means[index]));
  }
  return question;
}

Question Questioner::question_of(const Sweep& sweep, Bytes bytes,
                                 const std::vector<Choice>& choices) {
  Query query{{sweep.collective, sweep.shape, bytes}, {Choice{}}};
  std::vector<size_t> indices;
  for (const auto& choice : choices) {
    if (contains(query.choices, choice) ||
        !is_eligible(knowledge_.machine(), query.cell, choice, assume_commutative_))
      continue;
    indices.push_back(query.choices.size());
    query.choices.push_back(choice);
  }
  return question_of(sweep, knowledge_.outlook({query})[0], indices);
}

std::vector<Question> Questioner::contests(const Sweep& sweep) {
  const std::vector<Outlook> outlooks = knowledge_.outlook(eligible_cells(sweep));
  std::vector<Question> questions;
  for (size_t at = 0; at < outlooks.size(); ++at) {
    const Outlook& outlook = outlooks[at];
    const auto& means = outlook.belief.means;
    const size_t first = default_competes(outlook.cell) ? 0 : 1;
    if (means.size() < first + 2) continue;
    const auto leader = static_cast<size_t>(
        std::min_element(means.begin() + std::ptrdiff_t(first), means.end()) - means.begin());
    Question best;
    for (size_t rival = first; rival < means.size(); ++rival) {
      std::vector<size_t> open;
      for (const size_t index : {leader, rival}) {
        if (is_open(outlook.cell, outlook.choices[index])) open.push_back(index);
      }
      if (rival == leader || open.empty()) continue;
      Question question = question_of(sweep, outlook, open);
      const double cost =
          std::sqrt(static_cast<double>(open.size()) * (1 + question.seconds / free_seconds));
      question.value = sweep.weights[at] * threat_of(outlook.belief, leader, rival) / cost;
      if (question.value > best.value) best = question;
    }
    if (best.value > 0) questions.push_back(best);
  }
  std::stable_sort(questions.begin(), questions.end(),
                   [](const auto& a, const auto& b) { return a.value > b.value; });
  return questions;
}

std::map<Bytes, Choice> Questioner::current_choices(const Sweep& sweep) {
  std::set<Bytes> all;
  for (const auto& query : sweep.cells) all.insert(query.cell.bytes);
  const TimeTable& table = knowledge_.table();
  const auto end = table.upper_bound(sweep.cells.back().cell);
  for (auto entry = table.lower_bound(sweep.cells[0].cell); entry != end; ++entry)
    all.insert(entry->first.bytes);
  const std::vector<Bytes> sizes(all.begin(), all.end());
  const auto choices = smooth(gather_evidence(knowledge_, sweep.collective, sweep.shape, sizes,
                                              {Trust::confident, assume_commutative_, true}));
  std::map<Bytes, Choice> by_size;
  for (size_t i = 0; i < sizes.size(); ++i) by_size[sizes[i]] = choices[i];
  return by_size;
}

std::vector<Question> Questioner::crossovers(const Sweep& sweep) {
  const auto choices = current_choices(sweep);
  std::vector<Question> questions;
  for (auto high = std::next(choices.begin()); high != choices.end(); ++high) {
    const auto low = std::prev(high);
    const Bytes middle = (low->first + high->first) / 16 * 8;
    const bool wide =
        static_cast<double>(high->first) > crossover_precision * static_cast<double>(low->first);
    if (low->second == high->second || !wide || middle <= low->first ||
        high->first > 2 * low->first)
      continue;
    Question question = question_of(sweep, middle, {low->second, high->second});
    std::erase_if(question.batch.choices,
                  [&](const Choice& choice) { return !is_open(question.batch.cell, choice); });
    if (!question.batch.choices.empty()) questions.push_back(question);
  }
  return questions;
}

std::vector<Question> Questioner::confirmations(const Sweep& sweep) {
  std::vector<Question> questions;
  const auto choices = current_choices(sweep);
  for (auto entry = choices.begin(); entry != choices.end(); ++entry) {
    const Bytes bytes = entry->first;
    // A hole in a range is more often an outlier than a crossover.
    const bool in_hole = entry->second.is_default() && entry != choices.begin() &&
                         std::next(entry) != choices.end() &&
                         std::prev(entry)->second == std::next(entry)->second;
    const Choice& choice = (in_hole ? std::prev(entry) : entry)->second;
    const Cell cell{sweep.collective, sweep.shape, bytes};
    const Timing* timing = knowledge_.timing(cell, choice);
    if (choice.is_default() || !measurer_.offers(cell, choice) ||
        (timing != nullptr && timing->rows > 1))
      continue;
    const Question question = question_of(sweep, bytes, {choice});
    if (!question.batch.choices.empty()) questions.push_back(question);
  }
  return questions;
}

std::vector<Question> Questioner::everything(const Sweep& sweep) {
  std::vector<Question> questions;
  for (const auto& outlook : knowledge_.outlook(sweep.cells)) {
    std::vector<size_t> open;
    for (size_t i = 0; i < outlook.choices.size(); ++i) {
      if (is_open(outlook.cell, outlook.choices[i])) open.push_back(i);
    }
    if (!open.empty()) questions.push_back(question_of(sweep, outlook, open));
  }
  return questions;
}

}  // namespace hatmpi
