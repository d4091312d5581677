#include "bundle/entry_points.hpp"

#include <fmt/format.h>

#include "bundle/history_file.hpp"
#include "bundle/load_data.hpp"
#include "bundle/loaders.hpp"

namespace hatmpi {
namespace {

using EntryOf = std::function<GenerationEntry(const std::string&)>;

std::string entry_text(const GenerationEntry& entry, const std::string& name,
                       const std::string& share = {}) {
  if (entry.heading.empty()) return {};
  return fmt::format("bundle {}\ndata {}\nnames {}\n{}{}", entry.home.string(), entry.data.string(),
                     name, share, entry.heading);
}

// Where the name has nothing else for the generation's MPI, whose jobs must not fall to another
// build's bundle.
std::string empty_entry(const std::string& id, GenerationEntry entry, const std::string& name,
                        const Rollout& rollout) {
  entry.home = "-";
  return rollout.replaced_by(id, name) ? "" : entry_text(entry, name);
}

// The loader takes the first that fits.
std::string entries_of_name(const std::string& name, const Rollout& rollout,
                            const EntryOf& entry_of) {
  std::string text;
  for (const auto& [id, share] : rollout.trials(name)) {
    text +=
        entry_text(entry_of(id), name, fmt::format("share {} {}\n", share, percent_text(share)));
    text += empty_entry(id, entry_of(id), name, rollout);
  }
  for (const auto& id : rollout.active(name)) text += entry_text(entry_of(id), name);
  return text;
}

Strings generations_named(const std::string& name, const Rollout& rollout) {
  Strings ids = rollout.active(name);
  for (const auto& trial : rollout.trials(name)) ids.push_back(trial.generation);
  return ids;
}

std::string index_of(const Rollout& rollout, const EntryOf& entry_of) {
  std::string text = load_file_title;
  if (const auto time = rollout.off_since()) text += "off " + utc_text(*time) + "\n";
  for (const auto& id : rollout.revoked()) text += fmt::format("revoked {} {}\n", id, name_in(id));
  std::string entries;
  for (const auto& name : rollout.names()) {
    std::set<std::string> lines{"known " + name + "\n"};
    for (const auto& id : generations_named(name, rollout)) {
      if (const std::string partition = audience_in(entry_of(id).heading).partition;
          !partition.empty())
        lines.insert(fmt::format("serves {} {}\n", name, partition));
    }
    text += join({lines.begin(), lines.end()}, "");
    entries += entries_of_name(name, rollout, entry_of);
  }
  for (const auto& id : rollout.revoked()) {
    const GenerationEntry entry = entry_of(id);
    entries += empty_entry(id, entry, name_in(id), rollout);
    if (audience_in(entry.heading).partition.empty())
      entries += empty_entry(id, entry, default_name, rollout);
  }
  for (const auto& id : rollout.offered()) entries += entry_text(entry_of(id), id);
  return text + entries;
}

}  // namespace

Audience audience_in(const std::string& heading) {
  const std::string modules = value_in(heading, "modules");
  return {value_in(heading, "stack"), modules.empty() ? value_in(heading, "requires") : modules,
          value_in(heading, "partition")};
}

FileSet entry_points(const fs::path& prefix, const Rollout& rollout, const EntryOf& entry_of) {
  FileSet files = shell_loaders(prefix);
  files[load_data_file] = index_of(rollout, entry_of);
  Strings names = rollout.names();
  if (!contains(names, default_name)) names.emplace_back(default_name);
  std::map<std::string, std::string> aliases;
  for (const auto& name : names) {
    aliases[name] = name + "-by-mpi";
    files.merge(modulefiles(prefix, aliases[name], {name}));
    for (const Level level : {Level::safe, Level::fast}) {
      const std::string module = (name == default_name ? "" : name + "-") + name_of(level);
      if (!contains(names, module)) files.merge(modulefiles(prefix, module, {name, level}));
    }
    for (const auto& id : generations_named(name, rollout)) {
      for (const auto& layout : split(value_in(entry_of(id).heading, "layouts")))
        files.merge(
            layout_modulefiles(prefix, static_cast<int>(parse_integer(layout).value_or(1))));
    }
  }
  for (const auto& id : rollout.offered()) files.merge(modulefiles(prefix, id, {id}));
  files.merge(module_aliases(aliases));
  return files;
}

}  // namespace hatmpi
