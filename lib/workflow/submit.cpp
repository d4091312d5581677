#include "workflow/submit.hpp"

#include "support/log.hpp"
#include "workflow/budget.hpp"

namespace hatmpi {
namespace {

constexpr const char* submitted_as = "HATMPI_SUBMITTED_AS";

}  // namespace

Submission submit_this_command(SlurmRequest request, const WantedLayout& layout,
                               std::optional<double> budget, bool wait, Environment environment) {
  request.nodes = layout.nodes.value_or(1);
  if (!layout.ranks_per_node.empty()) request.ranks_per_node = layout.ranks_per_node.back();
  if (request.time.empty() && budget) request.time = std::to_string(batch_minutes_for(*budget));
  Strings words = command_line();
  const auto end_of_flags = std::find(words.begin(), words.end(), "--");
  words.erase(
      std::remove_if(words.begin(), end_of_flags,
                     [](const auto& word) { return word == "--submit" || word == "--wait"; }),
      end_of_flags);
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
