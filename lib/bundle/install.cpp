#include "bundle/install.hpp"

#include <set>

#include "bundle/bundle.hpp"
#include "bundle/settings.hpp"
#include "support/error.hpp"
#include "support/folder_update.hpp"
#include "support/log.hpp"

namespace hatmpi {
namespace {

constexpr size_t hash_digits = 12;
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

void Prefix::activate(const std::string& id) const {
  require_generation(id);
  const FolderLock lock(staged_);
  const std::string name = name_in(id);
  if (generation_behind(staged_ / "current" / name) != id) {
    // The task prolog reads these links' times, to give a job what was active when it started.
    const fs::path history = staged_ / "history" / name;
    fs::create_directories(history);
    const auto earlier = std::distance(fs::directory_iterator(history), fs::directory_iterator());
    point_link(history / fmt::format("{:06}", earlier + 1), "../../generations/" + id);
    point_link(staged_ / "current" / name, "../generations/" + id);
  }
  point_link(staged_ / "default", "generations/" + id);
  for (const std::string file : {"env.sh", "env.csh", "unload.sh", "unload.csh"})
    point_link(staged_ / file, "default/" + file);
  write_module_defaults();
}

void Prefix::write_module_defaults() const {
  std::string lua;
  std::string tcl = "#%Module1.0\n";
  for (const auto& generation : generations()) {
    if (generation.active) {
      lua += fmt::format("module_version(\"hatmpi/{}\", \"{}\")\n", generation.id, generation.name);
      tcl += fmt::format("module-version hatmpi/{} {}\n", generation.id, generation.name);
    }
    if (generation.is_default) {
      lua += fmt::format("module_version(\"hatmpi/{}\", \"default\")\n", generation.id);
      tcl += fmt::format("module-version hatmpi/{} default\n", generation.id);
    }
  }
  replace_files(staged_, {{"modulefiles/hatmpi/.modulerc.lua", lua},
                          {"modulefiles-tcl/hatmpi/.modulerc", tcl}});
}

std::vector<Generation> Prefix::generations() const {
  std::error_code absent;
  std::vector<Generation> found;
  for (const auto& path :
       std::set<fs::path>(fs::directory_iterator(staged_ / "generations", absent), {})) {
    const std::string id = path.filename().string();
    if (!is_published(path) || id != module_name(name_in(id)) + id.substr(name_in(id).size()))
      continue;
    found.push_back({id, name_in(id), generation_behind(staged_ / "current" / name_in(id)) == id,
                     generation_behind(staged_ / "default") == id});
  }
  return found;
}

}  // namespace hatmpi
