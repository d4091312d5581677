#include "bundle/install.hpp"

#include <sys/stat.h>

#include <set>

#include "bundle/bundle.hpp"
#include "bundle/load_data.hpp"
#include "bundle/loaders.hpp"
#include "decide/levels.hpp"
#include "launch/loader_scripts.hpp"
#include "support/error.hpp"
#include "support/log.hpp"
#include "support/yaml.hpp"

namespace hatmpi {
namespace {

constexpr size_t hash_digits = 12;
constexpr const char* prolog_file = "task-prolog.sh";
constexpr auto readable = fs::perms::owner_read | fs::perms::group_read | fs::perms::others_read;
constexpr auto enterable =
    readable | fs::perms::owner_all | fs::perms::group_exec | fs::perms::others_exec;

std::string name_in(const std::string& id) {
  return id.substr(0, id.size() - std::min(id.size(), hash_digits + 1));
}

std::string id_for(Manifest manifest) {
  // Where the working copy happened to be is no part of its content.
  manifest.home = "/";
  manifest.datasets.clear();
  return module_name(manifest.tuning.name) + "-" +
         sha256(render_generation(manifest).at("tuning.yaml")).substr(0, hash_digits);
}

std::string generation_behind(const fs::path& link) {
  std::error_code absent;
  return fs::read_symlink(link, absent).filename().string();
}

std::set<fs::path> entries_of(const fs::path& folder) {
  std::error_code absent;
  std::set<fs::path> entries(fs::directory_iterator(folder, absent), {});
  std::erase_if(entries,
                [](const fs::path& path) { return path.filename().string().starts_with('.'); });
  return entries;
}

std::string date_of(const fs::path& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 ? date_text(status.st_mtime) : "";
}

// Today's loaders give users an earlier release's generation too, with the rules that it has.
std::string load_data_of_old(const Manifest& manifest, const fs::path& home) {
  const LevelVariables settings =
      variables_for(manifest.tuning, {home / rules_file, home / han_rules_file});
  std::vector<LevelToLoad> levels{{Level::fast, settings}};
  if (unsafe_changes(manifest.tuning).empty())
    levels.insert(levels.begin(), {Level::safe, settings});
  return load_data_of(manifest, levels);
}

void write_generation(Manifest& manifest, const fs::path& place) {
  // One name for every generation, so that the next install clears what a killed one left.
  const ScratchFolder scratch(place.parent_path() / "generation", "new");
  FileSet files = render_generation(manifest);
  files[".published"] = "";
  replace_files(scratch.path(), files);
  fs::permissions(scratch.path(), enterable);
  for (const auto& entry : fs::recursive_directory_iterator(scratch.path())) {
    fs::permissions(entry.path(), entry.is_directory() ? enterable : readable);
  }
  fs::rename(scratch.path(), place);
}

bool is_released_prolog(const std::string& script) {
  constexpr std::array released{"f116f0ae5c0510e8222a0478f0b1b91e58696f5d200d488d0523f5e9ad976bc5",
                                "47f7c70255f659a78245caffe57f858892b3fede1a531b11b9509331b95c5306"};
  return script == loader_script(prolog_file) || contains(released, sha256(script));
}

// A site's slurm.conf may name it, so it stays, and does nothing. One that was adapted would end
// every step once it met a generation that it does not know, so only a copy of it is kept.
FileSet retired_prolog(const fs::path& path) {
  FileSet files{{prolog_file, loader_script(prolog_file)}};
  if (!fs::exists(path) || is_released_prolog(read_bytes(path, MiB))) return files;
  const std::string script = read_bytes(path, MiB);
  const std::string copy = fmt::format("retired-{}-{}", sha256(script).substr(0, 8), prolog_file);
  files[copy] = script;
  log_warning(fmt::format(
      "{} was changed by hand, and now does nothing; move your own lines from {} to a task prolog "
      "of your own",
      path.string(), copy));
  return files;
}

}  // namespace

Prefix::Prefix(const fs::path& prefix, const fs::path& destdir)
    : prefix_(absolute_path(prefix)),
      staged_(destdir.empty() ? prefix_ : absolute_path(destdir) / prefix_.relative_path()) {}

std::string Prefix::publish(Manifest manifest) const {
  require_carriable(prefix_);
  std::string id = id_for(manifest);
  const fs::path place = staged_ / "generations" / id;
  fs::create_directories(place.parent_path());
  const FolderLock lock(place.parent_path());
  manifest.home = home_of(id);
  if (!fs::exists(place)) write_generation(manifest, place);
  if (const Strings edited = edited_files(load_manifest(place), place); !edited.empty()) {
    throw RunError("{} is published already, and someone has changed {}", place.string(),
                   join(edited, ", "));
  }
  return id;
}

void Prefix::require_generation(const std::string& id) const {
  Strings known;
  for (const auto& generation : generations()) known.push_back(generation.id);
  if (known.empty()) throw InputError("nothing is installed in {}", staged_.string());
  if (!contains(known, id))
    throw InputError("there is no generation {}; {}", cite(id), suggest(id, known));
}

Manifest Prefix::manifest_of(const std::string& id) const {
  return load_manifest(staged_ / "generations" / id);
}

Prefix::History Prefix::history() const {
  History history;
  for (const auto& folder : entries_of(staged_ / "history")) {
    for (const auto& link : entries_of(folder))
      history[folder.filename().string()].push_back(generation_behind(link));
  }
  // The first release kept no history of the default.
  if (const std::string id = generation_behind(staged_ / default_name);
      !id.empty() && !history.contains(default_name))
    history[default_name] = {id};
  return history;
}

std::string Prefix::load_data(const std::string& id) const {
  const fs::path place = staged_ / "generations" / id;
  try {
    return fs::exists(place / load_data_file)
               ? load_data_in(read_bytes(place / load_data_file, max_yaml_bytes))
               : load_data_of_old(load_manifest(place), home_of(id));
  } catch (const InputError&) {
    return {};
  }
}

Strings Prefix::active_among(const Strings& activated) const {
  Strings ids;
  std::set<std::string> seen;
  std::set<std::string> stacks{""};
  for (auto id = activated.rbegin(); id != activated.rend(); ++id) {
    if (seen.insert(*id).second && stacks.insert(stack_in(load_data(*id))).second)
      ids.push_back(*id);
  }
  return ids;
}

// The modules only name a bundle, and settings.txt says which generation that is. So one rename
// moves every user, also behind a cache of modules.
FileSet Prefix::entry_points(const History& history) const {
  FileSet files = shell_loaders(prefix_);
  std::string data = load_data_heading();
  std::map<std::string, std::string> aliases;
  for (const auto& [name, activated] : history) {
    for (const auto& id : active_among(activated))
      data += load_section(home_of(id), {name}, load_data(id));
    aliases[name] = name + "-by-mpi";
    files.merge(modulefiles(prefix_, aliases[name], name));
    for (const Level level : {Level::safe, Level::fast}) {
      const std::string module = (name == default_name ? "" : name + "-") + name_of(level);
      if (!history.contains(module)) files.merge(modulefiles(prefix_, module, name, level));
    }
  }
  files[load_data_file] = data;
  files.merge(module_aliases(aliases));
  return files;
}

void Prefix::offer(const std::string& id, bool activates) const {
  require_generation(id);
  const FolderLock lock(staged_ / "generations");
  finish_interrupted_update(staged_);
  FolderUpdate update{
      retired_prolog(staged_ / prolog_file), {}, {}, {"retired-", prolog_file, loader_folder}};
  History all = history();
  const std::string name = name_in(id);
  for (const auto& one : activates ? Strings{name, default_name} : Strings{}) {
    Strings& ids = all[one];
    if (ids.empty() || ids.back() != id) ids.push_back(id);
    for (size_t i = entries_of(staged_ / "history" / one).size(); i < ids.size(); ++i)
      update.links[fmt::format("history/{}/{:06}", one, i + 1)] = "../../generations/" + ids[i];
  }
  if (activates) {
    update.links["current/" + name] = "../generations/" + id;
    update.links[default_name] = "generations/" + id;
  }
  update.files.merge(entry_points(all));
  if (fs::exists(staged_ / "generations" / id / chooser_file))
    update.files.merge(modulefiles(home_of(id), id, default_name));
  update_folder(staged_, update);
}

std::vector<Generation> Prefix::generations() const {
  History active;
  for (const auto& [name, activated] : history()) active[name] = active_among(activated);
  std::vector<Generation> found;
  for (const auto& path : entries_of(staged_ / "generations")) {
    const std::string id = path.filename().string();
    const std::string name = name_in(id);
    if (!is_published(path) || id != module_name(name) + id.substr(name.size())) continue;
    found.push_back({id, name, contains(active[name], id), contains(active[default_name], id),
                     generation_behind(staged_ / default_name) == id,
                     date_of(path / ".published")});
  }
  return found;
}

std::vector<Generation> Prefix::active_generations() const {
  std::vector<Generation> found = generations();
  std::erase_if(found,
                [](const Generation& one) { return !one.active && !one.is_default_for_its_mpi; });
  return found;
}

Strings Prefix::problems() const {
  Strings found;
  if (fs::exists(staged_ / "partitions") && fs::exists(staged_ / chooser_file)) {
    found =
        split(run({{"/bin/sh", staged_ / chooser_file, "check"}, current_environment()}, 60).output,
              "\n");
  }
  if (const fs::path prolog = staged_ / prolog_file;
      fs::exists(prolog) && read_bytes(prolog, MiB) != loader_script(prolog_file)) {
    found.push_back(prolog.string() +
                    " can hang jobs; installing or activating any bundle here makes it harmless");
  }
  return found;
}

}  // namespace hatmpi
