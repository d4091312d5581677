#include "bundle/install.hpp"

#include <sys/stat.h>

#include <set>

#include "bundle/bundle.hpp"
#include "bundle/chooser.hpp"
#include "bundle/settings.hpp"
#include "support/error.hpp"
#include "support/folder_update.hpp"
#include "support/log.hpp"

namespace hatmpi {
namespace {

constexpr size_t hash_digits = 12;
// No bundle can have this name.
constexpr const char* default_name = "default";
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

void point_link(const fs::path& link, const fs::path& target) {
  fs::create_directories(link.parent_path());
  const fs::path staging = link.parent_path() / ("." + link.filename().string() + ".new");
  fs::remove(staging);
  fs::create_symlink(target, staging);
  fs::rename(staging, link);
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

// Rolling back must work although a manifest is damaged.
std::string required_module_of(const fs::path& generation) {
  try {
    return load_manifest(generation).required_module;
  } catch (const InputError&) {
    return {};
  }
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
  fs::permissions(scratch.path() / guard_file, enterable & ~fs::perms::owner_write);
  fs::rename(scratch.path(), place);
}

// A site may have adapted its copy, so only one that a release wrote is replaced.
void put_task_prolog(const fs::path& path, const std::string& script) {
  constexpr std::array released{"f116f0ae5c0510e8222a0478f0b1b91e58696f5d200d488d0523f5e9ad976bc5"};
  const std::string present = fs::exists(path) ? read_bytes(path, MiB) : "";
  if (present == script) return;
  if (!present.empty() && !contains(released, sha256(present))) {
    return log_warning(fmt::format(
        "{} was changed by hand, so it stays; compare it with hatmpi's contrib/task-prolog.sh",
        path.string()));
  }
  // Slurm may run it at any moment, so it is executable before it has its name.
  const ScratchFolder scratch(path, "new");
  replace_file(scratch.path(), script);
  fs::permissions(scratch.path(), enterable);
  fs::rename(scratch.path(), path);
}

}  // namespace

Prefix::Prefix(const fs::path& prefix, const fs::path& destdir)
    : prefix_(absolute_path(prefix)),
      staged_(destdir.empty() ? prefix_ : absolute_path(destdir) / prefix_.relative_path()) {
  if (has_control_character(prefix_.string()))
    throw InputError("--prefix cannot hold line breaks or other control characters");
}

std::string Prefix::publish(Manifest manifest, const std::string& task_prolog) const {
  std::string id = id_for(manifest);
  fs::create_directories(staged_);
  const FolderLock lock(staged_);
  const fs::path place = staged_ / "generations" / id;
  manifest.home = home_of(id);
  if (!fs::exists(place)) write_generation(manifest, place);
  if (const Strings edited = edited_files(load_manifest(place), place); !edited.empty()) {
    throw RunError("{} is published already, and someone has changed {}", place.string(),
                   join(edited, ", "));
  }
  const std::string name = name_in(id);
  const FileSet entry_points{
      {"modulefiles/hatmpi/" + id + ".lua",
       read_bytes(place / "modulefiles/hatmpi" / (name + ".lua"), MiB)},
      {"modulefiles-tcl/hatmpi/" + id, read_bytes(place / "modulefiles-tcl/hatmpi" / name, MiB)}};
  replace_files(staged_, entry_points);
  put_task_prolog(staged_ / "task-prolog.sh", task_prolog);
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

Strings Prefix::active_under(const std::string& name) const {
  const auto history = entries_of(staged_ / "history" / name);
  std::vector<fs::path> links(history.rbegin(), history.rend());
  // The first release kept no history of the default.
  if (links.empty() && name == default_name) links = {staged_ / default_name};
  Strings ids;
  std::set<std::string> stacks;
  for (const auto& link : links) {
    const fs::path preflight = link / preflight_file;
    if (fs::exists(preflight) &&
        stacks.insert(versions_required_by(read_bytes(preflight, MiB))).second)
      ids.push_back(generation_behind(link));
  }
  return ids;
}

// The task prolog reads these links' times, to give a job what was active when it started.
void Prefix::add_to_history(const std::string& name, const std::string& id) const {
  const fs::path folder = staged_ / "history" / name;
  const auto earlier = entries_of(folder);
  if (id.empty() || (!earlier.empty() && generation_behind(*earlier.rbegin()) == id)) return;
  point_link(folder / fmt::format("{:06}", earlier.size() + 1), "../../generations/" + id);
}

void Prefix::activate(const std::string& id) const {
  require_generation(id);
  const FolderLock lock(staged_);
  const std::string name = name_in(id);
  add_to_history(name, id);
  point_link(staged_ / "current" / name, "../generations/" + id);
  add_to_history(default_name, generation_behind(staged_ / default_name));
  add_to_history(default_name, id);
  point_link(staged_ / default_name, "generations/" + id);
  write_entry_points();
}

void Prefix::write_entry_points() const {
  std::string lua;
  std::string tcl = "#%Module1.0\n";
  fs::path loaders = default_name;
  for (const auto& history : entries_of(staged_ / "history")) {
    const std::string name = history.filename().string();
    const Strings ids = active_under(name);
    if (ids.empty()) continue;
    std::vector<Candidate> candidates;
    for (const auto& id : ids)
      candidates.push_back({home_of(id), required_module_of(staged_ / "generations" / id)});
    // A chooser is never removed, since someone may have it loaded.
    if (ids.size() > 1) replace_files(staged_, chooser_files(prefix_, name, candidates));
    if (ids.size() > 1 && name == default_name) loaders = chooser_folder(name);
    const std::string module = ids.size() > 1 ? chooser_module(name) : ids[0];
    lua += fmt::format("module_version(\"hatmpi/{}\", \"{}\")\n", module, name);
    tcl += fmt::format("module-version hatmpi/{} {}\n", module, name);
  }
  for (const std::string file : {"env.sh", "env.csh"}) point_link(staged_ / file, loaders / file);
  for (const std::string file : {"unload.sh", "unload.csh"})
    point_link(staged_ / file, fs::path(default_name) / file);
  replace_files(staged_, {{"modulefiles/hatmpi/.modulerc.lua", lua},
                          {"modulefiles-tcl/hatmpi/.modulerc", tcl}});
}

std::vector<Generation> Prefix::generations() const {
  std::map<std::string, Strings> active{{default_name, active_under(default_name)}};
  std::vector<Generation> found;
  for (const auto& path : entries_of(staged_ / "generations")) {
    const std::string id = path.filename().string();
    const std::string name = name_in(id);
    if (!is_published(path) || id != module_name(name) + id.substr(name.size())) continue;
    if (!active.contains(name)) active[name] = active_under(name);
    found.push_back({id, name, contains(active[name], id), contains(active[default_name], id),
                     generation_behind(staged_ / default_name) == id,
                     date_of(path / ".published")});
  }
  return found;
}

}  // namespace hatmpi
