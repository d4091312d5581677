#pragma once

#include "bundle/settings.hpp"

// The same settings in each language that loads them. Every loader runs the preflight script, saves
// the user's values and records what it set, so that any of them can be undone.
namespace hatmpi {

std::string sh_loader(const Settings& settings);
std::string sh_unloader();
std::string csh_loader(const Settings& settings);
std::string csh_unloader();
// These source the loader of whichever generation the script in `home` names.
std::string sh_chooser(const Settings& settings);
std::string csh_chooser(const Settings& settings);
std::string lua_modulefile(const Settings& settings);
std::string tcl_modulefile(const Settings& settings);
std::string mca_params(const Settings& settings);
std::string ucx_conf(const Settings& settings);

std::string comment_lines(const Settings& settings, const std::string& marker);
// The bundle's variables, and its marker.
Environment loaded_variables(const Settings& settings);

}  // namespace hatmpi
