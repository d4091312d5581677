#include "bundle/loaders.hpp"

#include <fmt/format.h>

#include "launch/loader_scripts.hpp"

namespace hatmpi {
namespace {

// csh expands history even inside single quotes.
std::string csh_quote(const std::string& text) {
  std::string quoted = "'";
  for (const char c : text)
    quoted += has_text("'\\!", {&c, 1}) ? std::string{'\'', '\\', c, '\''} : std::string{c};
  return quoted + "'";
}

std::string escaped(std::string text, std::string_view special) {
  for (const char c : special) text = replace_all(text, {&c, 1}, std::string{'\\', c});
  return '"' + text + '"';
}

std::string lua_string(const std::string& text) { return escaped(text, "\\\""); }
std::string tcl_string(const std::string& text) { return escaped(text, "\\\"$[]{}"); }

}  // namespace

FileSet shell_loaders(const fs::path& home) {
  const std::string chooser = (home / chooser_file).string();
  FileSet files{{chooser_file, loader_script("choose.sh")}};
  for (const auto& [stem, action] : {std::pair{"env", "load"}, {"unload", "unload"}}) {
    const std::string heading =
        fmt::format("# Source this file to {} hatmpi's settings.\n", action);
    files[fmt::format("{}.sh", stem)] =
        fmt::format("{}hatmpi_chooser={} hatmpi_action={}\n{}", heading, shell_quote(chooser),
                    action, loader_script("shell.sh"));
    files[fmt::format("{}.csh", stem)] =
        fmt::format("{}set hatmpi_chooser = {}\nset hatmpi_action = {}\n{}", heading,
                    csh_quote(chooser), action, loader_script("shell.csh"));
  }
  return files;
}

FileSet modulefiles(const fs::path& home, const std::string& module, const ModuleRequest& request) {
  const std::string chooser = (home / chooser_file).string();
  const std::string level = request.level ? name_of(*request.level) : "";
  const std::string layout = request.ranks_per_node ? std::to_string(*request.ranks_per_node) : "";
  return {
      {"modulefiles/hatmpi/" + module + ".lua",
       fmt::format("local chooser = {}\nlocal bundle = {}\nlocal level = {}\nlocal layout = {}\n{}",
                   lua_string(chooser), lua_string(request.name), lua_string(level),
                   lua_string(layout), loader_script("module.lua"))},
      {"modulefiles-tcl/hatmpi/" + module,
       fmt::format("#%Module1.0\nset chooser {}\nset bundle {}\nset level {}\nset layout {}\n{}",
                   tcl_string(chooser), tcl_string(request.name), tcl_string(level),
                   tcl_string(layout), loader_script("module.tcl"))}};
}

std::string layout_name(int ranks_per_node) { return fmt::format("{}-per-node", ranks_per_node); }

FileSet layout_modulefiles(const fs::path& home, int ranks_per_node) {
  const std::string name = layout_name(ranks_per_node);
  FileSet files = modulefiles(home, name, {default_name, {}, ranks_per_node});
  for (const Level level : {Level::safe, Level::fast})
    files.merge(
        modulefiles(home, name + "-" + name_of(level), {default_name, level, ranks_per_node}));
  return files;
}

FileSet module_aliases(const std::map<std::string, std::string>& modules_by_alias) {
  std::string lua;
  std::string tcl = "#%Module1.0\n";
  for (const auto& [alias, module] : modules_by_alias) {
    lua += fmt::format("module_version(\"hatmpi/{}\", \"{}\")\n", module, alias);
    tcl += fmt::format("module-version hatmpi/{} {}\n", module, alias);
  }
  return {{"modulefiles/hatmpi/.modulerc.lua", lua}, {"modulefiles-tcl/hatmpi/.modulerc", tcl}};
}

}  // namespace hatmpi
