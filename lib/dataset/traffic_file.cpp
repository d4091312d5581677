#include "dataset/traffic_file.hpp"

#include <fmt/format.h>

#include "dataset/columns.hpp"

namespace hatmpi {
namespace {

constexpr const char* failed_job = "failed";

CsvColumns traffic_columns() {
  return {{"nodes", "ranks_per_node", "settings", "launch", "traffic", "bytes", "time_us",
           "control_us"},
          {"first_nodes"}};
}

TrafficTiming traffic_in(const CsvRow& row) {
  TrafficTiming result{
      {job_in(row), row.one_of<Traffic>("traffic"), row.integer("bytes", 0, max_message_bytes)},
      label_in(row, "settings"),
      count_in(row, "launch")};
  if (row.has("first_nodes"))
    result.point.first_nodes =
        static_cast<int>(row.integer("first_nodes", 0, result.point.job.nodes));
  if (lower(row.text("time_us")) == failed_job) return result;
  result.time_us = time_in(row);
  result.control_us = time_in(row, "control_us");
  return result;
}

}  // namespace

std::vector<TrafficTiming> parse_traffic(std::string_view text, const std::string& source) {
  std::vector<TrafficTiming> rows;
  parse_csv(text, source, traffic_columns(),
            [&](const CsvRow& row) { rows.push_back(traffic_in(row)); });
  return rows;
}

std::vector<TrafficTiming> load_traffic(const fs::path& dataset) {
  const fs::path path = dataset / traffic_file;
  if (!fs::exists(path)) return {};
  return parse_traffic(read_text(path, max_csv_bytes), path.string());
}

std::string traffic_text(const std::vector<TrafficTiming>& rows) {
  std::string text = traffic_columns().header();
  for (const auto& [point, settings, launch, time_us, control_us] : rows) {
    text += fmt::format("{},{},{},{},{},{},{},{}\n", point.job.nodes, point.job.ranks_per_node(),
                        settings, launch, name_of(point.traffic), point.bytes,
                        time_us ? fmt::format("{:.10g},{:.10g}", *time_us, control_us)
                                : fmt::format("{},", failed_job),
                        point.first_nodes > 0 ? std::to_string(point.first_nodes) : "");
  }
  return text;
}

}  // namespace hatmpi
