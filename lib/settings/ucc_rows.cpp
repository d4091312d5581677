// The table's rows for UCC's algorithms.
#include <fmt/format.h>

#include "settings/row.hpp"

namespace hatmpi::table {
namespace {

constexpr const char* score_variable = "UCC_TL_UCP_TUNE";
// UCC's own score for a call that MPI does not have. It stands for an empty string.
constexpr const char* idle_score = "fanin:host:10";

bool is_uccs(const Machine& machine, const Layout& layout, Traffic traffic) {
  const Cell whole_job{collective_of(traffic).value(), {layout.ranks(), layout.nodes}, 0};
  return component_in_charge(machine, whole_job) == Component::ucc;
}

// The calls that one entry of a score string is for. Empty unless we can time all that it affects.
std::vector<Traffic> calls_timed_for(const std::string& entry, const Machine& machine,
                                     const Layout& layout) {
  if (has_text(lower(entry), "cuda") || has_text(lower(entry), "rocm")) return {};
  for (const auto& field : split(lower(entry), ":")) {
    const Strings names = split(field, ",");
    std::vector<Traffic> calls;
    for (const auto& name : names) {
      const auto call = from_name<Traffic>(name);
      if (call && collective_of(*call) && is_uccs(machine, layout, *call)) calls.push_back(*call);
    }
    if (!calls.empty() && calls.size() == names.size()) return calls;
  }
  return {};
}

// The site's score string without the entries whose absence we can judge.
Row without_sites_scores(const Machine& machine, const Layout& layout) {
  Row row{.variable = score_variable, .stage = Stage::transport, .name = "ucc_site_scores"};
  Strings kept;
  for (const auto& entry : split(machine.site_settings.at(score_variable).value, "#")) {
    const std::vector<Traffic> calls = calls_timed_for(entry, machine, layout);
    if (calls.empty()) kept.push_back(entry);
    for (const Traffic call : calls) {
      if (!contains(row.effect.traffic, call)) row.effect.traffic.push_back(call);
    }
  }
  row.values.emplace_back(kept.empty() ? idle_score : join(kept, "#"));
  row.applies = !row.effect.traffic.empty() && is_plain_value(row.values[0].text);
  return row;
}

}  // namespace

Rows ucc_rows(const Machine& machine, const Layout& layout) {
  // UCC rejects a score string with ranges that overlap, so ours cannot join the site's.
  if (machine.site_settings.contains("UCC_TUNE")) return {};
  if (machine.site_settings.contains(score_variable))
    return {without_sites_scores(machine, layout)};
  // Ours would replace those of ucc.conf, also for calls and team sizes that were never timed.
  if (machine.stack.ucc_sections) return {};
  const Version ucc = parse_version(machine.stack.ucc.value_or("")).value_or(Version{1, 4});
  Rows rows;
  // Each with the minor release of UCC 1 that brought it.
  using Algorithms = std::vector<std::pair<const char*, int>>;
  const auto add = [&](Traffic traffic, const Algorithms& algorithms) {
    const bool is_served = is_uccs(machine, layout, traffic);
    const bool may_get_rules = contains(machine.stack.ucc_collectives, name_of(traffic)) &&
                               facts_of(collective_of(traffic).value()).ucc_hazard == Hazard::none;
    for (const bool large : {false, true}) {
      Row row{.variable = score_variable,
              .stage = is_served ? Stage::collectives : Stage::ucc,
              .effect = {.traffic = {traffic}, .from_bytes = large ? 4 * KiB : 0},
              .applies = is_served || may_get_rules,
              .name = "ucc_" + name_of(traffic)};
      for (const auto& [algorithm, since] : algorithms) {
        if (ucc < Version{1, since}) continue;
        row.values.emplace_back(
            fmt::format("{}:host:{}-inf:@{}", name_of(traffic), large ? "4k" : "0", algorithm));
      }
      rows.push_back(row);
    }
  };
  add(Traffic::allreduce, {{"knomial", 0}, {"sra_knomial", 0}, {"dbt", 4}, {"ring", 8}});
  add(Traffic::bcast, {{"knomial", 0}, {"sag_knomial", 0}, {"dbt", 3}});
  add(Traffic::reduce, {{"knomial", 0}, {"dbt", 4}, {"srg", 4}});
  add(Traffic::alltoall, {{"pairwise", 0}, {"bruck", 2}});
  return rows;
}

}  // namespace hatmpi::table
