#include "workload/own_stack.hpp"

#include <set>

#include "launch/ucx_of_openmpi.hpp"
#include "openmpi/version.hpp"

namespace hatmpi {
namespace {

// Both tools have it as the first number of their first line.
Text version_printed_by(const std::optional<fs::path>& tool, const std::string& flag,
                        const Environment& environment) {
  if (!tool) return std::nullopt;
  const Outcome answer = run({{tool->string(), flag}, environment}, 120);
  const std::string line = answer.output.substr(0, answer.output.find('\n'));
  const size_t start = line.find_first_of("0123456789");
  if (answer.status != 0 || start == std::string::npos) return std::nullopt;
  return split(line.substr(start))[0];
}

Met is_of_series(const Text& loaded, const Text& wanted) {
  const auto ours = parse_version(loaded.value_or(""));
  const auto theirs = parse_version(wanted.value_or(""));
  if (!ours || !theirs) return Met::unknown;
  return ours->major == theirs->major && ours->minor == theirs->minor ? Met::yes : Met::no;
}

}  // namespace

StackVersions stack_on_path(const Environment& environment) {
  return {version_printed_by(find_program("ompi_info", environment), "--version", environment),
          version_printed_by(find_ucx_of_openmpi(environment).ucx_info, "-v", environment)};
}

Met loads_stack(const JobRecord& trace, const StackVersions& stack) {
  std::set<Met> answers;
  for (const auto& rank : trace.ranks) {
    answers.insert(is_of_series(rank.loaded.openmpi, stack.openmpi));
    if (rank.loaded.ucx) answers.insert(is_of_series(rank.loaded.ucx, stack.ucx));
  }
  if (answers.contains(Met::no)) return Met::no;
  return answers.contains(Met::unknown) ? Met::unknown : Met::yes;
}

}  // namespace hatmpi
