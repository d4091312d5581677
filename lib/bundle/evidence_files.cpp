#include "bundle/evidence_files.hpp"

#include "dataset/dataset_file.hpp"
#include "dataset/time_table.hpp"

namespace hatmpi {
namespace {

constexpr const char* collective_evidence = "evidence/measurements.csv";
constexpr const char* protocol_evidence = "evidence/thresholds.csv";

}  // namespace

FileSet evidence_files(const Dataset& dataset) {
  const TimeTable table = tabulate(dataset.measurements);
  std::map<Collective, Shape> largest;
  for (const auto& entry : table) largest[entry.first.collective] = entry.first.shape;
  std::string label;
  for (const auto& row : dataset.measurements) label = std::max(label, row.settings);
  std::vector<Measurement> rows;
  for (const auto& [cell, times] : table) {
    if (cell.shape != largest.at(cell.collective)) continue;
    // Combined, so that the order of a dataset's rows changes no byte.
    for (const auto& [choice, timing] : times) {
      rows.push_back({cell, choice, round_to_digits(timing.time_us, 5), timing.statistic,
                      static_cast<std::int64_t>(timing.rows), timing.origin});
      rows.back().settings = label;
    }
  }
  auto protocols = dataset.protocols;
  std::sort(protocols.begin(), protocols.end(), [](const auto& a, const auto& b) {
    return std::tie(a.job, a.path, a.send, a.bytes, a.protocol, a.time_us) <
           std::tie(b.job, b.path, b.send, b.bytes, b.protocol, b.time_us);
  });
  FileSet files;
  if (!rows.empty()) files[collective_evidence] = measurements_header() + measurement_lines(rows);
  if (!protocols.empty()) files[protocol_evidence] = protocols_text(protocols);
  if (files.empty()) return files;
  for (const auto& [name, text] : run_files(dataset.run))
    files[fs::path(evidence_folder) / name] = text;
  return files;
}

Dataset carried_by(const Manifest& manifest) {
  const FileSet& files = manifest.evidence;
  Dataset dataset{manifest.tuning.machine};
  if (files.contains(collective_evidence))
    dataset.measurements = parse_measurements(files.at(collective_evidence), collective_evidence);
  if (files.contains(protocol_evidence))
    dataset.protocols = parse_protocols(files.at(protocol_evidence), protocol_evidence);
  dataset.run = run_in(files, evidence_folder);
  return dataset;
}

}  // namespace hatmpi
