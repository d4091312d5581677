#include "request_words.hpp"

#include "flags.hpp"

namespace hatmpi {
namespace {

// So that it means the same in another folder, and equal requests give equal files.
std::string in_one_spelling(const CLI::Option& option, const std::string& value) {
  const std::string type = option.get_type_name();
  if (type == "SIZE") return std::to_string(parse_bytes(value).value());
  const bool is_path = type == "FILE" || (type == "MODEL" && value != "bundled");
  return is_path && !value.empty() ? absolute_path(value).string() : value;
}

Strings words_of(const CLI::App& command, bool only_stored, const Strings& left_out = {}) {
  Strings words;
  for (const CLI::Option* option : command.get_options()) {
    const std::string name = option->get_name();
    if (option->count() == 0 || name == "--submit" || name == "--wait" ||
        contains(left_out, name) || (only_stored && !option->get_configurable()))
      continue;
    if (option->get_expected_max() == 0) {
      words.push_back(name);
      continue;
    }
    for (const auto& value : option->reduced_results()) {
      if (!option->get_positional()) words.push_back(name);
      words.push_back(option->get_configurable() ? in_one_spelling(*option, value) : value);
    }
  }
  return words;
}

}  // namespace

CLI::Option* stored(CLI::Option* option) { return option->configurable()->take_last(); }

Strings stored_request(const CLI::App& command) { return words_of(command, true); }

Strings request_for_each_bundle(const CLI::App& command) {
  return words_of(command, false, {"--site", "--out", "--accept-slowdown", "--json"});
}

Strings request_for_batch_job(const CLI::App& command) {
  Strings words{command_line().at(0), command.get_name()};
  append(words, words_of(command, false));
  if (const Strings program = trailing_command(); !program.empty()) {
    words.emplace_back("--");
    append(words, program);
  }
  return words;
}

}  // namespace hatmpi
