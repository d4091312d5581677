#include "dataset/dataset_file.hpp"

#include "dataset/arms_file.hpp"
#include "dataset/columns.hpp"
#include "dataset/traffic_file.hpp"
#include "dataset/verdicts_file.hpp"
#include "machine/machine_file.hpp"
#include "support/archive.hpp"
#include "support/csv.hpp"
#include "support/error.hpp"

namespace hatmpi {
namespace {

constexpr std::int64_t most_samples = 1'000'000'000'000;

CsvColumns measurement_columns() {
  return with_parameter_columns({{"collective", "algorithm", "segment_bytes", "ranks", "nodes",
                                  "bytes", "time_us", "statistic", "samples"},
                                 {"origin", "launch", "batch", "spread", "threshold", "component",
                                  "max_requests", "layout"}});
}

CsvColumns protocol_columns() {
  return {{"path", "send", "protocol", "bytes", "time_us", "samples"},
          {"spread", "default_threshold", "nodes", "ranks_per_node", "origin"}};
}

std::optional<double> spread_in(const CsvRow& row) {
  return row.has("spread") ? std::optional(row.number("spread", 0, 1000)) : std::nullopt;
}

Measurement measurement_in(const CsvRow& row) {
  Measurement result;
  result.cell = cell_in(row);
  result.choice = choice_in(row, result.cell.collective);
  result.time_us = time_in(row);
  result.statistic = row.one_of<Statistic>("statistic");
  result.samples = row.integer("samples", 1, most_samples);
  if (row.has("origin")) result.origin = row.one_of<Origin>("origin");
  if (result.origin > Origin::simulated)
    row.fail("a dataset holds measured or simulated rows only");
  result.launch = count_in(row, "launch");
  result.batch = count_in(row, "batch");
  result.spread = spread_in(row);
  result.settings = label_in(row, "threshold");
  if (row.has("component")) result.component = row.one_of<Component>("component");
  result.layout = count_in(row, "layout");
  return result;
}

std::string blank_if_zero(std::int64_t value) { return value != 0 ? std::to_string(value) : ""; }
std::string spread_text(std::optional<double> spread) {
  return spread ? fmt::format("{:.4f}", *spread) : "";
}

Dataset load_archive(const fs::path& archive) {
  const FileSet files = read_archive(
      archive, {machine_file, measurements_file, thresholds_file, verdicts_file}, max_csv_bytes);
  if (!files.contains(machine_file))
    throw InputError("{}: not a dataset, because it holds no {}", archive.string(), machine_file);
  const TemporaryFolder folder;
  replace_files(folder.path(), files);
  try {
    return load_dataset(folder.path());
  } catch (const InputError& error) {
    throw InputError("{}", replace_all(error.what(), folder.path().string(), archive.string()));
  }
}

}  // namespace

std::vector<Measurement> parse_measurements(std::string_view text, const std::string& source) {
  std::vector<Measurement> rows;
  parse_csv(text, source, measurement_columns(),
            [&](const CsvRow& row) { rows.push_back(measurement_in(row)); });
  return rows;
}

std::vector<ProtocolMeasurement> parse_protocols(std::string_view text, const std::string& source) {
  std::vector<ProtocolMeasurement> rows;
  parse_csv(text, source, protocol_columns(), [&](const CsvRow& row) {
    rows.push_back({row.one_of<Path>("path"), row.one_of<Send>("send"),
                    row.one_of<Protocol>("protocol"), row.integer("bytes", 0, max_message_bytes),
                    time_in(row), row.integer("samples", 1, most_samples), spread_in(row)});
    if (row.has("default_threshold")) {
      rows.back().default_threshold = row.integer("default_threshold", 0, max_message_bytes);
    }
    if (row.has("nodes") || row.has("ranks_per_node")) rows.back().job = job_in(row);
    if (row.has("origin")) rows.back().origin = row.one_of<Origin>("origin");
    if (rows.back().origin != Origin::measured && rows.back().origin != Origin::inferred)
      row.fail("these rows are either measured or inferred");
  });
  return rows;
}

Dataset load_dataset(const fs::path& folder) {
  if (fs::is_regular_file(folder) &&
      contains(Strings{".gz", ".tgz"}, lower(folder.extension().string())))
    return load_archive(folder);
  if (!fs::is_directory(folder)) {
    throw InputError("{}: not a dataset, which is a folder with {} and {}", folder.string(),
                     machine_file, measurements_file);
  }
  Dataset dataset{load_machine(folder / machine_file)};
  const fs::path rows = folder / measurements_file;
  const fs::path protocols = folder / thresholds_file;
  if (fs::exists(protocols))
    dataset.protocols = parse_protocols(read_text(protocols, max_csv_bytes), protocols.string());
  if (fs::exists(rows) || !fs::exists(protocols)) {
    dataset.measurements = parse_measurements(read_text(rows, max_csv_bytes), rows.string());
  }
  dataset.withdrawals = load_withdrawals(folder);
  dataset.traffic = load_traffic(folder);
  dataset.arms = load_arms(folder);
  dataset.run = load_run(folder);
  return dataset;
}

std::vector<Dataset> load_datasets(const Strings& folders) {
  std::vector<Dataset> datasets;
  for (const auto& folder : folders) {
    // A shell pattern such as datasets/* also matches the notes beside the folders.
    const std::string name = fs::path(folder).filename().string();
    const bool is_note =
        fs::is_regular_file(folder) && (name.starts_with("README") || name.starts_with("LICENSE"));
    if (!is_note || folders.size() == 1) datasets.push_back(load_dataset(folder));
  }
  if (datasets.empty()) throw InputError("no dataset folder was given");
  return datasets;
}

std::string measurements_header() { return measurement_columns().header(); }

std::string measurement_lines(std::span<const Measurement> rows) {
  const CsvColumns columns = measurement_columns();
  std::string text;
  for (const auto& row : rows) {
    CsvFields fields = point_fields(row.cell, row.choice);
    append(fields, {{"time_us", fmt::format("{:.10g}", row.time_us)},
                    {"statistic", name_of(row.statistic)},
                    {"samples", std::to_string(row.samples)},
                    {"origin", name_of(row.origin)},
                    {"launch", blank_if_zero(row.launch)},
                    {"batch", blank_if_zero(row.batch)},
                    {"spread", spread_text(row.spread)},
                    {"threshold", row.settings},
                    {"component", row.component ? name_of(*row.component) : ""},
                    {"layout", blank_if_zero(row.layout)}});
    text += columns.line(fields);
  }
  return text;
}

std::string protocols_text(const std::vector<ProtocolMeasurement>& rows) {
  std::string text = protocol_columns().header();
  for (const auto& row : rows) {
    text += fmt::format(
        "{},{},{},{},{:.10g},{},{},{},{},{}\n", name_of(row.path), name_of(row.send),
        name_of(row.protocol), row.bytes, row.time_us, row.samples, spread_text(row.spread),
        row.default_threshold ? std::to_string(*row.default_threshold) : "",
        row.job ? fmt::format("{},{}", row.job->nodes, row.job->ranks_per_node()) : ",",
        name_of(row.origin));
  }
  return text;
}

FileSet dataset_files(const Dataset& dataset) {
  FileSet files{
      {machine_file, to_yaml(machine_document(dataset.machine))},
      {measurements_file, measurements_header() + measurement_lines(dataset.measurements)}};
  if (!dataset.protocols.empty()) files[thresholds_file] = protocols_text(dataset.protocols);
  if (!dataset.traffic.empty()) files[traffic_file] = traffic_text(dataset.traffic);
  if (!dataset.arms.empty()) files[arms_file] = arms_text(dataset.arms);
  return files;
}

}  // namespace hatmpi
