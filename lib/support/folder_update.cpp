#include "support/folder_update.hpp"

#include <csignal>

#include "support/error.hpp"

namespace hatmpi {
namespace {

constexpr const char* being_written = ".hatmpi-new";
// Renaming the one to the other is the moment from which the update counts.
constexpr const char* being_moved = ".hatmpi-ready";
constexpr const char* steps_file = ".steps";

// Ctrl-C and a scheduler's first warning wait until the files are in order.
class HeldSignals {
 public:
  HeldSignals() {
    sigset_t held;
    sigemptyset(&held);
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&held, number);
    pthread_sigmask(SIG_BLOCK, &held, &earlier_);
  }
  ~HeldSignals() { pthread_sigmask(SIG_SETMASK, &earlier_, nullptr); }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;

 private:
  sigset_t earlier_{};
};

fs::path scratch_name(const fs::path& beside, const std::string& purpose) {
  const fs::path full = absolute_path(beside);
  return full.parent_path() /
         fmt::format(".{}.hatmpi-{}", full.filename().string().substr(0, 200), purpose);
}

void write_tree(const fs::path& folder, const FolderUpdate& update) {
  replace_files(folder, update.files);
  for (const auto& [name, content] : update.files) {
    if (!content.starts_with("#!")) continue;
    // Whoever may read it may run it.
    const auto readable = static_cast<unsigned>(fs::status(folder / name).permissions()) & 0444U;
    fs::permissions(folder / name, static_cast<fs::perms>(readable >> 2U), fs::perm_options::add);
  }
  for (const auto& [name, target] : update.links) {
    fs::create_directories((folder / name).parent_path());
    fs::create_symlink(target, folder / name);
  }
}

// One line per name: '+' to move it into place, '-' to remove it.
std::string steps_of(const fs::path& folder, const FolderUpdate& update) {
  std::multimap<size_t, std::string> by_turn;
  for (const auto* names : {&update.links, &update.files}) {
    for (const auto& entry : *names) {
      const fs::path path = folder / entry.first;
      // Whatever could stop the moves halfway is found before the first.
      fs::create_directories(path.parent_path());
      if (fs::is_directory(fs::symlink_status(path)))
        throw RunError("cannot write {}: it is a folder", path.string());
      size_t turn = 0;
      while (turn < update.first.size() && !entry.first.starts_with(update.first[turn])) ++turn;
      by_turn.emplace(turn + (path.filename().string().starts_with('.') ? 1 : 0), entry.first);
    }
  }
  std::string steps;
  for (const auto& entry : by_turn) steps += "+" + entry.second + "\n";
  for (const auto& name : update.obsolete) steps += "-" + name + "\n";
  return steps;
}

void move_into_place(const fs::path& folder) {
  const fs::path ready = folder / being_moved;
  const bool has_steps = fs::exists(ready / steps_file);
  for (const auto& step :
       has_steps ? split(read_bytes(ready / steps_file, MiB), "\n") : Strings{}) {
    const fs::path name = fs::path(step.substr(1)).lexically_normal();
    if (name.empty() || name.is_absolute() || *name.begin() == "..") continue;
    if (step[0] == '-')
      fs::remove(folder / name);
    else if (fs::exists(fs::symlink_status(ready / name)))
      fs::rename(ready / name, folder / name);
  }
  fs::remove_all(ready);
  fs::remove_all(folder / being_written);
}

}  // namespace

ScratchFolder::ScratchFolder(const fs::path& beside, const std::string& purpose)
    : root_(scratch_name(beside, purpose)) {
  std::error_code error;
  fs::create_directories(root_, error);
  if (error) throw RunError("cannot write beside {}: {}", beside.string(), error.message());
  lock_ = std::make_unique<FolderLock>(root_, FolderLock::Need::where_possible);
  fs::remove_all(path());
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
  // On NFS, a file that is open keeps its folder from being removed.
  lock_.reset();
  fs::remove(root_, ignored);
}

void finish_interrupted_update(const fs::path& folder) {
  if (fs::exists(scratch_name(folder, "new"))) const ScratchFolder cleared(folder, "new");
  if (!fs::exists(folder / being_moved) && !fs::exists(folder / being_written)) return;
  const FolderLock lock(folder, FolderLock::Need::where_possible);
  move_into_place(folder);
}

void update_folder(const fs::path& folder, const FolderUpdate& update) {
  const HeldSignals held;
  finish_interrupted_update(folder);
  if (!fs::exists(folder)) {
    const ScratchFolder scratch(folder, "new");
    write_tree(scratch.path(), update);
    return fs::rename(scratch.path(), absolute_path(folder));
  }
  const FolderLock lock(folder, FolderLock::Need::where_possible);
  try {
    write_tree(folder / being_written, update);
    replace_file(folder / being_written / steps_file, steps_of(folder, update));
  } catch (...) {
    std::error_code ignored;
    fs::remove_all(folder / being_written, ignored);
    throw;
  }
  fs::rename(folder / being_written, folder / being_moved);
  move_into_place(folder);
}

}  // namespace hatmpi
