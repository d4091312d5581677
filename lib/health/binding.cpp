#include "health/binding.hpp"

#include "dataset/run_record.hpp"
#include "support/log.hpp"

namespace hatmpi {
namespace {

constexpr std::string_view cpus_tag = "@hatmpi-cpus";

// Of a list such as "0-3,64-67".
std::int64_t count_of(const std::string& cpus) {
  std::int64_t count = 0;
  for (const auto& range : split(cpus, ",")) {
    const Strings ends = split(range, "-");
    if (!ends.empty())
      count += parse_integer(ends.back()).value_or(0) - parse_integer(ends[0]).value_or(0) + 1;
  }
  return count;
}

std::map<std::string, int> ranks_by_cpus(const Strings& cpus) {
  std::map<std::string, int> ranks;
  for (const auto& list : cpus) ++ranks[list];
  return ranks;
}

std::string cpus_text(const std::string& cpus) {
  return (count_of(cpus) == 1 ? "CPU " : "CPUs ") + cpus;
}

}  // namespace

MachineFindings Binding::findings() const {
  for (const auto& entry : cpus) {
    for (const auto& [list, ranks] : ranks_by_cpus(entry.second)) {
      if (ranks > count_of(list))
        return {
            finding_named("ranks_share_cores",
                          fmt::format("a job with the site's own binding has {} ranks on {} of {}",
                                      ranks, cpus_text(list), entry.first))};
    }
  }
  return {};
}

std::string Binding::text() const {
  constexpr size_t most_named = 4;
  std::string text = cpus.empty() ? "" : "\nA job with the site's own binding has these ranks:\n";
  for (const auto& entry : cpus) {
    Strings parts;
    for (const auto& [list, ranks] : ranks_by_cpus(entry.second))
      parts.push_back(fmt::format("{} on {}", ranks, cpus_text(list)));
    if (const size_t count = parts.size(); count > most_named) {
      parts.resize(most_named);
      parts.push_back(fmt::format("and others on {} more sets of CPUs", count - most_named));
    }
    text += fmt::format("  {}: {}\n", entry.first, join(parts, "; "));
  }
  return text;
}

Binding find_users_binding(const Site& site, int nodes, int ranks_per_node) {
  JobSize size{std::min(nodes, 2)};
  // One rank would show nothing, and mpirun refuses more than there are slots.
  size.ranks_per_node =
      std::min({std::max(ranks_per_node, 2), cores_of(site.machine),
                site.launcher.allocation.slots_per_node.value_or(cores_of(site.machine))});
  size.is_placed_by_site = true;
  const std::string script =
      fmt::format("echo {} $(uname -n) $(grep Cpus_allowed_list /proc/self/status)", cpus_tag);
  const Outcome outcome = run(site.launcher.command(size, {"sh", "-c", script}),
                              std::min(seconds_to_start(size.nodes), site.seconds_left()));
  Binding binding;
  for (const auto& line : lines_of(outcome.output)) {
    const Strings words = split(line.substr(std::min(line.find(cpus_tag), line.size())));
    if (words.size() == 4) binding.cpus[plain_name(words[1])].push_back(words[3]);
  }
  for (auto& entry : binding.cpus) std::ranges::sort(entry.second);
  if (binding.cpus.empty())
    log_warning("a job with the site's own binding did not run: " +
                last_words(outcome.errors + outcome.output));
  return binding;
}

}  // namespace hatmpi
