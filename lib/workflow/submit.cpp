#include "workflow/submit.hpp"

#include "support/log.hpp"
#include "workflow/budget.hpp"

namespace hatmpi {
namespace {

constexpr const char* submitted_as = "HATMPI_SUBMITTED_AS";

}  // namespace

Submission submit_command(const Strings& words, SlurmRequest request, const WantedLayout& layout,
                          std::optional<double> budget, bool wait, Environment environment) {
  request.nodes = layout.nodes.value_or(1);
  if (!layout.ranks_per_node.empty()) request.ranks_per_node = layout.ranks_per_node.back();
  if (request.time.empty() && budget) request.time = std::to_string(batch_minutes_for(*budget));
  environment[submitted_as] = shell_line(command_line());
  return submit(request, words, wait, environment);
}

std::string outcome_in(const fs::path& log) {
  std::string text;
  for (const auto& line : fs::exists(log) ? lines_of(read_bytes(log, 64 * MiB)) : Strings{}) {
    if (!is_progress_line(line)) text += line + "\n";
  }
  return text;
}

bool is_submitted_job() { return variable(current_environment(), submitted_as).has_value(); }

std::string command_to_repeat() {
  return variable(current_environment(), submitted_as).value_or(shell_line(command_line()));
}

}  // namespace hatmpi
