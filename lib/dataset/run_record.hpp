#pragma once

#include <vector>

#include "support/files.hpp"
#include "support/names.hpp"

// When and on which nodes a dataset was measured, and how fast each of them was.
namespace hatmpi {

enum class NodeTest { latency, bandwidth, copy, collective };
constexpr auto spellings(NodeTest) {
  return std::array{"latency", "bandwidth", "copy", "collective"};
}
constexpr bool is_between_nodes(NodeTest test) { return test <= NodeTest::bandwidth; }

// A row of health.csv.
struct NodeFigure {
  std::string host;
  NodeTest test{};
  // UCX's device. Empty within a node, and where the job chose its devices itself.
  std::string rail;
  // For bandwidth and the copy, per MiB.
  double time_us = 0;
  bool slow = false;
};

struct RunRecord {
  // As 2026-01-31, or empty.
  std::string date;
  Strings hosts;
  std::vector<NodeFigure> health;
};

inline double gigabits_per_second(double us_per_mebibyte) { return 8e-3 * MiB / us_per_mebibyte; }
// In the test's usual unit, such as "1.2 us" or "96 Gb/s".
std::string figure_text(NodeTest test, double time_us);
// Such as "bandwidth on mlx5_0:1".
std::string test_text(NodeTest test, const std::string& rail);
// A name that stays text in a table and in a hostfile; any other character becomes '_'.
std::string plain_name(std::string name);

inline constexpr const char* run_file = "run.yaml";
inline constexpr const char* health_file = "health.csv";

// Only the files that have something to say.
FileSet run_files(const RunRecord& run);
// From the files that are named as in that folder. Either may be absent.
RunRecord run_in(const FileSet& files, const fs::path& folder);
RunRecord load_run(const fs::path& folder);

}  // namespace hatmpi
