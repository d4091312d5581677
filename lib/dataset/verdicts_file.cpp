#include "dataset/verdicts_file.hpp"

#include <fmt/format.h>

#include "dataset/columns.hpp"

namespace hatmpi {
namespace {

enum class Failing { slower, breaks_a_call };
constexpr auto spellings(Failing) { return std::array{"slower", "breaks_a_call"}; }

CsvColumns verdict_columns() {
  return with_parameter_columns(
      {{"setting", "verdict"},
       {"speedup", "collective", "algorithm", "segment_bytes", "max_requests", "min_ranks",
        "max_ranks", "from_bytes", "to_bytes", "label"}});
}

Withdrawal withdrawal_in(const CsvRow& row) {
  Withdrawal result{{row.one_of<ChangeKind>("setting")}};
  if (row.one_of<Failing>("verdict") == Failing::slower)
    result.speedup = row.number("speedup", 0, 1e6);
  Change& change = result.change;
  if (change.kind == ChangeKind::launch || change.kind == ChangeKind::threshold)
    change.label = label_in(row, "label");
  if (change.kind != ChangeKind::rule && change.kind != ChangeKind::hcoll_switch) return result;
  change.collective = row.one_of<Collective>("collective");
  if (change.kind != ChangeKind::rule) return result;
  change.choice = choice_in(row, change.collective);
  change.min_ranks = static_cast<int>(row.integer("min_ranks", 1, max_ranks));
  change.max_ranks = static_cast<int>(row.integer("max_ranks", change.min_ranks, max_ranks));
  change.from_bytes = row.integer("from_bytes", 0, max_message_bytes);
  change.to_bytes = row.integer("to_bytes", change.from_bytes + 1, 2 * max_message_bytes);
  return result;
}

std::string verdict_line(const Withdrawal& withdrawal) {
  const auto& [change, speedup] = withdrawal;
  CsvFields fields{{"setting", name_of(change.kind)},
                   {"verdict", name_of(speedup ? Failing::slower : Failing::breaks_a_call)},
                   {"speedup", speedup ? fmt::format("{:.3f}", *speedup) : ""},
                   {"label", change.label}};
  if (change.kind == ChangeKind::hcoll_switch)
    fields.emplace_back("collective", name_of(change.collective));
  if (change.kind == ChangeKind::rule) {
    append(fields, choice_fields(change.collective, change.choice));
    append(fields, {{"collective", name_of(change.collective)},
                    {"min_ranks", std::to_string(change.min_ranks)},
                    {"max_ranks", std::to_string(change.max_ranks)},
                    {"from_bytes", std::to_string(change.from_bytes)},
                    {"to_bytes", std::to_string(change.to_bytes)}});
  }
  return verdict_columns().line(fields);
}

}  // namespace

std::vector<Withdrawal> load_withdrawals(const fs::path& dataset) {
  std::vector<Withdrawal> withdrawals;
  const fs::path path = dataset / verdicts_file;
  if (!fs::exists(path)) return withdrawals;
  parse_csv(read_text(path, max_csv_bytes), path.string(), verdict_columns(),
            [&](const CsvRow& row) { withdrawals.push_back(withdrawal_in(row)); });
  return withdrawals;
}

void record_withdrawals(const fs::path& dataset, const std::vector<Withdrawal>& withdrawals) {
  if (withdrawals.empty()) return;
  std::vector<Withdrawal> all = load_withdrawals(dataset);
  append(all, withdrawals);
  replace_file(dataset / verdicts_file, verdicts_text(all));
}

std::string verdicts_text(const std::vector<Withdrawal>& withdrawals) {
  std::map<Change, Withdrawal> all;
  for (const auto& withdrawal : withdrawals) all.emplace(withdrawal.change, withdrawal);
  std::string text = verdict_columns().header();
  for (const auto& entry : all) text += verdict_line(entry.second);
  return text;
}

}  // namespace hatmpi
