// Beyond not crashing, whatever a parser accepts must be written in a form that reads back.
#include "dataset/dataset_file.hpp"
#include "dataset/traffic_file.hpp"
#include "impact/impact_text.hpp"
#include "import/log_import.hpp"
#include "launch/allocation.hpp"
#include "machine/machine_file.hpp"
#include "openmpi/releases.hpp"
#include "openmpi/rules/han_rules.hpp"
#include "openmpi/rules/lint.hpp"
#include "openmpi/rules/reader.hpp"
#include "probe/dumps/dump.hpp"
#include "probe/llm/llm.hpp"
#include "probe/llm/redact.hpp"
#include "replay/replay_result.hpp"
#include "replay/trace_file.hpp"
#include "simulate/traced_collectives.hpp"
#include "support/error.hpp"

namespace hatmpi {
namespace {

template <typename Read>
void must_read_back(const std::string& written, const Read& read) {
  try {
    read(written, "written");
  } catch (const InputError& error) {
    throw std::logic_error(fmt::format("{} in:\n{}", error.what(), written));
  }
}

void must_read_back(Machine machine) {
  if (machine.name.empty()) machine.name = "fuzz";
  must_read_back(to_yaml(machine_document(machine)),
                 [](const std::string& text, const char* source) {
                   read_machine(YamlNode::parse(text, source));
                 });
}

void must_read_back(const std::vector<Measurement>& rows) {
  must_read_back(measurements_header() + measurement_lines(rows), parse_measurements);
}

}  // namespace

void fuzz_rules(const std::string& text) {
  lint_rules(text, Version{4 + static_cast<int>(text.size() % 3), 1, 8}, false);
  try {
    const HanRules han = read_han_rules(text, openmpi_5);
    if (read_han_rules(write_han_rules(han, openmpi_5), openmpi_5) != han) std::abort();
  } catch (const InputError&) {
    // Most text is not han's.
  }
  const ParsedRules parsed = read_rules(text);
  if (!parsed.problems.empty()) return;
  if (!read_rules(write_rules(parsed.rules, Dialect::classic_v2)).problems.empty()) {
    throw std::logic_error("accepted rules do not read back");
  }
}

void fuzz_csv(const std::string& text) {
  if (has_text(text, "traffic")) {
    must_read_back(traffic_text(parse_traffic(text, "fuzz")), parse_traffic);
  } else if (has_text(text, "protocol")) {
    must_read_back(protocols_text(parse_protocols(text, "fuzz")), parse_protocols);
  } else {
    must_read_back(parse_measurements(text, "fuzz"));
  }
}

void fuzz_machine(const std::string& text) {
  must_read_back(read_machine(YamlNode::parse(text, "fuzz")));
}

void fuzz_hostfile(const std::string& text) { parse_hosts(text, "fuzz"); }

void fuzz_dump(const std::string& text) {
  // The XML parser is hwloc's.
  if (has_text(text, "</topology>")) return;
  Strings warnings;
  Dumps dumps;
  std::string unread;
  dumps.read(text, "fuzz", unread);
  must_read_back(dumps.combine([](const fs::path&) { return std::nullopt; }, warnings, warnings));
}

void fuzz_log(const std::string& text) {
  Strings warnings;
  const ImportOptions options{8, {}, 4, "default", 0, "osu_bw", "16K", Path::inter};
  const ImportedRows rows =
      import_logs({{"fuzz", parse_benchmark_log(text, "fuzz", warnings)}}, options, {}, warnings);
  must_read_back(rows.measurements);
  must_read_back(protocols_text(rows.protocols), parse_protocols);
}

// Without the last line, whose checksum no fuzzer would guess.
void fuzz_trace(const std::string& text) {
  const CallTrace trace = parse_call_trace(text + "end " + sha256(text), "fuzz");
  must_read_back(trace_text(trace), parse_call_trace);
  replay_text(trace, {{1}});
  const TracedCollectives collectives(trace, trace.nodes, 0);
  for (const auto& part : collectives.parts_of(0)) collectives.schedule_of(part, {});
}

void fuzz_accounting(const std::string& text) {
  impact_text(impact_of({{"new", "", {}, {{0, all_jobs / 2}}}}, parse_accounting(text, "fuzz")));
}

// A model's answer on the first line, then the notes.
void fuzz_notes(const std::string& text) {
  const size_t end = std::min(text.find('\n'), text.size());
  Machine machine;
  accept_llm_facts(Document::parse(text.substr(0, end), nullptr, false), redact(text.substr(end)),
                   machine);
  must_read_back(machine);
}

}  // namespace hatmpi
