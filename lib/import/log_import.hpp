#pragma once

#include "import/benchmark_log.hpp"
#include "support/files.hpp"

namespace hatmpi {

// What logs leave unsaid. What a log or its file name does say comes first.
struct ImportOptions {
  std::optional<int> ranks, nodes, ranks_per_node;
  // A name, an Open MPI id, or "default".
  std::string algorithm;
  Bytes segment_bytes = 0;
  // For tables without a title.
  std::string benchmark;
  // UCX_RNDV_THRESH during the run.
  std::string threshold;
  std::optional<Path> path;
  // Only this table of each file, counted from 1.
  std::optional<int> run;
};

struct LogFile {
  fs::path path;
  std::vector<LogTable> tables;
};

struct ImportedRows {
  std::vector<Measurement> measurements;
  std::vector<ProtocolMeasurement> protocols;
  int runs = 0;
};

// Log files, and folders of them such as the output of ompi-collectives-tuning.
std::vector<LogFile> read_logs(const Strings& paths, Strings& warnings);
// One row for each point, with the median over runs. Throws InputError, naming the flag that is
// needed, for a table that cannot be placed.
ImportedRows import_logs(const std::vector<LogFile>& logs, const ImportOptions& options,
                         const Machine& machine, Strings& warnings);
// So that importing a log twice changes nothing. Returns how many rows it dropped.
size_t drop_rows_already_in(const Dataset& dataset, ImportedRows& rows);

}  // namespace hatmpi
