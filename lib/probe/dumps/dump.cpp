#include "probe/dumps/dump.hpp"

#include <cmath>

#include "machine/facts.hpp"
#include "probe/dumps/lscpu.hpp"
#include "probe/dumps/node_blocks.hpp"
#include "probe/fabric.hpp"
#include "probe/system_listing.hpp"
#include "probe/topology.hpp"
#include "support/error.hpp"
#include "support/pasted.hpp"

namespace hatmpi {
namespace {

constexpr size_t max_ports = 256;
constexpr std::ptrdiff_t max_dump_lines = 1'000'000;

std::vector<Machine> take_topologies(Strings& lines, const std::string& source) {
  std::vector<Machine> machines;
  for (size_t i = 0; i < lines.size() && machines.size() <= max_tool_outputs; ++i) {
    const size_t start = std::min(lines[i].find("<topology>"), lines[i].find("<topology v"));
    if (start == std::string::npos) continue;
    const std::string place = fmt::format("{}:{}", source, i + 1);
    lines[i].erase(0, start);
    std::string xml;
    constexpr std::string_view closing = "</topology>";
    for (; i < lines.size(); ++i) {
      const std::string line = std::exchange(lines[i], {});
      const size_t end = line.find(closing);
      xml += line.substr(0, end == std::string::npos ? end : end + closing.size()) + '\n';
      if (end != std::string::npos) break;
    }
    if (i == lines.size()) throw InputError("{}: the hwloc XML is cut short", place);
    machines.push_back(read_topology(xml, place));
  }
  return machines;
}

void add_new(Strings& names, const Strings& more) {
  for (const auto& name : more) {
    if (!contains(names, name)) names.push_back(name);
  }
}

// Keeps the first plausible value of each fact, and notes those that contradict it.
class FactMerger {
 public:
  FactMerger(Strings& warnings, Strings& contradictions)
      : warnings_(warnings), contradictions_(contradictions) {}

  auto from(const std::string& source, const std::string& prefix) {
    return [this, source, prefix](const Fact& fact, auto& mine, const auto& theirs) {
      if (!is_known(theirs)) return;
      // One file's errors add to another's.
      if constexpr (std::is_same_v<decltype(mine), Strings&>) {
        if (fact.key == "system.symptoms") return add_new(mine, theirs);
      }
      if (accepts(fact, prefix, source, fact_value(mine), fact_value(theirs))) mine = theirs;
    };
  }

 private:
  bool accepts(const Fact& fact, const std::string& prefix, const std::string& source,
               const Document& mine, const Document& theirs) {
    const std::string key = prefix + std::string(fact.key);
    if (!is_plausible(fact, theirs)) {
      warnings_.push_back(
          fmt::format("{}: ignoring {} {}, which cannot be", source, key, cite(fact_text(theirs))));
      return false;
    }
    const auto first = sources_.try_emplace(key, source).first;
    if (mine.is_null()) return true;
    if (!agree(mine, theirs) && first->second != contradicted) {
      contradictions_.push_back(fmt::format(
          "{} is {} in {} but {} in {}; keeping the first. Are these from one kind of node?", key,
          cite(fact_text(mine)), std::exchange(first->second, contradicted),
          cite(fact_text(theirs)), source));
    }
    return false;
  }

  // lscpu rounds cache sizes.
  static bool agree(const Document& a, const Document& b) {
    if (!a.is_number()) return split(lower(fact_text(a))) == split(lower(fact_text(b)));
    const double slack = a.get<double>() > 1e5 ? 0.05 * a.get<double>() : 0;
    return std::abs(a.get<double>() - b.get<double>()) <= slack;
  }

  static constexpr const char* contradicted = "";
  Strings& warnings_;
  Strings& contradictions_;
  std::map<std::string, std::string> sources_;
};

// These look like InfiniBand or RoCE to a tool that does not show the vendor or transport.
bool is_told_by_device(std::optional<FabricKind> kind) {
  return kind == FabricKind::omnipath || kind == FabricKind::efa || kind == FabricKind::iwarp;
}

void merge_port(Port& mine, Port theirs, const std::string& source, FactMerger& merger) {
  if (is_told_by_device(theirs.kind) && mine.kind) mine.kind = theirs.kind;
  if (is_told_by_device(mine.kind)) theirs.kind = mine.kind;
  // A port that is down shows an idle rate, which is not the rate it has when up.
  if (mine.is_active() && theirs.state && !theirs.is_active()) {
    theirs.rate_gbps.reset();
    theirs.lanes.reset();
  }
  if (theirs.driver) mine.driver = theirs.driver;
  if (theirs.system_guid) mine.system_guid = theirs.system_guid;
  if (theirs.why_not_for_mpi) mine.why_not_for_mpi = theirs.why_not_for_mpi;
  if (mine.why_not_for_mpi) mine.kind = theirs.kind = std::nullopt;
  mine.device = theirs.device;
  mine.number = theirs.number;
  for_each_port_fact(merger.from(source, fmt::format("port {}:{} ", mine.device, mine.number)),
                     mine, theirs);
}

// Intel's "@ 2.70GHz" is the nominal clock, where lscpu's maximum includes turbo.
Count clock_in_name(const std::string& model) {
  if (!has_text(model, "@") || !model.ends_with("GHz")) return std::nullopt;
  const auto ghz = parse_number(trim(replace_all(model.substr(model.rfind('@') + 1), "GHz", "")));
  return ghz >= 0.1 && ghz <= 20.0 ? Count(std::llround(*ghz * 1000)) : std::nullopt;
}

}  // namespace

bool Dumps::read(std::string_view text, const std::string& source, std::string& unread) {
  if (count_lines(text) > max_dump_lines) {
    throw InputError("{}: more than the limit of {} lines", source, max_dump_lines);
  }
  const size_t earlier = sightings_.size();
  const auto add_all = [&](Sighting::Tool tool, std::vector<Machine> machines) {
    if (sightings_.size() - earlier + machines.size() > max_tool_outputs)
      throw InputError("{}: more than the limit of {} tool outputs", source, max_tool_outputs);
    for (auto& machine : machines) add({tool, source, std::move(machine)});
  };
  Strings lines = pasted_lines(text);
  near_misses_.read(lines, source);
  const bool shows_gpus = gpus_.read(lines);
  const bool shows_adapters = adapters_.read(lines);
  Machine system;
  // In a copy of sysfs, only the file's name says what its one word means.
  const bool is_attribute =
      !lines.empty() && trim(text) == trim(lines[0]) && split(text).size() == 1;
  read_system_listing(
      is_attribute ? Strings{"/sys/" + fs::path(source).filename().string() + ":" + trim(text)}
                   : lines,
      system);
  if (has_facts(system)) add({Sighting::Tool::stack, source, std::move(system)});
  add_all(Sighting::Tool::hwloc, take_topologies(lines, source));
  add_all(Sighting::Tool::lscpu, take_lscpu(lines));
  std::vector<Machine> stacks;
  const bool has_settings = stack_.take(lines, source, stacks);
  add_all(Sighting::Tool::stack, std::move(stacks));
  if (auto ports = take_ports_of_one_node(lines, source, odd_nodes_); !ports.empty())
    add({Sighting::Tool::port_listing, source, {.ports = std::move(ports)}});
  for (const auto& line : lines) {
    if (!trim(line).empty()) unread += line + '\n';
  }
  return sightings_.size() > earlier || has_settings || shows_gpus || shows_adapters;
}

Machine Dumps::combine(const FindCopy& find_copy, Strings& warnings, Strings& odd_nodes) const {
  append(odd_nodes, odd_nodes_);
  std::multimap<Sighting::Tool, const Sighting*> by_trust;
  for (const auto& sighting : sightings_) by_trust.emplace(sighting.tool, &sighting);
  Machine machine;
  FactMerger merger(warnings, odd_nodes);
  std::map<std::pair<std::string, int>, Port> ports;
  for (const auto& entry : by_trust) {
    const Sighting& sighting = *entry.second;
    for_each_fact(merger.from(sighting.source, ""), machine, sighting.machine);
    for (const auto& port : sighting.machine.ports) {
      if (!is_plausible({}, port.device)) continue;
      merge_port(ports[{port.device, port.number}], port, sighting.source, merger);
      if (ports.size() > max_ports) {
        throw InputError("{}: more than the limit of {} ports", sighting.source, max_ports);
      }
    }
  }
  for (const auto& entry : ports) machine.ports.push_back(entry.second);
  if (const Count nominal = clock_in_name(machine.cpu.model.value_or(""))) {
    machine.cpu.clock_mhz = nominal;
  }
  gpus_.apply_to(machine);
  adapters_.apply_to(machine);
  stack_.apply_sections(machine, warnings);
  append(warnings, describe_fabric(machine));
  stack_.describe(find_copy, machine, warnings);
  append(warnings, near_misses_.warnings(machine));
  return machine;
}

}  // namespace hatmpi
