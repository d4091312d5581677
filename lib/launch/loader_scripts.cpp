#include "launch/loader_scripts.hpp"

#include <map>

#include "support/text.hpp"

namespace hatmpi {

std::string loader_script(const std::string& name) {
  static const std::map<std::string, std::string> scripts{
#include "loaders.inc"
  };
  std::string text = scripts.at(name);
  for (const auto& [part, content] : scripts) {
    text =
        replace_all(text, "# shellcheck source=loaders/" + part + "\n. \"${0%/*}/" + part + "\"\n",
                    content.substr(content.find('\n') + 1) + "\n");
  }
  return text;
}

}  // namespace hatmpi
