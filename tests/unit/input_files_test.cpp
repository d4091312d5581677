#include "dataset/dataset_file.hpp"
#include "import/log_import.hpp"
#include "import/osu_table.hpp"
#include "machine/machine_file.hpp"
#include "testing.hpp"

namespace hatmpi {
namespace {

constexpr const char* plain_header =
    "collective,algorithm,segment_bytes,ranks,nodes,bytes,time_us,statistic,samples\n";
constexpr const char* plain_row = "allreduce,ring,0,64,2,4096,12.25,rank_mean,2\n";

std::string csv_error(const std::string& text) {
  return input_error_of([&] { parse_measurements(text, "m.csv"); });
}

std::string machine_error(const std::string& text) {
  return input_error_of([&] { read_machine(YamlNode::parse(text, "m.yaml")); });
}

void expect_message(const std::string& message, const std::string& place,
                    const std::string& cause) {
  INFO(message << "\nexpected " << place << " and " << cause);
  CHECK(message.starts_with(place));
  CHECK(has_text(message, cause));
}

}  // namespace

TEST_CASE("measurements are read as spreadsheets save them") {
  const std::string plain = std::string(plain_header) + plain_row;
  const TemporaryFolder folder;
  for (const std::string& text : Strings{
           plain, "\xEF\xBB\xBF" + replace_all(plain, "\n", "\r\n"), replace_all(plain, "\n", "\r"),
           replace_all(plain, ",", "\t"), replace_all(replace_all(plain, ",", ";"), ".", ","),
           "Runs of March, rack 4\n\n" + plain + ",,,,,,,,\n\n# done\n" + plain_header,
           std::string(
               "Time us,Samples,Statistic,BYTES,Nodes,Ranks,Segment-Bytes,Algorithm,Collective\n") +
               "\"12,25\", 2 ,Rank_Mean,4096.0,2,64,0,RING,Allreduce"}) {
    INFO(text);
    replace_files(folder.path(),
                  {{machine_file, "format: 1\nname: a\n"}, {measurements_file, text}});
    CHECK(measurement_lines(load_dataset(folder.path()).measurements) ==
          "allreduce,ring,0,64,2,4096,12.25,rank_mean,2,measured,,,,,,0,\n");
  }
  const auto rows = parse_protocols(
      "Send;Path;Protocol;Bytes;Samples;Time_us\r\nWindowed;Inter;Eager;1024;3;0,885\r\n", "t");
  CHECK(protocols_text(rows).ends_with("\ninter,windowed,eager,1024,0.885,3,,,,,measured\n"));
}

TEST_CASE("a bad measurement is reported with its file, line and cause") {
  for (const auto& [from, to, cause] :
       std::vector<std::array<const char*, 3>>{{"12.25", "NaN", "time_us is 'NaN'"},
                                               {"12.25", "-1", "time_us is '-1'"},
                                               {"12.25", "12,25", "decimal comma"},
                                               {"12.25", "\"1,225\"", "thousands"},
                                               {"4096", "4.096", "digits only"},
                                               {"ring", "rings", "did you mean 'ring'"},
                                               {"ring", "\"ri\nng\"", "not closed"},
                                               {"allreduce", "#N/A", "'#N/A'"},
                                               {"64,2", "64,65", "nodes is '65'"}}) {
    expect_message(
        csv_error(std::string(plain_header) + plain_row + replace_all(plain_row, from, to)),
        "m.csv:3: ", cause);
  }
  expect_message(csv_error(replace_all(plain_header, "ranks", "rank")),
                 "m.csv:1: ", "'ranks' is missing");
  expect_message(csv_error("threshold," + std::string(plain_header) + "=1+1," + plain_row),
                 "m.csv:2: ", "'=1+1'");
  expect_message(csv_error(plain_header + std::string(max_csv_rows, '\n')), "m.csv: ", "limit");
  expect_message(csv_error(plain_header + std::string(70'000, 'x')), "m.csv:2: ", "limit");
}

TEST_CASE("a machine file is read as people type it, and written back the same") {
  const Machine machine = read_machine(
      YamlNode::parse("---\r\nName: 'no'\r\n\r\nFORMAT: 1 # ours\r\ncpu: {Cores: '128', model: "
                      "~}\r\nmemory_bytes: 256 GiB\r\n"
                      "fabric: {kind: Omni-Path, rate_gbps: 12.5}\r\nstack: {ucx: 1.20}\r\n",
                      "m.yaml"));
  const std::string text = to_yaml(machine_document(machine));
  CHECK(text ==
        "format: 1\nname: \"no\"\nsite: \"no\"\ncpu:\n  cores: 128\nmemory_bytes: 274877906944\n"
        "fabric:\n  kind: omnipath\n  rate_gbps: 12.5\nstack:\n  ucx: \"1.20\"\n");
  CHECK(to_yaml(machine_document(read_machine(YamlNode::parse(text, "m.yaml")))) == text);
}

TEST_CASE("a bad machine file is reported with its line and cause") {
  const std::string start = "format: 1\nname: a\n";
  expect_message(machine_error(start + "cpu:\n  coers: 4\n"), "m.yaml:4: ", "did you mean 'cores'");
  expect_message(machine_error(start + "fabirc:\n"), "m.yaml:3: ", "did you mean 'fabric'");
  expect_message(machine_error("format: 2\nname: a\nnew: 1\n"), "m.yaml:1: ", "newer");
  expect_message(machine_error(start + "name: b\n"), "m.yaml:3: ", "twice");
  expect_message(machine_error(start + "cpu: {cores: 0}\n"), "m.yaml:3: ", "cores is '0'");
  expect_message(machine_error(start + "fabric: {rate_gbps: .nan}\n"), "m.yaml:3: ", "'.nan'");
  expect_message(machine_error(start + "---\n" + start), "m.yaml:4: ", "second");
  expect_message(machine_error(start + "cpu:\n\tcores: 4\n"), "m.yaml:4: ", "tabs");
  expect_message(machine_error("Our bring-up nodes\n" + start), "m.yaml:", "title");
  expect_message(machine_error("```yaml\n" + start + "```\n"), "m.yaml:1: ", "code fence");
  expect_message(machine_error("format:\xC2\xA0"
                               "1\nname: a\n"),
                 "m.yaml:", "no-break space");
  expect_message(machine_error(start + "site: caf\xE9\n"), "m.yaml:3: ", "UTF-8");
  expect_message(machine_error("# nothing\n"), "m.yaml:1: ", "empty");
}

TEST_CASE("YAML past its limits is refused") {
  for (const size_t depth : {40, 5000}) {
    expect_message(machine_error(std::string(depth, '[') + std::string(depth, ']')),
                   "m.yaml:1: ", "nested deeper");
  }
  expect_message(machine_error("a: &a [*a]\n"), "m.yaml:1: ", "nested deeper");
  expect_message(machine_error(std::string(max_yaml_values + 1, '[')), "m.yaml: ", "limit");
  std::string aliases = "a0: &a0 " + std::string(10'000, 'x') + "\n";
  for (int i = 1; i < 20; ++i)
    aliases += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}]\n", i, i - 1);
  expect_message(machine_error(aliases), "m.yaml:", "aliases");
}

TEST_CASE("our OSU tables import back without flags") {
  std::vector<Measurement> rows;
  for (const auto collective : tunable_collectives()) {
    for (const Choice& choice : {Choice{}, Choice{Component::tuned, 2, {1024, 8}}}) {
      for (const Bytes bytes : {0, 4096}) {
        if (collective == Collective::barrier && bytes > 0) continue;
        rows.push_back(
            {{collective, {9, 4}, bytes}, choice, 1.25 + static_cast<double>(rows.size())});
        rows.back().origin = Origin::simulated;
        rows.back().settings = "intra:65536/inter:16384";
      }
    }
  }
  const std::string text = format_osu_tables(rows);
  CHECK(has_text(text,
                 "# OSU MPI Allreduce Latency Test\n# Size       Avg Latency(us)\n0                "
                 "       1.25\n"));
  Strings warnings;
  const ImportedRows back =
      import_logs({{"log", parse_benchmark_log(text, "log", warnings)}}, {}, {}, warnings);
  Strings expected = lines_of(measurement_lines(rows));
  Strings found = lines_of(measurement_lines(back.measurements));
  std::sort(expected.begin(), expected.end());
  std::sort(found.begin(), found.end());
  CHECK(found == expected);
  CHECK(warnings.empty());
}

}  // namespace hatmpi
