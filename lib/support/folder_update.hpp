#pragma once

#include <memory>

#include "support/files.hpp"
#include "support/text.hpp"

// Changing several files of a folder so that a kill at any moment loses nothing.
namespace hatmpi {

// A hidden folder beside a path, whose name is the same in every run. So whatever a killed run left
// in it goes with the next one. Only one process at a time has it.
class ScratchFolder {
 public:
  ScratchFolder(const fs::path& beside, const std::string& purpose);
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  // A free name within it.
  fs::path path() const { return root_ / "content"; }

 private:
  fs::path root_;
  std::unique_ptr<FolderLock> lock_;
};

struct FolderUpdate {
  // Those that start with "#!" become executable.
  FileSet files;
  // Symbolic links, with their targets.
  FileSet links;
  Strings obsolete;
  // Files whose names start with these are in place before anything else changes, in this order.
  // Hidden files come last, since they name others.
  Strings first;
};

// A new folder appears whole or not at all. In an existing one, everything is written before any
// name changes, and what a kill leaves undone after that is done by finish_interrupted_update.
void update_folder(const fs::path& folder, const FolderUpdate& update);
void finish_interrupted_update(const fs::path& folder);

}  // namespace hatmpi
