#include <fmt/format.h>

#include "bundle/loaders.hpp"

namespace hatmpi {
namespace {

constexpr const char* lua_ending = R"lua(
local function run_preflight(flag)
  -- Lmod would run it with a library path of its own, under which Open MPI may find another UCX.
  local libraries = (os.getenv("LD_LIBRARY_PATH") or ""):gsub("'", "'\\''")
  return capture("LD_LIBRARY_PATH='" .. libraries .. "' " .. preflight .. flag)
end

-- Lmod never looks at a loaded module again when another is swapped. So while this one is loaded,
-- bash's module function reloads it whenever the MPI or its UCX has changed.
local watch = [[
if declare -F module >/dev/null; then
  declare -F hatmpi_module >/dev/null || eval "hatmpi_$(declare -f module)";
  hatmpi_recheck() {
    if test -z "${hatmpi_reloading-}" && test -r "${HATMPI_PREFLIGHT-}" &&
      test "$(/bin/sh "$HATMPI_PREFLIGHT" --stack)" != "${HATMPI_LOADED_FOR-}"; then
      local hatmpi_reloading=$HATMPI_MODULE;
      hatmpi_module unload "$hatmpi_reloading" && module load "$hatmpi_reloading" || true;
    fi;
  };
  module() { hatmpi_module "$@" || return; ! declare -F hatmpi_recheck >/dev/null || hatmpi_recheck; };
  export -f module hatmpi_module hatmpi_recheck;
  hatmpi_recheck;
fi]]
local stop_watching = [[
if declare -F hatmpi_module >/dev/null; then
  eval "module() $(declare -f hatmpi_module | tail -n +2)";
  unset -f hatmpi_module hatmpi_recheck;
fi]]
if myShellName() == "bash" and (mode() == "load" or mode() == "unload") then
  setenv("HATMPI_MODULE", myModuleFullName())
  setenv("HATMPI_PREFLIGHT", home .. "/preflight.sh")
  setenv("HATMPI_LOADED_FOR", mode() == "load" and (run_preflight(" --stack"):gsub("\n$", "")) or "")
  execute{cmd = watch, modeA = {"load"}}
  execute{cmd = stop_watching, modeA = {"unload"}}
end

if mode() == "unload" then
  -- Popping a variable that was never pushed would erase the user's value.
  if os.getenv(marker) == home then
    for name in (os.getenv("HATMPI_VARIABLES") or ""):gmatch("%S+") do
      pushenv(name, "")
      setenv("HATMPI_SAVED_" .. name, "")
    end
    setenv("HATMPI_VARIABLES", "")
  end
elseif mode() == "load" or mode() == "show" then
  local answer = mode() == "show" and "ok\n" or run_preflight("")
  if answer:sub(1, 3) == "ok\n" then
    for name, value in answer:sub(4):gmatch("([^\n]+)\n([^\n]*)") do
      if name == "HATMPI_REQUIRES" then prereq(value) end
      settings[#settings + 1] = {name, value}
    end
    local names = {}
    for _, setting in ipairs(settings) do
      local earlier = os.getenv(setting[1])
      if earlier then setenv("HATMPI_SAVED_" .. setting[1], earlier) end
      pushenv(setting[1], setting[2])
      names[#names + 1] = setting[1]
    end
    setenv("HATMPI_VARIABLES", table.concat(names, " "))
  end
end
)lua";

// pushenv would need Environment Modules 5.1; unsetenv with a value restores it in every version.
constexpr const char* tcl_ending = R"tcl(
if {[module-info mode remove]} {
  if {[info exists env($marker)] && $env($marker) eq $home} {
    foreach name $env(HATMPI_VARIABLES) {
      if {[info exists env(HATMPI_SAVED_$name)]} {
        unsetenv $name $env(HATMPI_SAVED_$name)
        setenv HATMPI_SAVED_$name {}
      } else {
        setenv $name {}
      }
    }
    setenv HATMPI_VARIABLES {}
  }
} elseif {[module-info mode load] || [module-info mode display]} {
  # Environment Modules reloads a module, and so checks again, when one that it needs is switched.
  if {[info exists env(LOADEDMODULES)]} {
    foreach loaded [split $env(LOADEDMODULES) :] {
      set name [regsub {/[^/]*$} $loaded {}]
      if {[regexp -nocase {mpi|hpc-?x|ucx} $name] && ![string match *hatmpi* $name]} {prereq $name}
    }
  }
  set answer ok
  if {[module-info mode load] && [catch {exec /bin/sh $preflight 2>@stderr} answer]} {set answer {}}
  set answer [split $answer "\n"]
  if {[lindex $answer 0] eq "ok"} {
    set names {}
    foreach {name value} [concat $settings [lrange $answer 1 end]] {
      if {$name eq "HATMPI_REQUIRES"} {prereq $value}
      if {[info exists env($name)]} {setenv HATMPI_SAVED_$name $env($name)}
      setenv $name $value
      lappend names $name
    }
    setenv HATMPI_VARIABLES $names
  }
}
)tcl";

std::string escaped(std::string text, std::string_view special) {
  for (const char c : special) text = replace_all(text, {&c, 1}, std::string{'\\', c});
  return '"' + text + '"';
}

std::string lua_string(const std::string& text) { return escaped(text, "\\\""); }
std::string tcl_string(const std::string& text) { return escaped(text, "\\\"$[]{}"); }

constexpr const char* module_description = "UCX and Open MPI settings tuned by hatmpi";

}  // namespace

std::string lua_modulefile(const Settings& settings) {
  std::string text = comment_lines(settings, "--") + fmt::format("whatis({})\nfamily(\"hatmpi\")\n",
                                                                 lua_string(module_description));
  if (!settings.required_module.empty())
    text += fmt::format("prereq({})\n", lua_string(settings.required_module));
  text += fmt::format(
      "\nlocal marker = \"{}\"\nlocal home = {}\nlocal preflight = {}\nlocal settings = {{\n",
      settings.marker, lua_string(settings.home.string()),
      lua_string("/bin/sh " + shell_quote((settings.home / preflight_file).string())));
  for (const auto& [name, value] : loaded_variables(settings))
    text += fmt::format("  {{\"{}\", {}}},\n", name, lua_string(value));
  return text + "}\n" + lua_ending;
}

std::string tcl_modulefile(const Settings& settings) {
  std::string text = "#%Module1.0\n" + comment_lines(settings, "#") +
                     fmt::format("module-whatis {}\n", tcl_string(module_description));
  text += "if {[llength [info commands family]]} {family hatmpi} else {conflict hatmpi}\n";
  if (!settings.required_module.empty())
    text += fmt::format("prereq {}\n", tcl_string(settings.required_module));
  text += fmt::format("\nset marker {}\nset home {}\nset preflight {}\nset settings {{}}\n",
                      settings.marker, tcl_string(settings.home.string()),
                      tcl_string((settings.home / preflight_file).string()));
  for (const auto& [name, value] : loaded_variables(settings))
    text += fmt::format("lappend settings {} {}\n", name, tcl_string(value));
  return text + tcl_ending;
}

}  // namespace hatmpi
