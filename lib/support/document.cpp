#include "support/document.hpp"

#include <yaml-cpp/yaml.h>

#include "support/text.hpp"

namespace hatmpi {
namespace {

// Unquoted, YAML readers would turn version 1.20 into a number and "no" into false.
bool reads_as_other_type(const std::string& text) {
  bool flag = false;
  const bool starts_as_number = !text.empty() && has_text("0123456789+-.", text.substr(0, 1));
  return (starts_as_number && std::count(text.begin(), text.end(), '.') < 2) || text == "=" ||
         text == "<<" || YAML::convert<bool>::decode(YAML::Node(text), flag);
}

bool is_flat(const Document& value) {
  return std::all_of(value.begin(), value.end(), [](const Document& item) {
    return item.is_primitive() && (!item.is_string() || item.get<std::string>().size() < 40);
  });
}

void emit(YAML::Emitter& out, const Document& value, bool in_list) {
  if (value.is_object()) {
    out << ((in_list && is_flat(value)) || value.empty() ? YAML::Flow : YAML::Block)
        << YAML::BeginMap;
    for (const auto& entry : value.items()) {
      out << YAML::Key << entry.key() << YAML::Value;
      emit(out, entry.value(), false);
    }
    out << YAML::EndMap;
  } else if (value.is_array()) {
    out << (is_flat(value) ? YAML::Flow : YAML::Block) << YAML::BeginSeq;
    for (const auto& item : value) emit(out, item, true);
    out << YAML::EndSeq;
  } else if (value.is_string()) {
    const auto text = value.get<std::string>();
    if (reads_as_other_type(text) || has_text(text, "?")) out << YAML::DoubleQuoted;
    out << text;
  } else if (value.is_null()) {
    out << YAML::Null;
  } else {
    out << value.dump();
  }
}

}  // namespace

std::string to_yaml(const Document& document) {
  YAML::Emitter out;
  emit(out, document, false);
  return std::string(out.c_str()) + '\n';
}

std::string to_json(const Document& document, int indent) {
  return document.dump(indent, ' ', false, Document::error_handler_t::replace) + '\n';
}

}  // namespace hatmpi
