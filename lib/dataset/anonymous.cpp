#include "dataset/anonymous.hpp"

#include <fmt/format.h>

#include <set>

#include "machine/facts.hpp"
#include "support/regex.hpp"

namespace hatmpi {
namespace {

// Only these leave the site, so a new fact stays private until it is listed.
constexpr std::array shared_facts{"cpu.",
                                  "memory_bytes",
                                  "gpu.",
                                  "fabric.kind",
                                  "fabric.adapter",
                                  "fabric.ports",
                                  "fabric.rate_gbps",
                                  "fabric.mtu",
                                  "fabric.lanes",
                                  "fabric.pcie_gbps",
                                  "stack.openmpi",
                                  "stack.ucx",
                                  "stack.pml",
                                  "stack.coll",
                                  "stack.ucc_collectives",
                                  "stack.transports",
                                  "stack.ucx_rndv_rails",
                                  "stack.ucx_eager_rails",
                                  "stack.forced",
                                  "stack.alltoall_max_requests",
                                  "stack.components"};

// Sites often name a partition after its processor or its network.
bool is_hardware_word(const std::string& word) {
  static const Regex pattern(
      "^(amd|epyc|intel|xeon|arm|ibm|nvidia|gold|silver|platinum|grace|cpu|gpu|core|processor|"
      "connectx|mlx[45]|power[0-9]*|x86|ucx|tcp|all|auto|self|[0-9]+[a-z][0-9]*)$");
  return pattern.is_in(word);
}

// Words of the names that must stay behind. Short ones and numbers name nothing by themselves.
std::set<std::string> private_words(const Dataset& dataset, const std::string& user) {
  Strings names{dataset.machine.name, dataset.machine.site, user};
  append(names, dataset.run.hosts);
  for (const auto& figure : dataset.run.health) names.push_back(figure.host);
  std::set<std::string> words;
  for (const auto& word : split(lower(join(names, " ")), " -_.,:;@()+=/")) {
    if (word.size() > 2 && !parse_integer(word) && !is_hardware_word(word)) words.insert(word);
  }
  return words;
}

Machine anonymous_machine(const Machine& machine, const std::set<std::string>& secrets) {
  const auto gives_away = [&](const std::string& text) {
    return has_text(text, "/") ||
           std::any_of(secrets.begin(), secrets.end(),
                       [&](const auto& word) { return has_text(lower(text), word); });
  };
  Machine shared;
  for_each_fact(
      [&](const Fact& fact, auto& kept, const auto& value) {
        const bool is_shared =
            std::any_of(shared_facts.begin(), shared_facts.end(),
                        [&](const char* start) { return fact.key.starts_with(start); });
        constexpr bool is_free_text = std::is_same_v<decltype(value), const Text&> ||
                                      std::is_same_v<decltype(value), const Strings&>;
        if (is_shared && !(is_free_text && gives_away(fact_text(fact_value(value))))) kept = value;
      },
      shared, machine);
  // A build's suffix can name its site.
  for (auto [kept, whole] : {std::pair{&shared.stack.openmpi, machine.stack.openmpi},
                             {&shared.stack.ucx, machine.stack.ucx}}) {
    if (whole) *kept = to_string(parse_version(*whole).value());
  }
  for (const char* kind : {"fat-tree", "dragonfly"}) {
    if (has_text(lower(machine.fabric.topology.value_or("")), kind)) shared.fabric.topology = kind;
  }
  shared.site_rules = machine.site_rules;
  shared.site_han_rules = machine.site_han_rules;
  const std::string hardware =
      fmt::format("{} {} {} {}", shared.cpu.model.value_or(""), cores_of(shared),
                  shared.memory_bytes.value_or(0) / GiB, shared.fabric.rate_gbps.value_or(0));
  shared.name = shared.site = "anonymous-" + sha256(hardware).substr(0, 8);
  return shared;
}

}  // namespace

Dataset anonymous(const Dataset& dataset, const std::string& user) {
  Dataset shared{anonymous_machine(dataset.machine, private_words(dataset, user)),
                 dataset.measurements, dataset.protocols, dataset.withdrawals};
  // Other settings' labels can hold the site's own values. Their races stay behind, so none of them
  // can come back.
  std::erase_if(shared.withdrawals, [](const Withdrawal& withdrawal) {
    return withdrawal.change.kind == ChangeKind::launch &&
           !withdrawal.change.label.starts_with("coll_");
  });
  // A setting's label holds its value, such as a device. Rows that differed in theirs still do.
  std::map<std::string, size_t> numbers;
  for (auto& row : shared.measurements) {
    if (row.settings.empty() || row.settings == default_label ||
        Thresholds::from_label(row.settings))
      continue;
    row.settings = fmt::format("settings={}",
                               numbers.try_emplace(row.settings, numbers.size() + 1).first->second);
  }
  return shared;
}

}  // namespace hatmpi
