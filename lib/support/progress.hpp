#pragma once

#include <optional>

#include "support/text.hpp"

// How far a command with several stages has come: a bar on a terminal, and otherwise a line a
// stage.
namespace hatmpi {

struct StageTime {
  double expected = 0;
  // So far, and nothing before it has begun.
  std::optional<double> spent = {};
};

// The stages that have ended show how far off the expected times are.
double seconds_to_go(const std::vector<StageTime>& stages);
// At most `width` characters. What does not fit is left off the end.
std::string progress_line(const std::string& stage, double spent, double to_go,
                          const std::string& step, size_t width);

// One exists at a time.
class Progress {
 public:
  static bool has_bar();

  // Only a bar needs the expected seconds to be right. The command ends within `most_seconds`.
  Progress(const std::vector<double>& expected_seconds, double most_seconds);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void begin_stage(const std::string& name);

  // Lets the bar's time go on while the command waits.
  static void tick();
  // Before anything else is written to the terminal.
  static void erase();

 private:
  friend void log_step(std::string_view step);
  void draw();

  std::vector<StageTime> stages_;
  double most_seconds_;
  double start_;
  bool has_bar_ = has_bar();
  size_t begun_ = 0;
  double stage_start_ = 0;
  std::string stage_;
  std::string step_;
  // While the bar is on the screen.
  std::optional<double> drawn_at_;
};

// A detail of the work. Within a stage it shows beside the bar, and in a log only with --verbose.
void log_step(std::string_view step);

}  // namespace hatmpi
