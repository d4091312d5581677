#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace hatmpi {

// What we write, as YAML for people or JSON for scripts. Keys keep their order.
using Document = nlohmann::ordered_json;

std::string to_yaml(const Document& document);
// A negative indent gives one line.
std::string to_json(const Document& document, int indent = 2);

}  // namespace hatmpi
