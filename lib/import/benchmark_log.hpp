#pragma once

#include <map>
#include <optional>
#include <string>

#include "dataset/dataset.hpp"

namespace hatmpi {

inline constexpr std::string_view log_conditions_mark = "# hatmpi:";

// What a table times: a collective, or one way of sending. Neither for other benchmarks.
struct LoggedBenchmark {
  std::optional<Collective> collective;
  std::optional<Send> send;
  bool is_known() const { return collective || send; }
};

// One run of one benchmark.
struct LogTable {
  // "file:line" of its column heading.
  std::string place;
  // "osu_allreduce", "PingPong". Empty when the log has no title.
  std::string name;
  LoggedBenchmark benchmark;
  bool is_bandwidth = false;
  bool on_gpu = false;
  // IMB says how many ranks took part, and whether more of the job were idle.
  std::optional<int> ranks;
  bool has_idle_ranks = false;
  // What our own tables say in a comment and OSU's do not: ranks, algorithm and so on.
  std::map<std::string, std::string> conditions;
  // Microseconds for one call or message, by size.
  std::map<Bytes, double> times;
};

// The tables of the OSU and Intel MPI benchmarks in a log, whatever else it holds. Rows that are
// cut short or garbled are left out with a warning; an impossible time is an InputError.
std::vector<LogTable> parse_benchmark_log(std::string_view text, const std::string& source,
                                          Strings& warnings);
// From "osu_bw", "allreduce" or "PingPong".
LoggedBenchmark benchmark_named(std::string_view name);
// "# OSU MPI Allreduce Latency Test".
std::string osu_title(Collective collective);

}  // namespace hatmpi
