#include "prefix_text.hpp"

#include <fmt/format.h>

#include "bundle/history_file.hpp"
#include "support/log.hpp"
#include "support/terminal.hpp"
#include "workflow/install.hpp"

namespace hatmpi {
namespace {

std::string state_of(const Generation& generation) {
  if (generation.is_revoked) return "revoked";
  if (generation.share > 0) return percent_text(generation.share) + "%";
  if (generation.is_default_for_its_mpi) return "default";
  return generation.active ? "active" : "kept";
}

}  // namespace

std::string list_generations(const Prefix& prefix, Document& list) {
  std::vector<Strings> table{
      {"generation", "state", "path", "installed", "Open MPI", "UCX", "nodes x ranks", "status"}};
  for (const Generation& generation : prefix.generations()) {
    const auto& [id, name, active, is_its_mpis_default, is_default, date, share, is_revoked] =
        generation;
    const std::string path = prefix.home_of(id).string();
    const Manifest manifest = manifest_or_nothing(prefix, id);
    const Tuning& tuning = manifest.tuning;
    const Strings unsafe = faults_of(manifest);
    if (active && !unsafe.empty()) {
      log_warning(
          fmt::format("{} is unsafe, because {}; 'hatmpi install {} --prefix {}' mends that", id,
                      join(unsafe, "; "), shell_quote(path), shell_quote(prefix.path().string())));
    }
    const std::string openmpi = tuning.machine.stack.openmpi.value_or("unknown");
    const std::string ucx = tuning.machine.stack.ucx.value_or("unknown");
    const auto& [nodes, ranks_per_node] = tuning.layout;
    list.push_back({{"id", id},
                    {"name", name},
                    {"active", active},
                    {"default", is_default},
                    {"default_for_its_mpi", is_its_mpis_default},
                    {"percent", active ? 100 : 100.0 * share / all_jobs},
                    {"revoked", is_revoked},
                    {"path", path},
                    {"status", name_of(manifest.status())},
                    {"level", name_of(tuning.level())},
                    {"unsafe_rules", unsafe},
                    {"date", date},
                    {"openmpi", openmpi},
                    {"ucx", ucx},
                    {"layout", {{"nodes", nodes}, {"ranks_per_node", ranks_per_node}}}});
    if (const auto& site = manifest.site)
      list.back().update({{"partition", site->partition}, {"modules", site->modules}});
    table.push_back({id, state_of(generation), path, date, openmpi, ucx,
                     fmt::format("{} x {}", nodes, join_numbers(ranks_per_node, ",")),
                     name_of(manifest.status()) + (unsafe.empty() ? "" : ", unsafe")});
  }
  return format_table(table);
}

std::string history_table(const std::vector<Event>& events) {
  std::vector<Strings> table{{"time", "change", "generation"}};
  for (const Event& event : events) {
    const std::string change =
        event.kind == Event::Kind::shared
            ? fmt::format("given to {}% of the jobs", percent_text(event.share))
            : (event.kind >= Event::Kind::off ? "turned " : "") + name_of(event.kind);
    table.push_back(
        {utc_text(event.time), change, event.generation.empty() ? "all" : event.generation});
  }
  return format_table(table);
}

}  // namespace hatmpi
