#include "bundle/install.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "bundle/bundle.hpp"
#include "bundle/history_file.hpp"
#include "bundle/load_data.hpp"
#include "bundle/loaders.hpp"
#include "bundle/task_prolog.hpp"
#include "decide/levels.hpp"
#include "support/error.hpp"

namespace hatmpi {
namespace {

constexpr auto readable = fs::perms::owner_read | fs::perms::group_read | fs::perms::others_read;
constexpr auto enterable =
    readable | fs::perms::owner_all | fs::perms::group_exec | fs::perms::others_exec;

std::string id_for(Manifest manifest) {
  // Where the working copy happened to be is no part of its content.
  manifest.home = "/";
  manifest.datasets.clear();
  if (manifest.site) manifest.site->file.clear();
  return module_name(manifest.tuning.name) + "-" +
         sha256(render_generation(manifest).at("tuning.yaml")).substr(0, generation_hash_digits);
}

std::string date_of(const fs::path& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 ? date_text(status.st_mtime) : "";
}

// Today's loaders give users an earlier release's generation too, with the rules that it has.
std::string load_file_of_old(const fs::path& place, const fs::path& home) {
  const Manifest manifest = load_manifest(place);
  const LevelVariables settings =
      variables_for(manifest.tuning, {home / rules_file, home / han_rules_file});
  std::vector<LevelToLoad> levels{{Level::fast, settings}};
  if (unsafe_changes(manifest.tuning).empty())
    levels.insert(levels.begin(), {Level::safe, settings});
  return load_file(home, load_data_of(manifest, levels));
}

std::string load_file_name_of_old(const std::string& id) { return loader_folder + id + ".txt"; }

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

void link_latest(const Strings& active, const std::string& link, const std::string& generations,
                 FolderUpdate& update) {
  if (active.empty())
    update.obsolete.push_back(link);
  else
    update.links[link] = generations + active[0];
}

fs::path writable_generations(const fs::path& prefix) {
  fs::path folder = prefix / "generations";
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error && ::access(folder.c_str(), W_OK) != 0) error.assign(errno, std::generic_category());
  if (error)
    throw RunError(
        "cannot write to {}: {}; run this as its owner, or name another folder with --prefix",
        prefix.string(), error.message());
  return folder;
}

}  // namespace

bool is_prefix(const fs::path& folder) { return fs::is_directory(folder / "generations"); }

Prefix::Prefix(const fs::path& prefix, const fs::path& destdir)
    : prefix_(absolute_path(prefix)),
      staged_(destdir.empty() ? prefix_ : absolute_path(destdir) / prefix_.relative_path()) {}

fs::path Prefix::present(const fs::path& name) const {
  return (fs::exists(staged_ / name) || !fs::exists(prefix_ / name) ? staged_ : prefix_) / name;
}

std::string Prefix::publish(Manifest manifest) const {
  require_carriable(prefix_);
  std::string id = id_for(manifest);
  const fs::path place = writable_generations(staged_) / id;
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

// A stage that was not made from the prefix as it is now would undo what has happened there since.
std::vector<Event> Prefix::history() const {
  std::vector<Event> staged = load_history(staged_);
  if (!is_staged()) return staged;
  std::vector<Event> real = load_history(prefix_);
  const auto are_same = [](const Event& a, const Event& b) {
    return a.kind == b.kind && a.generation == b.generation;
  };
  const bool continues = real.size() <= staged.size() &&
                         std::equal(real.begin(), real.end(), staged.begin(), are_same);
  return continues ? staged : real;
}

Rollout Prefix::rollout_after(const std::vector<Event>& events) const {
  return Rollout([this](const std::string& id) { return audience_of(id); }, events);
}

const GenerationEntry& Prefix::entry_of(const std::string& id) const {
  const auto [found, is_new] = entries_.try_emplace(id, GenerationEntry{home_of(id)});
  GenerationEntry& entry = found->second;
  if (!is_new) return entry;
  const fs::path own = place_of(id) / load_data_file;
  entry.data = fs::exists(own) ? entry.home / load_data_file : prefix_ / load_file_name_of_old(id);
  try {
    entry.heading = heading_in(fs::exists(own) ? read_bytes(own, max_yaml_bytes)
                                               : load_file_of_old(place_of(id), entry.home));
  } catch (const InputError&) {
    entry.heading.clear();
  }
  return entry;
}

void Prefix::change(const std::vector<Event>& events) const {
  const FolderLock lock(writable_generations(staged_));
  finish_interrupted_update(staged_);
  std::vector<Event> all = history();
  Rollout state = rollout_after(all);
  const std::time_t now = std::time(nullptr);
  for (Event event : events) {
    event.time = now;
    if (state.apply(event)) all.push_back(event);
  }
  FolderUpdate update{retired_prolog(present(prolog_file)),
                      {},
                      {},
                      {"retired-", prolog_file, chooser_file, loader_folder}};
  update.files[history_file] = to_yaml(history_document(all));
  update.files.merge(
      entry_points(prefix_, state, [this](const std::string& id) { return entry_of(id); }));
  for (const auto& id : state.offered()) {
    if (!entry_of(id).heading.empty() && !fs::exists(place_of(id) / load_data_file)) {
      update.files[load_file_name_of_old(id)] = load_file_of_old(place_of(id), home_of(id));
      update.first.insert(update.first.begin(), load_file_name_of_old(id));
    }
    link_latest(state.active(name_in(id)), "current/" + name_in(id), "../generations/", update);
  }
  link_latest(state.active(default_name), default_name, "generations/", update);
  update_folder(staged_, update);
}

std::vector<Generation> Prefix::generations() const {
  const Rollout state = rollout();
  const Strings defaults = state.active(default_name);
  std::set<std::string> ids;
  for (const fs::path& root : {staged_, prefix_}) {
    for (const auto& path : visible_entries(root / "generations")) {
      if (is_published(path) && is_generation_id(path.filename())) ids.insert(path.filename());
    }
  }
  std::vector<Generation> found;
  for (const auto& id : ids) {
    const std::string name = name_in(id);
    found.push_back({id, name, contains(state.active(name), id), contains(defaults, id),
                     !defaults.empty() && defaults[0] == id, date_of(place_of(id) / ".published")});
    for (const auto& trial : state.trials(name)) {
      if (trial.generation == id) found.back().share = trial.share;
    }
    found.back().is_revoked = state.revoked().contains(id);
  }
  return found;
}

std::vector<Generation> Prefix::active_generations() const {
  std::vector<Generation> found = generations();
  std::erase_if(found, [](const Generation& one) {
    return !one.active && !one.is_default_for_its_mpi && one.share == 0;
  });
  return found;
}

Strings Prefix::problems() const {
  Strings found;
  if (fs::exists(staged_ / "partitions") && fs::exists(staged_ / chooser_file)) {
    found =
        split(run({{"/bin/sh", staged_ / chooser_file, "check"}, current_environment()}, 60).output,
              "\n");
  }
  if (const fs::path prolog = staged_ / prolog_file; can_hang_jobs(prolog)) {
    found.push_back(prolog.string() +
                    " can hang jobs; installing or activating any bundle here makes it harmless");
  }
  if (const auto time = rollout().off_since()) {
    found.push_back(
        fmt::format("no job gets a bundle, because hatmpi was turned off at {}; --on undoes that",
                    utc_text(*time)));
  }
  return found;
}

}  // namespace hatmpi
