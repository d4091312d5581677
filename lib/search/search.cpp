#include "search/search.hpp"

#include <cmath>
#include <set>

#include "measure/live.hpp"
#include "support/log.hpp"

namespace hatmpi {
namespace {

// The guided search asks for at most this share of the points.
constexpr double guided_share = 0.3;
// A contest worth less than this is left to the model.
constexpr double least_value = 0.002;
// The rest of a layout's time goes to confirming wins and locating crossovers.
constexpr double contest_share_of_time = 0.75;

// One posterior serves a contest per this many sizes, so that a finer sweep needs no more of them.
constexpr std::ptrdiff_t sizes_per_contest = 16;

// The first of the questions that lie far enough apart to tell little of each other.
std::vector<Question> far_apart(const std::vector<Question>& questions, const Sweep& sweep) {
  const auto wanted = std::max<std::ptrdiff_t>(std::ssize(sweep.cells) / sizes_per_contest, 1);
  std::vector<Question> chosen;
  std::set<std::ptrdiff_t> places;
  for (const auto& question : questions) {
    if (std::ssize(chosen) == wanted) break;
    const auto place =
        std::partition_point(sweep.cells.begin(), sweep.cells.end(),
                             [&](const Query& query) { return query.cell < question.batch.cell; }) -
        sweep.cells.begin();
    const auto nearest = places.upper_bound(place - sizes_per_contest / 4);
    if (nearest != places.end() && *nearest < place + sizes_per_contest / 4) continue;
    places.insert(place);
    chosen.push_back(question);
  }
  return chosen;
}

class LayoutSearch {
 public:
  LayoutSearch(Knowledge& knowledge, Measurer& measurer, std::vector<const Sweep*> sweeps,
               const SearchOptions& options, double deadline)
      : knowledge_(knowledge),
        measurer_(measurer),
        questioner_(knowledge, measurer, options.assume_commutative),
        sweeps_(std::move(sweeps)),
        options_(options),
        deadline_(deadline) {}

  bool run() {
    if (options_.exhaustive) {
      ask_of_each(&Questioner::everything);
      return complete_;
    }
    hold_contests();
    if (!measurer_.is_live()) return complete_;
    // Each pass halves the gaps around crossovers, or times once more a win that the last one
    // found.
    for (int pass = 0; pass < 3; ++pass) {
      ask_of_each(&Questioner::confirmations);
      if (pass < 2) ask_of_each(&Questioner::crossovers);
    }
    return complete_;
  }

 private:
  // Defaults that a live measurer adds as references are not points that were asked for.
  int points_spent() const {
    int points = 0;
    for (const auto* sweep : sweeps_) {
      for (const auto& query : sweep->cells) {
        const auto times = knowledge_.table().find(query.cell);
        if (times != knowledge_.table().end())
          points += static_cast<int>(times->second.size()) - (measurer_.is_live() ? 1 : 0);
      }
    }
    return points;
  }

  bool has_time_for(const Question& question, double deadline) {
    const bool fits = options_.now() + 1.5 * question.seconds < deadline;
    complete_ = complete_ && fits;
    return fits;
  }

  void ask(const Question& question) {
    const std::vector<Measurement> rows = measurer_.measure(question.batch);
    options_.save(rows);
    knowledge_.learn(rows);
    for (const auto& choice : question.batch.choices) asked_.insert({question.batch.cell, choice});
    done_ += static_cast<int>(question.batch.choices.size());
    if (options_.now() < next_report_) return;
    next_report_ = options_.now() + std::max(1.0, (options_.now() - start_) / 10);
    const double left = std::min((options_.now() - start_) * std::max(planned_ - done_, 0) / done_,
                                 deadline_ - options_.now());
    log_info(fmt::format("{} of about {} points; {} left", done_, std::max(planned_, done_),
                         format_seconds(std::max(left, 0.0))));
  }

  void ask_of_each(std::vector<Question> (Questioner::*find)(const Sweep&)) {
    std::vector<Question> questions;
    for (const auto* sweep : sweeps_) append(questions, (questioner_.*find)(*sweep));
    planned_ = done_;
    for (const auto& question : questions)
      planned_ += static_cast<int>(question.batch.choices.size());
    for (const auto& question : questions) {
      if (has_time_for(question, deadline_)) ask(question);
    }
  }

  // The sweep's contests that can be held now, most valuable first.
  std::vector<Question> open_contests(const Sweep& sweep, int allowed, double deadline) {
    std::vector<Question> questions = questioner_.contests(sweep);
    std::erase_if(questions, [&](const Question& question) {
      const auto& choices = question.batch.choices;
      // A point that gave no row, such as an unforeseen fall-back, would be asked for ever.
      const bool unanswered = std::any_of(choices.begin(), choices.end(), [&](auto& choice) {
        return asked_.contains({question.batch.cell, choice});
      });
      return unanswered || question.value < least_value || done_ + std::ssize(choices) > allowed ||
             !has_time_for(question, deadline);
    });
    return questions;
  }

  // Each sweep shows at least once how the default compares.
  void add_default(Batch& batch, int allowed) const {
    if (!measurer_.is_live() && measurer_.offers(batch.cell, {}) &&
        !knowledge_.table().contains(batch.cell) && !contains(batch.choices, Choice{}) &&
        done_ + std::ssize(batch.choices) < allowed)
      batch.choices.emplace_back();
  }

  // Always in the sweep with the most valuable contest. A value is refreshed only when its sweep
  // comes up, since other sweeps' results seldom raise it.
  void hold_contests() {
    double full = 0;
    for (const auto* sweep : sweeps_) full += sweep->full_points;
    const int allowed = std::max(static_cast<int>(guided_share * full), 2) - points_spent();
    planned_ = allowed;
    const double deadline = start_ + contest_share_of_time * (deadline_ - start_);
    std::vector<double> values(sweeps_.size(), no_deadline);
    while (done_ < allowed) {
      const auto top = std::max_element(values.begin(), values.end());
      if (*top < least_value) return;
      const bool first_visit = std::isinf(*top);
      const Sweep& sweep = *sweeps_[static_cast<size_t>(top - values.begin())];
      std::vector<Question> questions = open_contests(sweep, allowed, deadline);
      *top = questions.empty() ? 0 : questions[0].value;
      if (questions.empty() ||
          (!first_visit && *top < 0.8 * *std::max_element(values.begin(), values.end())))
        continue;
      if (first_visit) add_default(questions[0].batch, allowed);
      for (const auto& question : far_apart(questions, sweep)) {
        if (done_ + std::ssize(question.batch.choices) <= allowed &&
            has_time_for(question, deadline))
          ask(question);
      }
    }
  }

  Knowledge& knowledge_;
  Measurer& measurer_;
  Questioner questioner_;
  std::vector<const Sweep*> sweeps_;
  const SearchOptions& options_;
  double deadline_;
  double start_ = options_.now();
  double next_report_ = start_ + 1;
  std::set<std::pair<Cell, Choice>> asked_;
  int planned_ = 0;
  int done_ = 0;
  bool complete_ = true;
};

}  // namespace

bool search(Knowledge& knowledge, Measurer& measurer, const std::vector<Sweep>& sweeps,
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
        LayoutSearch(knowledge, measurer, layouts[i], options, options.now() + share).run() &&
        complete;
  }
  return complete;
}

SweepCost expected_cost(Knowledge& knowledge, const Sweep& sweep, const Pace& pace,
                        bool exhaustive) {
  SweepCost cost;
  for (const auto& outlook : knowledge.outlook(sweep.cells)) {
    std::vector<double> times = outlook.belief.means;
    std::sort(times.begin() + 1, times.end());
    // The guided search times about the default and the two most promising choices per size.
    while (!exhaustive && times.size() > 3) times.pop_back();
    cost.points += static_cast<int>(times.size());
    for (const double log_time : times) cost.seconds += live_seconds_for(pace, std::exp(log_time));
  }
  return cost;
}

}  // namespace hatmpi
