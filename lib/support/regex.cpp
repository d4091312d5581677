#include "support/regex.hpp"

#include <array>
#include <stdexcept>

namespace hatmpi {
namespace {

using Groups = std::array<regmatch_t, 10>;

std::vector<Groups> matches_of(const regex_t& compiled, const std::string& text) {
  std::vector<Groups> matches;
  const auto size = static_cast<regoff_t>(text.size());
  for (regoff_t start = 0; start < size;) {
    Groups groups{{{start, size}}};
    if (::regexec(&compiled, text.c_str(), groups.size(), groups.data(), REG_STARTEND) != 0) break;
    matches.push_back(groups);
    start = std::max(groups[0].rm_eo, start + 1);
  }
  return matches;
}

}  // namespace

Regex::Regex(const std::string& expression) {
  if (::regcomp(&compiled_, expression.c_str(), REG_EXTENDED | REG_ICASE) != 0) {
    throw std::logic_error("bad regular expression: " + expression);
  }
}

Regex::~Regex() { ::regfree(&compiled_); }

bool Regex::is_in(const std::string& text) const {
  regmatch_t whole{0, static_cast<regoff_t>(text.size())};
  return ::regexec(&compiled_, text.c_str(), 0, &whole, REG_STARTEND) == 0;
}

std::optional<std::string> Regex::find(const std::string& text, size_t group) const {
  // Most texts do not match, and that is much quicker to tell without groups.
  const Strings found = is_in(text) ? find_all(text, group) : Strings{};
  return found.empty() ? std::nullopt : std::optional(found.front());
}

Strings Regex::find_all(const std::string& text, size_t group) const {
  Strings found;
  for (const auto& groups : matches_of(compiled_, text)) {
    const regmatch_t& span = groups.at(group);
    if (span.rm_so >= 0) found.push_back(text.substr(span.rm_so, span.rm_eo - span.rm_so));
  }
  return found;
}

std::string Regex::replace(const std::string& text, std::string_view with) const {
  std::string result;
  size_t done = 0;
  for (const auto& groups : matches_of(compiled_, text)) {
    result.append(text, done, groups[0].rm_so - done).append(with);
    done = groups[0].rm_eo;
  }
  return result.append(text, done);
}

}  // namespace hatmpi
