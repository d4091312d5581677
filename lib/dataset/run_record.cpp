#include "dataset/run_record.hpp"

#include <fmt/format.h>

#include "dataset/columns.hpp"
#include "support/document.hpp"
#include "support/yaml.hpp"

namespace hatmpi {
namespace {

constexpr int run_format = 1;

enum class NodeVerdict { ok, slow };
constexpr auto spellings(NodeVerdict) { return std::array{"ok", "slow"}; }

CsvColumns health_columns() { return {{"host", "test", "time_us", "verdict"}, {"rail"}}; }

NodeFigure figure_in(const CsvRow& row) {
  return {plain_name(row.text("host")), row.one_of<NodeTest>("test"), plain_name(row.text("rail")),
          time_in(row), row.one_of<NodeVerdict>("verdict") == NodeVerdict::slow};
}

}  // namespace

std::string figure_text(NodeTest test, double time_us) {
  const double gigabits = gigabits_per_second(time_us);
  const auto shown = [](double value, const char* unit) {
    return fmt::format("{:g} {}", round_to_digits(value, 3), unit);
  };
  if (test == NodeTest::copy) return shown(gigabits / 8, "GB/s");
  if (test != NodeTest::bandwidth) return shown(time_us, "us");
  return gigabits < 1 ? shown(1e3 * gigabits, "Mb/s") : shown(gigabits, "Gb/s");
}

std::string test_text(NodeTest test, const std::string& rail) {
  constexpr std::array names{"latency", "bandwidth", "memory copy", "small Allreduce"};
  return names.at(static_cast<size_t>(test)) + (rail.empty() ? "" : " on " + rail);
}

std::string plain_name(std::string name) {
  for (char& c : name) {
    const bool is_inner_mark = &c != name.data() && has_text(".-:", {&c, 1});
    if (std::isalnum(static_cast<unsigned char>(c)) == 0 && !is_inner_mark) c = '_';
  }
  return name;
}

FileSet run_files(const RunRecord& run) {
  FileSet files;
  if (!run.date.empty())
    files[run_file] = to_yaml({{"format", run_format}, {"date", run.date}, {"hosts", run.hosts}});
  if (run.health.empty()) return files;
  std::string& table = files[health_file] = health_columns().header();
  for (const auto& [host, test, rail, time_us, slow] : run.health) {
    table += fmt::format("{},{},{:.5g},{},{}\n", host, name_of(test), time_us,
                         name_of(slow ? NodeVerdict::slow : NodeVerdict::ok), rail);
  }
  return files;
}

RunRecord run_in(const FileSet& files, const fs::path& folder) {
  RunRecord run;
  if (const std::string name = folder / run_file; files.contains(name)) {
    const YamlNode root = YamlNode::parse(files.at(name), name);
    root.require_format(run_format);
    root.allow_only({"format", "date", "hosts"});
    run.date = root.at("date").text();
    if (has_control_character(run.date)) root.at("date").fail("date must be one line");
    for (const auto& host : root.texts_at("hosts")) run.hosts.push_back(plain_name(host));
  }
  if (const std::string name = folder / health_file; files.contains(name)) {
    parse_csv(files.at(name), name, health_columns(),
              [&](const CsvRow& row) { run.health.push_back(figure_in(row)); });
  }
  return run;
}

RunRecord load_run(const fs::path& folder) {
  FileSet files;
  for (const auto& [name, limit] :
       {std::pair{run_file, max_yaml_bytes}, {health_file, max_csv_bytes}}) {
    if (fs::exists(folder / name)) files[folder / name] = read_text(folder / name, limit);
  }
  return run_in(files, folder);
}

}  // namespace hatmpi
