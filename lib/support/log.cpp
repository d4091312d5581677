#include "support/log.hpp"

#include <fmt/format.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "support/progress.hpp"
#include "support/terminal.hpp"

namespace hatmpi {
namespace {

Verbosity chosen_verbosity = Verbosity::progress;

void write_log(Verbosity needed, std::string_view kind, std::string_view message) {
  if (chosen_verbosity < needed) return;
  static spdlog::logger logger = [] {
    spdlog::logger created("hatmpi", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    created.set_pattern("%v");
    return created;
  }();
  Progress::erase();
  const std::string line = fmt::format("hatmpi: {}{}", kind, message);
  // The commands that --verbose shows stay whole.
  logger.info("{}",
              needed == Verbosity::debug ? line : wrapped(line, terminal_width(STDERR_FILENO)));
}

}  // namespace

void log_debug(std::string_view message) { write_log(Verbosity::debug, "", message); }
void log_info(std::string_view message) { write_log(Verbosity::progress, "", message); }
void log_warning(std::string_view message) { write_log(Verbosity::warnings, "warning: ", message); }
void log_warnings(const std::vector<std::string>& warnings) {
  for (const auto& warning : warnings) log_warning(warning);
}

void log_error(std::string_view message) { write_log(Verbosity::errors, "error: ", message); }

bool is_progress_line(std::string_view line) {
  return line.starts_with("hatmpi: ") && !line.starts_with("hatmpi: warning: ") &&
         !line.starts_with("hatmpi: error: ");
}

void set_verbosity(Verbosity verbosity) { chosen_verbosity = verbosity; }
Verbosity verbosity() { return chosen_verbosity; }

}  // namespace hatmpi
