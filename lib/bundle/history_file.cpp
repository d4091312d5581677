#include "bundle/history_file.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <cmath>

#include "bundle/bundle.hpp"
#include "bundle/loaders.hpp"
#include "support/yaml.hpp"

namespace hatmpi {
namespace {

constexpr int history_format = 1;

Event read_event(const YamlNode& node) {
  node.allow_only({"time", "change", "generation", "default", "percent"});
  const auto time = parse_time(node.at("time").text());
  if (!time) node.at("time").fail("time must be such as 2026-01-31T12:00:00Z");
  Event event{*time, node.at("change").one_of<Event::Kind>()};
  if (event.kind < Event::Kind::off) event.generation = node.at("generation").text();
  if (event.kind < Event::Kind::off && !is_generation_id(event.generation))
    node.fail(cite(event.generation) + " is no generation's name");
  event.moves_default = node.find("default") != nullptr && node.at("default").flag();
  if (event.kind == Event::Kind::shared)
    event.share = static_cast<int>(std::lround(node.at("percent").number(0, 100) * all_jobs / 100));
  return event;
}

Event event_of_link(const fs::path& link, Event::Kind kind, const std::string& generation) {
  struct stat status {};
  ::lstat(link.c_str(), &status);
  return {status.st_mtime, kind, generation};
}

Event activation_by(const fs::path& link) {
  return event_of_link(link, Event::Kind::activated, fs::read_symlink(link).filename());
}

// Those kept a numbered link for each activation of a name and, from the second release on, of the
// default.
std::vector<Event> history_in_links(const fs::path& prefix) {
  std::vector<Event> of_default;
  for (const auto& link : visible_entries(prefix / "history" / default_name))
    of_default.push_back(activation_by(link));
  if (of_default.empty() && fs::is_symlink(prefix / default_name))
    of_default = {activation_by(prefix / default_name)};
  std::vector<Event> events;
  const auto add = [&](const Event& event) {
    if (std::none_of(of_default.begin(), of_default.end(),
                     [&](const Event& other) { return other.generation == event.generation; }))
      events.push_back(event);
  };
  for (const auto& module : visible_entries(prefix / "modulefiles-tcl/hatmpi")) {
    if (is_published(prefix / "generations" / module.filename()))
      add(event_of_link(module, Event::Kind::published, module.filename()));
  }
  for (const auto& folder : visible_entries(prefix / "history")) {
    for (const auto& link : visible_entries(folder)) add(activation_by(link));
  }
  for (Event& event : of_default) event.moves_default = true;
  append(events, of_default);
  return events;
}

}  // namespace

std::vector<Event> load_history(const fs::path& prefix) {
  if (!fs::exists(prefix / history_file)) return history_in_links(prefix);
  const YamlNode root = YamlNode::load(prefix / history_file);
  root.require_format(history_format);
  root.allow_only({"format", "changes"});
  std::vector<Event> events;
  for (const auto& node : root.items_at("changes")) events.push_back(read_event(node));
  return events;
}

Document history_document(const std::vector<Event>& events) {
  Document list = Document::array();
  for (const Event& event : events) {
    Document entry{{"time", utc_text(event.time)}, {"change", name_of(event.kind)}};
    if (!event.generation.empty()) entry["generation"] = event.generation;
    if (event.moves_default) entry["default"] = true;
    if (event.share > 0) entry["percent"] = 100.0 * event.share / all_jobs;
    list.push_back(entry);
  }
  return {{"format", history_format}, {"changes", list}};
}

std::string percent_text(int share) { return fmt::format("{:g}", 100.0 * share / all_jobs); }

}  // namespace hatmpi
