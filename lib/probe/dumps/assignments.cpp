#include "probe/dumps/assignments.hpp"

#include "probe/ompi_info.hpp"
#include "support/regex.hpp"

namespace hatmpi {
namespace {

const std::string name_pattern = "(UCX|UCC|MPI_UCX|OMPI_MCA)_[a-z0-9_]+|FI_PROVIDER";
const std::string value_pattern = R"(("[^"]*"|'[^']*'|[^[:blank:];"']*))";

Regex whole_line(const std::string& prefix, const std::string& body, const std::string& comment) {
  return Regex(R"(^(\$ +)?)" + prefix + body + "[[:blank:]]*;?([[:blank:];]" + comment + ".*)?$");
}

void add(const std::string& name, const std::string& value, bool is_expanded, Assignments& found) {
  static const Regex ours("^(" + name_pattern + ")$");
  if (!ours.is_in(name)) return;
  if (is_expanded && !value.starts_with('\'') && value.find_first_of("$`") != std::string::npos)
    found.is_unreadable = true;
  else
    found.values[name] = is_quoted(value) ? value.substr(1, value.size() - 2) : value;
}

}  // namespace

Assignments assignments_in(const std::string& line) {
  static const Regex mention(name_pattern);
  static const std::string pair_pattern = "([a-z0-9_]+)=" + value_pattern;
  static const Regex pair(pair_pattern);
  static const Regex shell =
      whole_line("(export +|declare +-x +)?", "((" + pair_pattern + "[[:blank:]]*)+)", "#");
  static const Regex csh_or_tcl =
      whole_line("(setenv|pushenv)[[:blank:]]+", "([a-z0-9_]+)[[:blank:]]+" + value_pattern, "#");
  static const Regex lua =
      whole_line(R"((setenv|pushenv) *\( *)",
                 R"(["']([a-z0-9_]+)["'] *, *("[^"]*"|'[^']*'|[0-9]+) *\))", "--");
  static const Regex setter(
      R"(^(\$ +)?(export|setenv|pushenv|declare +-x|(ap|pre)pend[-_]path)\b)");
  Assignments found;
  if (!mention.is_in(line)) return found;
  if (const Text pairs = shell.find(line, 3)) {
    const Strings names = pair.find_all(*pairs, 1);
    const Strings values = pair.find_all(*pairs, 2);
    for (size_t i = 0; i < names.size(); ++i)
      add(names[i], values[i], has_text(line, "export "), found);
    return found;
  }
  for (const Regex* form : {&csh_or_tcl, &lua}) {
    const Text name = form->find(line, 3);
    if (!name) continue;
    add(*name, form->find(line, 4).value_or(""), form != &lua, found);
    return found;
  }
  found.is_unreadable = setter.is_in(line);
  return found;
}

}  // namespace hatmpi
