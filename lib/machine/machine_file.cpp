#include "machine/machine_file.hpp"

#include <cmath>

#include "machine/facts.hpp"
#include "openmpi/releases.hpp"
#include "openmpi/rules/reader.hpp"
#include "support/error.hpp"

namespace hatmpi {
namespace {

std::string one_line(const YamlNode& node, const Fact& fact = {}) {
  std::string text = trim(node.text());
  if (!is_plausible(fact, text)) {
    node.fail(fmt::format("{} must be one line of UTF-8, at most {} bytes", node.key(),
                          fact.longest_text));
  }
  return text;
}

void read_fact(const YamlNode& node, const Fact& fact, Text& value) {
  value = one_line(node, fact);
  if ((fact.key == "stack.openmpi" || fact.key == "stack.ucx") && !parse_version(*value)) {
    node.fail(node.key() + " is " + cite(*value) + "; expected a version such as 4.1.6");
  }
  if (fact.key == "stack.pml" || fact.key == "stack.ucx_protocols") value = lower(*value);
}

void read_fact(const YamlNode& node, const Fact& fact, Count& value) {
  const auto min = std::llround(fact.min);
  value =
      fact.key.ends_with("_bytes") ? node.bytes(min) : node.integer(min, std::llround(fact.max));
}

void read_fact(const YamlNode& node, const Fact& fact, Quantity& value) {
  value = node.number(fact.min, fact.max);
}

void read_fact(const YamlNode& node, const Fact& /*fact*/, std::optional<FabricKind>& value) {
  value = from_name<FabricKind>(replace_all(node.text(), "-", ""));
  if (!value) value = node.one_of<FabricKind>();
}

void read_fact(const YamlNode& node, const Fact& /*fact*/, Strings& value) {
  for (const auto& text : node.texts()) {
    value.push_back(lower(text));
    if (value.back().find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") !=
        std::string::npos) {
      node.fail(node.key() + " holds " + cite(text) + ", which is not a plain name");
    }
  }
}

Port read_port(const YamlNode& node) {
  Port port{one_line(node.at("device")), node.at("port").count(0, 255)};
  Strings keys{"device", "port"};
  for_each_port_fact(
      [&](const Fact& fact, auto& value) {
        keys.emplace_back(fact.key);
        if (const YamlNode* found = node.find(fact.key)) read_fact(*found, fact, value);
      },
      port);
  node.allow_only(keys);
  return port;
}

void read_facts(const YamlNode& root, Machine& machine) {
  Strings top_keys{"format",         "name",          "site",  "site_rules",
                   "site_han_rules", "site_settings", "ports", "origins"};
  std::map<std::string, Strings> section_keys;
  for_each_fact(
      [&](const Fact& fact, auto& value) {
        const Strings path = split(fact.key, ".");
        if (!contains(top_keys, path[0])) top_keys.push_back(path[0]);
        const YamlNode* node = root.find(path[0]);
        if (node != nullptr && path.size() > 1) {
          section_keys[path[0]].push_back(path[1]);
          node = node->find(path[1]);
        }
        if (node != nullptr) read_fact(*node, fact, value);
      },
      machine);
  root.allow_only(top_keys);
  for (const auto& [section, keys] : section_keys) root.at(section).allow_only(keys);
}

void read_site_setting(const YamlNode& node, Machine& machine) {
  node.allow_only({"variable", "value", "undone_by"});
  SiteSetting& setting = machine.site_settings[variable_in(node.at("variable"))];
  setting.value = one_line(node.at("value"));
  for (const auto& entry : node.items_at("undone_by")) {
    entry.allow_only({"variable", "value"});
    setting.undone_by[variable_in(entry.at("variable"))] = plain_value_in(entry.at("value"));
  }
}

Document site_setting_document(const std::string& name, const SiteSetting& setting) {
  Document entry{{"variable", name}, {"value", setting.value}};
  for (const auto& [variable, value] : setting.undone_by)
    entry["undone_by"].push_back({{"variable", variable}, {"value", value}});
  return entry;
}

// The rules file on one line, which keeps the machine file short and needs no second parser.
std::string on_one_line(const std::string& rules) {
  Strings parts;
  for (const auto& line : lines_of(rules)) {
    if (auto content = trim(line.substr(0, line.find('#'))); !content.empty())
      parts.push_back(content);
  }
  return join(parts, "; ");
}

}  // namespace

std::string variable_in(const YamlNode& node) {
  if (!is_library_variable(node.text()))
    node.fail(cite(node.text()) + " is not a variable of UCX, UCC or Open MPI");
  return node.text();
}

std::string plain_value_in(const YamlNode& node) {
  if (!is_plain_value(node.text()))
    node.fail(cite(node.text()) + " must be one word, without quotes or shell characters");
  return node.text();
}

Machine read_machine(const YamlNode& root) {
  root.require_format(machine_format);
  Machine machine;
  read_facts(root, machine);
  machine.name = one_line(root.at("name"));
  machine.site = root.find("site") != nullptr ? one_line(root.at("site")) : machine.name;
  for (const auto& port : root.items_at("ports")) machine.ports.push_back(read_port(port));
  for (const auto& setting : root.items_at("site_settings")) read_site_setting(setting, machine);
  if (const YamlNode* origins = root.find("origins")) {
    for (const auto& entry : origins->entries()) machine.origins[entry.key()] = entry.text();
  }
  if (const YamlNode* rules = root.find("site_rules")) {
    const ParsedRules parsed = read_rules(replace_all(rules->text(), ";", "\n"));
    if (!parsed.problems.empty()) rules->fail("site_rules: " + parsed.problems[0].message);
    machine.site_rules = parsed.rules;
  }
  if (const YamlNode* rules = root.find("site_han_rules")) {
    const std::string text = replace_all(rules->text(), ";", "\n");
    try {
      machine.site_han_rules = read_han_rules(text, openmpi_5);
    } catch (const InputError& error) {
      rules->fail(fmt::format("site_han_rules, {}", error.what()));
    }
  }
  return machine;
}

Machine load_machine(const fs::path& path) { return read_machine(YamlNode::load(path)); }

Document machine_document(const Machine& machine) {
  Document document{{"format", machine_format}, {"name", machine.name}};
  if (!machine.site.empty()) document["site"] = machine.site;
  for_each_fact(
      [&](const Fact& fact, const auto& value) {
        if (!is_known(value)) return;
        const Strings path = split(fact.key, ".");
        (path.size() > 1 ? document[path[0]][path[1]] : document[path[0]]) = fact_value(value);
      },
      machine);
  if (!machine.site_rules.empty())
    document["site_rules"] = on_one_line(write_rules(machine.site_rules, Dialect::classic_v2));
  if (!machine.site_han_rules.empty())
    document["site_han_rules"] = on_one_line(write_han_rules(machine.site_han_rules, openmpi_5));
  for (const auto& [name, setting] : machine.site_settings)
    document["site_settings"].push_back(site_setting_document(name, setting));
  for (const auto& port : machine.ports) {
    Document entry{{"device", port.device}, {"port", port.number}};
    for_each_port_fact(
        [&](const Fact& fact, const auto& value) {
          if (is_known(value)) entry[std::string(fact.key)] = fact_value(value);
        },
        port);
    document["ports"].push_back(entry);
  }
  if (!machine.origins.empty()) document["origins"] = machine.origins;
  return document;
}

}  // namespace hatmpi
