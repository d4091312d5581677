#include "support/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>

namespace hatmpi {
namespace {

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger created("hatmpi", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    created.set_pattern("hatmpi: %v");
    return created;
  }();
  return instance;
}

}  // namespace

void log_debug(std::string_view message) { logger().debug("{}", message); }
void log_info(std::string_view message) { logger().info("{}", message); }
void log_warning(std::string_view message) { logger().warn("warning: {}", message); }
void log_warnings(const std::vector<std::string>& warnings) {
  for (const auto& warning : warnings) log_warning(warning);
}

void log_error(std::string_view message) { logger().error("error: {}", message); }

bool is_progress_line(std::string_view line) {
  return line.starts_with("hatmpi: ") && !line.starts_with("hatmpi: warning: ") &&
         !line.starts_with("hatmpi: error: ");
}

void set_verbosity(Verbosity verbosity) {
  constexpr std::array levels{spdlog::level::err, spdlog::level::warn, spdlog::level::info,
                              spdlog::level::debug};
  logger().set_level(levels.at(static_cast<size_t>(verbosity)));
}

}  // namespace hatmpi
