#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hatmpi {

// All of these write one line to stderr; stdout is for results.
void log_debug(std::string_view message);
void log_info(std::string_view message);
void log_warning(std::string_view message);
void log_warnings(const std::vector<std::string>& warnings);
void log_error(std::string_view message);
// Whether log_info or log_debug wrote it.
bool is_progress_line(std::string_view line);

enum class Verbosity { errors, warnings, progress, debug };
void set_verbosity(Verbosity verbosity);
Verbosity verbosity();

}  // namespace hatmpi
