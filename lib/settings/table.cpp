#include "settings/table.hpp"

#include "settings/row.hpp"

namespace hatmpi {
namespace {

// Only letters, digits and a few signs, so that it needs no quotes in a CSV file.
std::string label_for(const std::string& name, const std::string& value) {
  std::string label = lower(replace_all(name, "OMPI_MCA_", "") + "=" + value);
  std::replace_if(
      label.begin(), label.end(),
      [](char c) { return std::isalnum(static_cast<unsigned char>(c)) == 0 && c != '='; }, '_');
  return label;
}

void add_candidates(const table::Row& row, const Machine& machine, const Layout& layout,
                    LaunchSettings& candidates) {
  const auto sites = machine.site_settings.find(row.variable);
  const bool is_set = sites != machine.site_settings.end();
  const std::string present = is_set ? sites->second.value : row.usual;
  std::vector<table::Value> values = row.values;
  if (!row.usual.empty()) values.insert(values.begin(), row.usual);
  for (const auto& value : values) {
    if (lower(value.text) == lower(present) && value.beside.empty()) continue;
    LaunchSetting setting{label_for(row.name.empty() ? row.variable : row.name, value.text),
                          row.stage, value.beside, row.effect};
    setting.variables[row.variable] = value.text;
    if (value.may_not_scale) setting.most_ranks = layout.ranks();
    candidates.push_back(setting);
  }
}

// A variable that has a row of its own gets its default back through that row.
void add_removals(const table::Rows& rows, const Machine& machine, LaunchSettings& candidates) {
  for (const auto& entry : machine.site_settings) {
    const auto has_it = [&](const table::Row& row) {
      return row.applies && row.variable == entry.first;
    };
    if (entry.second.undone_by.empty() || std::any_of(rows.begin(), rows.end(), has_it)) continue;
    candidates.push_back({label_for(entry.first, "removed"), Stage::transport,
                          entry.second.undone_by, table::all_messages()});
  }
}

}  // namespace

Environment usual_ucx_values() {
  Environment values;
  for (const auto rows_of : {table::transport_rows, table::protocol_rows}) {
    for (const auto& row : rows_of({}, {1, {1}})) {
      if (row.variable.starts_with("UCX_")) values[row.variable] = row.usual;
    }
  }
  return values;
}

LaunchSettings candidates_for(const Machine& machine, const Layout& layout, Stage stage) {
  table::Rows rows = table::transport_rows(machine, layout);
  append(rows, table::protocol_rows(machine, layout));
  append(rows, table::collective_rows(machine, layout));
  append(rows, table::ucc_rows(machine, layout));
  LaunchSettings candidates;
  for (const auto& row : rows) {
    if (row.stage == stage && row.applies) add_candidates(row, machine, layout, candidates);
  }
  if (stage == Stage::transport) add_removals(rows, machine, candidates);
  // These govern traffic between nodes too, and one node shows nothing of that.
  const bool fabric_is_unseen = has_rdma_fabric(machine) && layout.nodes < 2;
  std::erase_if(candidates, [&](const LaunchSetting& setting) {
    return (setting.sets_any("UCX_") && machine.stack.pml != "ucx") ||
           (fabric_is_unseen && !is_for_collectives(stage));
  });
  return candidates;
}

}  // namespace hatmpi
