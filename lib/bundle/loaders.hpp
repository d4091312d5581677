#pragma once

#include "openmpi/assumptions.hpp"
#include "support/files.hpp"

// The entry points of a bundle or a prefix. Each is a script of loaders/, below a line or three
// that say where the folder is. All of them ask choose.sh what to do.
namespace hatmpi {

inline constexpr const char* loader_folder = "loader/";
inline constexpr const char* chooser_file = "loader/choose.sh";
// What a plain `module load hatmpi` asks for. No bundle can have this name.
inline constexpr const char* default_name = "default";

// choose.sh, and the scripts that load and unload in sh and csh.
FileSet shell_loaders(const fs::path& home);
// What a module asks choose.sh for. It decides what is left open.
struct ModuleRequest {
  // A bundle's name, or a generation.
  std::string name;
  std::optional<Level> level = {};
  std::optional<int> ranks_per_node = {};
};
// The module hatmpi/MODULE for Lmod and for Environment Modules.
FileSet modulefiles(const fs::path& home, const std::string& module, const ModuleRequest& request);
// Such as "8-per-node".
std::string layout_name(int ranks_per_node);
// The modules that name a layout, alone and with each level.
FileSet layout_modulefiles(const fs::path& home, int ranks_per_node);
// Gives modules other names, such as "default".
FileSet module_aliases(const std::map<std::string, std::string>& modules_by_alias);

}  // namespace hatmpi
