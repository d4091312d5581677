#include "dataset/journal.hpp"

#include "dataset/arms_file.hpp"
#include "dataset/columns.hpp"
#include "dataset/dataset_file.hpp"
#include "dataset/traffic_file.hpp"
#include "dataset/verdicts_file.hpp"
#include "machine/differences.hpp"
#include "machine/machine_file.hpp"
#include "support/csv.hpp"
#include "support/error.hpp"
#include "support/log.hpp"

namespace hatmpi {
namespace {

constexpr const char* failures_file = "failures.csv";

CsvColumns failure_columns() {
  return with_parameter_columns({{"collective", "algorithm", "segment_bytes", "max_requests",
                                  "ranks", "nodes", "bytes", "reason"},
                                 {}});
}

std::string failures_text(const std::vector<Failure>& failures) {
  std::string text = failure_columns().header();
  for (const auto& [cell, choice, reason] : failures) {
    CsvFields fields = point_fields(cell, choice);
    fields.emplace_back("reason", reason);
    text += failure_columns().line(fields);
  }
  return text;
}

std::vector<Failure> load_failures(const fs::path& path) {
  std::vector<Failure> failures;
  if (!fs::exists(path)) return failures;
  parse_csv(read_text(path, max_csv_bytes), path.string(), failure_columns(),
            [&](const CsvRow& row) {
              const Cell cell = cell_in(row);
              failures.push_back({cell, choice_in(row, cell.collective), row.text("reason")});
            });
  return failures;
}

}  // namespace

Journal::Journal(fs::path folder, const Machine& machine) : folder_(std::move(folder)) {
  if (fs::exists(folder_) && !fs::is_directory(folder_))
    throw InputError("{}: is not a folder", folder_.string());
  fs::create_directories(folder_);
  lock_ = std::make_unique<FolderLock>(folder_);
  if (fs::exists(folder_ / machine_file)) {
    resume(machine);
    return;
  }
  if (fs::exists(folder_ / measurements_file) || fs::exists(folder_ / thresholds_file)) {
    throw InputError("{}: has measurements but no {}, so their machine is unknown",
                     folder_.string(), machine_file);
  }
  dataset_.machine = machine;
  replace_files(folder_, dataset_files(dataset_));
}

void Journal::resume(const Machine& machine) {
  dataset_.machine = load_machine(folder_ / machine_file);
  if (const auto change = describe_stale(differences(dataset_.machine, machine)); !change.empty()) {
    throw InputError("{} was measured on a different machine ({}); choose a new folder",
                     folder_.string(), change);
  }
  const fs::path path = folder_ / measurements_file;
  std::string text = fs::exists(path) ? read_text(path, max_csv_bytes) : "";
  const std::string header = measurements_header();
  // A last line without its end was cut short when the node went down.
  const bool torn = text.starts_with(header) && !text.ends_with('\n');
  if (torn) text.erase(text.rfind('\n') + 1);
  if (!text.empty()) dataset_.measurements = parse_measurements(text, path.string());
  if (const fs::path protocols = folder_ / thresholds_file; fs::exists(protocols)) {
    dataset_.protocols = parse_protocols(read_text(protocols, max_csv_bytes), protocols.string());
  }
  dataset_.withdrawals = load_withdrawals(folder_);
  dataset_.traffic = load_traffic(folder_);
  dataset_.arms = load_arms(folder_);
  dataset_.run = load_run(folder_);
  failures_ = load_failures(folder_ / failures_file);
  if (torn) replace_file(path, text);
  if (!text.starts_with(header)) {
    // Rows are appended in our own columns. The original keeps whatever else the user added.
    if (!text.empty())
      fs::copy_file(path, path.string() + ".original", fs::copy_options::skip_existing);
    replace_file(path, header + measurement_lines(dataset_.measurements));
  }
  if (!dataset_.measurements.empty()) {
    log_info(
        fmt::format("resuming {} with {} rows", folder_.string(), dataset_.measurements.size()));
  }
}

int Journal::next_launch() const {
  int last = 0;
  for (const auto& row : dataset_.measurements) last = std::max(last, row.launch);
  for (const auto& row : dataset_.traffic) last = std::max(last, row.launch);
  return last + 1;
}

void Journal::record(const std::vector<Measurement>& rows) {
  append_to_file(folder_ / measurements_file, measurement_lines(rows));
  append(dataset_.measurements, rows);
}

void Journal::record(const std::vector<ProtocolMeasurement>& rows) {
  append(dataset_.protocols, rows);
  replace_file(folder_ / thresholds_file, protocols_text(dataset_.protocols));
}

void Journal::record(const std::vector<TrafficTiming>& rows) {
  append(dataset_.traffic, rows);
  replace_file(folder_ / traffic_file, traffic_text(dataset_.traffic));
}

void Journal::record(const std::vector<RaceArm>& arms) {
  if (arms.empty()) return;
  add_arms(dataset_, arms);
  replace_file(folder_ / arms_file, arms_text(dataset_.arms));
}

void Journal::record(const RunRecord& run) {
  dataset_.run = run;
  replace_files(folder_, run_files(run));
}

void Journal::record(const Failure& failure) {
  failures_.push_back(failure);
  replace_file(folder_ / failures_file, failures_text(failures_));
}

}  // namespace hatmpi
