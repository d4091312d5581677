#include "support/progress.hpp"

#include <fmt/format.h>

#include <cmath>
#include <iostream>

#include "support/log.hpp"
#include "support/terminal.hpp"
#include "support/units.hpp"

namespace hatmpi {
namespace {

Progress* current_progress = nullptr;

constexpr const char* erase_line = "\r\x1b[K";

}  // namespace

double seconds_to_go(const std::vector<StageTime>& stages) {
  // As if that many seconds had gone by just as expected, so that a short stage says little.
  constexpr double trusted_seconds = 20;
  double expected = trusted_seconds;
  double spent = trusted_seconds;
  size_t current = 0;
  for (; current + 1 < stages.size() && stages[current + 1].spent; ++current) {
    expected += stages[current].expected;
    spent += stages[current].spent.value_or(0);
  }
  const double pace = spent / expected;
  const double so_far = stages.at(current).spent.value_or(0);
  // A stage that is overdue is taken to be most of the way through.
  double to_go = std::max(pace * stages[current].expected - so_far, so_far / 4);
  for (size_t later = current + 1; later < stages.size(); ++later)
    to_go += pace * stages[later].expected;
  return to_go;
}

std::string progress_line(const std::string& stage, double spent, double to_go,
                          const std::string& step, size_t width) {
  constexpr size_t cells = 16;
  const auto done = static_cast<size_t>(cells * spent / std::max(spent + to_go, 1.0));
  const std::string time =
      to_go < 100 ? fmt::format("{:.0f} s", 5 * std::ceil(to_go / 5)) : format_seconds(to_go);
  const std::string line =
      fmt::format("[{:.<{}}] about {} left, {}", std::string(done, '#'), cells, time, stage);
  const std::string with_step = line + " (" + step + ")";
  return step.empty() || with_step.size() > width ? line.substr(0, width) : with_step;
}

bool Progress::has_bar() {
  return verbosity() >= Verbosity::progress && terminal_width(STDERR_FILENO) != any_width;
}

Progress::Progress(const std::vector<double>& expected_seconds, double most_seconds)
    : most_seconds_(most_seconds), start_(now_seconds()) {
  for (const double seconds : expected_seconds) stages_.push_back({seconds});
  current_progress = this;
}

Progress::~Progress() {
  erase();
  current_progress = nullptr;
}

void Progress::begin_stage(const std::string& name) {
  const double now = now_seconds();
  if (begun_ > 0) stages_.at(begun_ - 1).spent = now - stage_start_;
  stage_start_ = now;
  stage_ = fmt::format("stage {} of {}: {}", ++begun_, stages_.size(), name);
  step_.clear();
  if (has_bar_)
    draw();
  else
    log_info(fmt::format("{} (after {})", stage_, format_seconds(now - start_)));
}

void Progress::tick() {
  constexpr double seconds_between_draws = 0.5;
  Progress* progress = current_progress;
  if (progress != nullptr &&
      now_seconds() > progress->drawn_at_.value_or(0) + seconds_between_draws)
    progress->draw();
}

void Progress::erase() {
  if (current_progress == nullptr || !current_progress->drawn_at_) return;
  std::cerr << erase_line;
  current_progress->drawn_at_.reset();
}

void Progress::draw() {
  if (!has_bar_ || begun_ == 0) return;
  const double now = now_seconds();
  stages_.at(begun_ - 1).spent = now - stage_start_;
  const double spent = now - start_;
  const double to_go = std::min(seconds_to_go(stages_), std::max(most_seconds_ - spent, 0.0));
  // Some terminals go on to the next line once the last column is filled.
  std::cerr << erase_line +
                   progress_line(stage_, spent, to_go, step_, terminal_width(STDERR_FILENO) - 1);
  drawn_at_ = now;
}

void log_step(std::string_view step) {
  if (current_progress == nullptr) return log_info(step);
  log_debug(step);
  current_progress->step_ = step;
  current_progress->draw();
}

}  // namespace hatmpi
