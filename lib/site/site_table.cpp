#include "site/site_table.hpp"

#include "decide/changes.hpp"
#include "support/error.hpp"
#include "support/terminal.hpp"

namespace hatmpi {
namespace {

Document row_document(const BundleRow& row) {
  Document document{{"bundle", row.folder.filename().string()},
                    {"path", absolute_path(row.folder).string()},
                    {"partition", row.partition},
                    {"mpi", row.mpi},
                    {"current", row.is_current},
                    {"state", row.state}};
  try {
    const Manifest manifest = load_manifest(row.folder);
    const Layout& layout = manifest.tuning.layout;
    if (row.mpi.empty())
      document["mpi"] = "Open MPI " + manifest.tuning.machine.stack.openmpi.value_or("unknown");
    document["layout"] = {{"nodes", layout.nodes}, {"ranks_per_node", layout.ranks_per_node}};
    for (const int per_node : layout.ranks_per_node)
      document["changes"].push_back(changes_in(manifest.for_layout(per_node).tuning).size());
    document["status"] = name_of(manifest.status());
  } catch (const InputError&) {
    document["status"] = nullptr;
  }
  return document;
}

}  // namespace

std::string bundle_table(const std::vector<BundleRow>& rows) {
  std::vector<Strings> table{{"partition", "MPI", "nodes x ranks", "changes", "status", "state"}};
  for (const BundleRow& row : rows) {
    const Document facts = row_document(row);
    Strings& cells =
        table.emplace_back(Strings{row.partition, facts["mpi"], "-", "-", "-", row.state});
    if (facts["status"].is_null()) continue;
    cells[2] = fmt::format("{} x {}", facts["layout"]["nodes"].get<int>(),
                           join_numbers(facts["layout"]["ranks_per_node"], ","));
    cells[3] = join_numbers(facts["changes"], ",");
    cells[4] = facts["status"];
  }
  return format_table(table);
}

Document bundle_table_document(const std::vector<BundleRow>& rows) {
  Document document{{"current", are_current(rows)}, {"bundles", Document::array()}};
  for (const BundleRow& row : rows) document["bundles"].push_back(row_document(row));
  return document;
}

bool are_current(const std::vector<BundleRow>& rows) {
  return std::all_of(rows.begin(), rows.end(), [](const BundleRow& row) { return row.is_current; });
}

}  // namespace hatmpi
