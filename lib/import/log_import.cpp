#include "import/log_import.hpp"

#include <cmath>
#include <limits>
#include <set>

#include "dataset/dataset_file.hpp"
#include "import/contradictions.hpp"
#include "import/inference.hpp"
#include "numerics/statistics.hpp"
#include "openmpi/releases.hpp"
#include "settings/ucx_defaults.hpp"
#include "support/error.hpp"
#include "support/folder_walk.hpp"
#include "support/text.hpp"

namespace hatmpi {
namespace {

constexpr Bytes max_log_bytes = 256 * MiB;
constexpr Bytes never_rendezvous = std::numeric_limits<Bytes>::max();

// ompi-collectives-tuning names its files <algorithm id>_<ranks>ranks_run<n>.out.
struct SweepName {
  std::string algorithm;
  int ranks = 0;
};

std::optional<SweepName> sweep_name_of(const fs::path& path) {
  const Strings parts = split(path.filename().string(), "_");
  if (parts.size() != 3 || !parts[1].ends_with("ranks") || !parts[2].starts_with("run")) return {};
  const auto ranks = parse_integer(replace_all(parts[1], "ranks", ""));
  if (!parse_integer(parts[0]) || !(ranks >= 1 && ranks <= max_ranks)) return std::nullopt;
  return SweepName{parts[0], static_cast<int>(*ranks)};
}

[[noreturn]] void ask_for(const LogTable& table, std::string_view what, std::string_view flag) {
  throw InputError("{}: the log does not say {}; give {}", table.place, what, flag);
}

// Nothing for UCX's own choice.
std::optional<Bytes> threshold_given(const std::string& text) {
  if (text.empty() || lower(text) == "default" || lower(text) == "auto") return std::nullopt;
  if (lower(text) == "inf") return never_rendezvous;
  if (const auto bytes = parse_bytes(text)) return bytes;
  throw InputError("--threshold is {}; expected default, inf, or a size such as 0 or 16K",
                   cite(text));
}

Shape shape_of(const LogTable& table, std::optional<int> logged, const ImportOptions& options) {
  std::int64_t ranks = logged.value_or(options.ranks.value_or(0));
  if (ranks == 0)
    ranks = std::int64_t{options.nodes.value_or(0)} * options.ranks_per_node.value_or(0);
  if (ranks == 0)
    ask_for(table, "how many ranks ran", "--ranks N with --nodes N or --ranks-per-node N");
  if (ranks > max_ranks) throw InputError("more than the limit of {} ranks", max_ranks);
  Shape shape{static_cast<int>(ranks), options.nodes.value_or(0)};
  // A sweep over rank counts does not fill the same nodes at every step.
  const bool whole_job = !table.has_idle_ranks && (!logged || table.ranks);
  if (options.ranks_per_node && (logged || !options.nodes)) {
    return Shape::packed(shape.ranks, *options.ranks_per_node);
  }
  if (shape.nodes == 0 || (!whole_job && shape.nodes > 1)) {
    ask_for(table, "how the ranks were placed",
            whole_job ? "--ranks-per-node N or --nodes N" : "--ranks-per-node N");
  }
  if (shape.nodes > shape.ranks ||
      shape.ranks_per_node() > options.ranks_per_node.value_or(max_ranks)) {
    throw InputError("{}: {} ranks do not fit the --nodes and --ranks-per-node given", table.place,
                     ranks);
  }
  return shape;
}

Choice choice_named(const LogTable& table, Collective collective, const std::string& name,
                    Bytes segment) {
  if (name.empty())
    ask_for(table, "which algorithm ran", "--algorithm default, or the one that was forced");
  auto choice = name == "0" ? Choice{} : parse_choice(collective, name);
  if (const Algorithm* forced = find_forced_algorithm(collective, name);
      forced != nullptr && !choice)
    choice = Choice::tuned(forced->id);
  if (!choice) {
    Strings known = algorithm_names(collective);
    known.emplace_back("default");
    throw InputError("{}: {} has no algorithm {}; {}", table.place, name_of(collective), cite(name),
                     suggest(name, known));
  }
  if (segment > GiB) throw InputError("--segment-bytes is over the limit of 1 GiB");
  if (choice->component != Component::tuned) return *choice;
  return choice->with(Parameter::segment_bytes, static_cast<int>(segment));
}

// Our own comment holds columns of measurements.csv, so that file's reader checks them.
Measurement row_from_conditions(const LogTable& table, Collective collective) {
  std::string names = "collective,bytes,time_us,samples";
  std::string values = name_of(collective) + ",0,1,1";
  for (const auto& [name, value] : table.conditions) {
    names += "," + name;
    values += "," + value;
  }
  return parse_measurements(names + '\n' + values, table.place + ": in the hatmpi comment").at(0);
}

Path path_of(const LogTable& table, const ImportOptions& options) {
  if (options.path) return *options.path;
  // IMB times its first two ranks, which most launchers put on one node.
  const bool is_unclear = table.has_idle_ranks && options.nodes > 1 && options.ranks_per_node != 1;
  if (options.nodes && !is_unclear) return options.nodes == 1 ? Path::intra : Path::inter;
  if (options.ranks_per_node == 1) return Path::inter;
  if (options.ranks_per_node && options.ranks == 2) return Path::intra;
  ask_for(table, "whether the two ranks shared a node", "--path intra or --path inter");
}

// Runs of the same thing, which the median sums up.
class Repeats {
 public:
  void add(const LogTable& table) {
    std::vector<double> ratios;
    for (const auto& [bytes, time] : table.times) {
      auto& earlier = times_[bytes];
      if (!earlier.empty()) ratios.push_back(time / earlier[0]);
      earlier.push_back(time);
    }
    if (first_.empty()) first_ = table.place;
    const double factor = ratios.empty() ? 1 : std::exp(std::abs(std::log(median(ratios))));
    if (factor > widest_.first) widest_ = {factor, table.place};
  }

  template <typename Row, typename Place>
  void sum_up(Row row, const Place& place, std::vector<Row>& rows, Strings& warnings) const {
    for (const auto& [bytes, times] : times_) {
      place(row, bytes);
      row.time_us = round_to_digits(median(times), 10);
      row.samples = static_cast<std::int64_t>(times.size());
      rows.push_back(row);
    }
    if (widest_.first < 3) return;
    warnings.push_back(fmt::format(
        "{} and {} are taken for repeats but differ {:.0f}-fold; if their ranks, nodes or settings "
        "differed, import each alone (--run N)",
        first_, widest_.second, widest_.first));
  }

 private:
  std::map<Bytes, std::vector<double>> times_;
  std::string first_;
  std::pair<double, std::string> widest_;
};

class LogImporter {
 public:
  LogImporter(const ImportOptions& options, const Machine& machine, Strings& warnings)
      : options_(options),
        machine_(machine),
        threshold_(threshold_given(options.threshold)),
        openmpi_(parse_version(machine.stack.openmpi.value_or(""))),
        warnings_(warnings) {}

  void add(const LogTable& table, const fs::path& path) {
    const LoggedBenchmark benchmark = benchmark_of(table, path);
    if (table.on_gpu) return skip(table, "it times GPU buffers");
    if (!benchmark.is_known())
      return skip(table, cite(table.name) +
                             " is not a blocking collective, a ping-pong or a one-way stream");
    if (benchmark.collective)
      return add_collective(table, *benchmark.collective, sweep_name_of(path));
    if (table.ranks > 2) return skip(table, "it times several pairs of ranks at once");
    if (options_.threshold.empty()) {
      ask_for(table, "which rendezvous threshold was in force",
              "--threshold default, or UCX_RNDV_THRESH's value");
    }
    const Path between = path_of(table, options_);
    const Text contradiction =
        between == Path::inter
            ? contradiction_between_nodes(table, *benchmark.send, threshold_ == never_rendezvous,
                                          machine_)
            : std::nullopt;
    if (contradiction)
      skip(table, *contradiction);
    else
      pairs_[{between, *benchmark.send}].add(table);
    ++runs_;
  }

  ImportedRows finish() {
    if (runs_ == 0) {
      throw InputError("{}", skipped_.empty()
                                 ? "no such run in any log"
                                 : skipped_.begin()->second.first +
                                       ": cannot import this table: " + skipped_.begin()->first);
    }
    for (const auto& [reason, where] : skipped_) {
      warnings_.push_back(fmt::format("{}: leaving out {}: {}", where.first,
                                      quantity(where.second, "table"), reason));
    }
    ImportedRows rows{.runs = runs_};
    for (const auto& entry : collectives_) {
      const auto place = [](Measurement& row, Bytes bytes) {
        row.cell.bytes = row.cell.collective == Collective::barrier ? 0 : bytes;
      };
      entry.second.second.sum_up(entry.second.first, place, rows.measurements, warnings_);
    }
    for (const auto& [key, repeats] : pairs_) {
      const auto place = [this](ProtocolMeasurement& row, Bytes bytes) {
        row.bytes = bytes;
        row.protocol = !threshold_           ? Protocol::site_default
                       : bytes < *threshold_ ? Protocol::eager
                                             : Protocol::rendezvous;
      };
      repeats.sum_up(ProtocolMeasurement{key.first, key.second}, place, rows.protocols, warnings_);
    }
    if (!threshold_) infer_between_nodes(rows.protocols);
    return rows;
  }

 private:
  // Not within a node, because the value would act between nodes too.
  void infer_between_nodes(std::vector<ProtocolMeasurement>& rows) {
    std::map<Bytes, double> times;
    for (const auto& row : rows) {
      if (row.path == Path::inter && row.send == Send::blocking) times[row.bytes] = row.time_us;
    }
    if (times.empty() || machine_.stack.pml.value_or("ucx") != "ucx") return;
    const Bytes switch_bytes = default_blocking_threshold(machine_);
    const auto inferred = infer_protocols(times, Path::inter, switch_bytes);
    append(rows, inferred);
    if (inferred.empty()) {
      warnings_.push_back(fmt::format(
          "no threshold can be inferred: that takes rising times from 1 KiB or less up to four "
          "times UCX's own threshold, which is {}",
          format_bytes(switch_bytes)));
    }
  }

  LoggedBenchmark benchmark_of(const LogTable& table, const fs::path& path) const {
    if (!table.name.empty()) return table.benchmark;
    LoggedBenchmark benchmark = benchmark_named(options_.benchmark);
    if (sweep_name_of(path) && !benchmark.is_known()) {
      benchmark = benchmark_named(absolute_path(path).parent_path().filename().string());
    }
    if (!benchmark.is_known())
      ask_for(table, "which benchmark ran", "--benchmark, such as osu_bw or osu_allreduce");
    if (table.is_bandwidth != (benchmark.send == Send::windowed)) {
      throw InputError("{}: these are not the columns of {}", table.place,
                       cite(options_.benchmark));
    }
    return benchmark;
  }

  void skip(const LogTable& table, const std::string& reason) {
    ++skipped_.try_emplace(reason, table.place, 0).first->second.second;
  }

  void add_collective(const LogTable& table, Collective collective,
                      const std::optional<SweepName>& sweep) {
    // Before 4.1 the built-in choice was another, and a gain over it would flatter us.
    if (sweep && sweep->algorithm == "0" && !(openmpi_ >= oldest_openmpi)) {
      return skip(table,
                  "algorithm 0 counts as the default only when the machine file names Open MPI 4.1 "
                  "or later");
    }
    Measurement row;
    if (table.conditions.empty()) {
      const auto ranks = table.ranks || !sweep ? table.ranks : sweep->ranks;
      row.cell = {collective, shape_of(table, ranks, options_)};
      row.choice = choice_named(table, collective, sweep ? sweep->algorithm : options_.algorithm,
                                options_.segment_bytes);
      row.statistic = Statistic::rank_mean;
      if (threshold_) {
        const std::string size =
            *threshold_ == never_rendezvous ? "inf" : std::to_string(*threshold_);
        row.settings = fmt::format("intra:{0}/inter:{0}", size);
      }
    } else {
      row = row_from_conditions(table, collective);
    }
    auto& entry = collectives_[{row.cell, row.choice, row.statistic, row.origin, row.settings}];
    entry.first = row;
    entry.second.add(table);
    ++runs_;
  }

  const ImportOptions& options_;
  const Machine& machine_;
  std::optional<Bytes> threshold_;
  std::optional<Version> openmpi_;
  Strings& warnings_;
  int runs_ = 0;
  std::map<std::tuple<Cell, Choice, Statistic, Origin, std::string>,
           std::pair<Measurement, Repeats>>
      collectives_;
  std::map<std::pair<Path, Send>, Repeats> pairs_;
  // By reason: the first table and how many.
  std::map<std::string, std::pair<std::string, int>> skipped_;
};

// A sweep's folder also holds scripts and reports.
std::vector<fs::path> logs_in(const fs::path& folder) {
  std::vector<fs::path> files = find_entries(folder);
  const auto is_sweep = [](const fs::path& path) { return sweep_name_of(path).has_value(); };
  if (std::any_of(files.begin(), files.end(), is_sweep))
    std::erase_if(files, std::not_fn(is_sweep));
  return files;
}

}  // namespace

std::vector<LogFile> read_logs(const Strings& paths, Strings& warnings) {
  std::vector<LogFile> logs;
  std::set<fs::path> seen;
  Strings without_results;
  size_t rows = 0;
  for (const auto& given : paths) {
    const bool is_folder = fs::is_directory(given);
    for (const auto& path : is_folder ? logs_in(given) : std::vector<fs::path>{given}) {
      if (!seen.insert(absolute_path(path)).second) continue;
      const auto text =
          is_folder ? read_if_text(path, max_log_bytes, warnings) : read_text(path, max_log_bytes);
      if (!text) continue;
      logs.push_back({path, parse_benchmark_log(*text, path.string(), warnings)});
      if (logs.back().tables.empty()) without_results.push_back(path.string());
      for (const auto& table : logs.back().tables) rows += table.times.size();
      if (rows > max_csv_rows)
        throw InputError("{}: more than the limit of {} rows", given, max_csv_rows);
    }
  }
  if (rows == 0) {
    throw InputError("{}: no results of the OSU or Intel MPI benchmarks found{}", join(paths, ", "),
                     warnings.empty() ? "" : "; " + warnings[0]);
  }
  if (!without_results.empty()) {
    warnings.push_back(fmt::format("no results in {}, such as {}",
                                   quantity(without_results.size(), "file"), without_results[0]));
  }
  return logs;
}

ImportedRows import_logs(const std::vector<LogFile>& logs, const ImportOptions& options,
                         const Machine& machine, Strings& warnings) {
  LogImporter importer(options, machine, warnings);
  for (const auto& log : logs) {
    int run = 0;
    for (const auto& table : log.tables) {
      ++run;
      if (!options.run || options.run == run) importer.add(table, log.path);
    }
  }
  return importer.finish();
}

size_t drop_rows_already_in(const Dataset& dataset, ImportedRows& rows) {
  std::set<std::string> present;
  for (const auto& row : dataset.measurements) present.insert(measurement_lines({&row, 1}));
  for (const auto& row : dataset.protocols) present.insert(protocols_text({row}));
  const auto is_present = [&](const auto& row) { return present.contains(protocols_text({row})); };
  std::erase_if(rows.protocols,
                [&](const auto& row) { return row.origin == Origin::inferred && is_present(row); });
  return std::erase_if(rows.measurements,
                       [&](const auto& row) {
                         return present.contains(measurement_lines({&row, 1}));
                       }) +
         std::erase_if(rows.protocols, is_present);
}

}  // namespace hatmpi
