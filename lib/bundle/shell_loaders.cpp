#include <fmt/format.h>

#include "bundle/loaders.hpp"

namespace hatmpi {
namespace {

constexpr const char* sh_setter = R"sh(hatmpi_set() {
  eval "if [ -n \"\${${1%%=*}+set}\" ]; then export HATMPI_SAVED_${1%%=*}=\"\$${1%%=*}\"; fi"
  export "${1?}"
  export HATMPI_VARIABLES="${HATMPI_VARIABLES:+$HATMPI_VARIABLES }${1%%=*}"
}
)sh";

constexpr const char* sh_ending = R"sh(  {
    read -r hatmpi_name
    while read -r hatmpi_name && IFS= read -r hatmpi_value; do hatmpi_set "$hatmpi_name=$hatmpi_value"; done
  } <<HATMPI_END
$hatmpi_answer
HATMPI_END
fi
unset hatmpi_answer hatmpi_name hatmpi_value
unset -f hatmpi_set
)sh";

constexpr const char* csh_ending = R"csh(  shift hatmpi_answer
  set hatmpi_pairs = ( $hatmpi_pairs:q $hatmpi_answer:q )
  setenv HATMPI_VARIABLES ''
  while ( $#hatmpi_pairs > 1 )
    set hatmpi_name = $hatmpi_pairs[1]
    printenv $hatmpi_name > /dev/null && eval 'setenv HATMPI_SAVED_'$hatmpi_name' "${'$hatmpi_name'}"'
    setenv $hatmpi_name $hatmpi_pairs[2]:q
    setenv HATMPI_VARIABLES "$HATMPI_VARIABLES $hatmpi_name"
    shift hatmpi_pairs
    shift hatmpi_pairs
  end
endif
unset hatmpi_answer hatmpi_name hatmpi_pairs hatmpi_preflight
)csh";

// csh expands history even inside single quotes.
std::string csh_quote(const std::string& text) {
  std::string quoted = "'";
  for (const char c : text)
    quoted += has_text("'\\!", {&c, 1}) ? std::string{'\'', '\\', c, '\''} : std::string{c};
  return quoted + "'";
}

}  // namespace

std::string comment_lines(const Settings& settings, const std::string& marker) {
  std::string text;
  for (const auto& comment : settings.comments) text += fmt::format("{} {}\n", marker, comment);
  return text;
}

Environment loaded_variables(const Settings& settings) {
  Environment variables = settings.variables;
  variables[settings.marker] = settings.home.string();
  return variables;
}

std::string sh_unloader() {
  return R"sh(# Puts back what any loaded hatmpi bundle changed.
hatmpi_left="${HATMPI_VARIABLES-} "
while [ -n "$hatmpi_left" ]; do
  hatmpi_name=${hatmpi_left%% *}
  hatmpi_left=${hatmpi_left#* }
  case $hatmpi_name in '' | *[!A-Za-z0-9_]*) continue ;; esac
  unset "$hatmpi_name"
  eval "if [ -n \"\${HATMPI_SAVED_$hatmpi_name+set}\" ]; then export $hatmpi_name=\"\$HATMPI_SAVED_$hatmpi_name\"; fi"
  unset "HATMPI_SAVED_$hatmpi_name"
done
unset HATMPI_VARIABLES hatmpi_left hatmpi_name
)sh";
}

std::string sh_loader(const Settings& settings) {
  std::string text = comment_lines(settings, "#") + "# Source this file; unload.sh undoes it.\n\n" +
                     sh_unloader() + "\n" + sh_setter;
  text += fmt::format(
      "hatmpi_answer=$(/bin/sh {}) || hatmpi_answer=\nif [ -n \"$hatmpi_answer\" ]; then\n",
      shell_quote((settings.home / preflight_file).string()));
  for (const auto& [name, value] : loaded_variables(settings))
    text += fmt::format("  hatmpi_set {}={}\n", name, shell_quote(value));
  return text + sh_ending;
}

std::string csh_unloader() {
  return R"csh(# Puts back what any loaded hatmpi bundle changed.
if ( $?HATMPI_VARIABLES ) then
  foreach hatmpi_name ( $HATMPI_VARIABLES )
    unsetenv $hatmpi_name
    printenv HATMPI_SAVED_$hatmpi_name > /dev/null && eval 'setenv '$hatmpi_name' "${HATMPI_SAVED_'$hatmpi_name'}"'
    unsetenv HATMPI_SAVED_$hatmpi_name
  end
  unsetenv HATMPI_VARIABLES
  unset hatmpi_name
endif
)csh";
}

std::string csh_loader(const Settings& settings) {
  std::string text = comment_lines(settings, "#") +
                     "# Source this file; unload.csh undoes it.\n\n" + csh_unloader();
  text += fmt::format("\nset hatmpi_preflight = {}\n",
                      csh_quote((settings.home / preflight_file).string()));
  text +=
      "set hatmpi_answer = ( \"`/bin/sh \"\\$\"hatmpi_preflight:q`\" )\nif ( $#hatmpi_answer > 0 "
      "&& \"$hatmpi_answer\" != '' ) then\n  set hatmpi_pairs = ( )\n";
  for (const auto& [name, value] : loaded_variables(settings)) {
    text += fmt::format("  set hatmpi_pairs = ( $hatmpi_pairs:q {} {} )\n", name, csh_quote(value));
  }
  return text + csh_ending;
}

std::string sh_chooser(const Settings& settings) {
  return comment_lines(settings, "#") +
         fmt::format(". \"$(/bin/sh {} --home)/env.sh\"\n",
                     shell_quote((settings.home / preflight_file).string()));
}

std::string csh_chooser(const Settings& settings) {
  return comment_lines(settings, "#") +
         fmt::format("set hatmpi_home = {}\n",
                     csh_quote((settings.home / preflight_file).string())) +
         R"csh(set hatmpi_home = "`/bin/sh "\$"hatmpi_home:q --home`"
source $hatmpi_home:q/env.csh
unset hatmpi_home
)csh";
}

std::string mca_params(const Settings& settings) {
  std::string text =
      comment_lines(settings, "#") +
      "# Add these lines to openmpi-mca-params.conf, and install ucx.conf on every node.\n";
  for (const auto& [name, value] : settings.all_variables()) {
    // UCC's ranges cannot be given here, and without them it would take every size.
    if (name.starts_with(mca_prefix) && !has_text(name, "coll_ucc_"))
      text += fmt::format("{} = {}\n", name.substr(std::strlen(mca_prefix)), value);
  }
  return text;
}

std::string ucx_conf(const Settings& settings) {
  std::string text = comment_lines(settings, "#") +
                     "# Add these lines to the top of UCX's ucx.conf, before any [section].\n";
  for (const auto& [name, value] : settings.all_variables()) {
    if (name.starts_with("UCX_")) text += fmt::format("{}={}\n", name, value);
  }
  return text;
}

}  // namespace hatmpi
