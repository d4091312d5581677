#pragma once

#include <fmt/format.h>

#include <limits>

#include "openmpi/rules/reader.hpp"

// The stream of words that the rules files of tuned and han are.
namespace hatmpi {

struct Word {
  std::string text;
  int line = 0;
};

// Thrown where Open MPI, too, would give up or lose its place.
struct Unreadable {
  RulesProblem problem;
};

class Words {
 public:
  Words(std::string_view text, int first_line) {
    int line = first_line;
    while (!text.empty()) {
      // Only LF ends a comment in Open MPI's reader.
      const std::string_view content = text.substr(0, text.find('\n'));
      for (auto& word : split(content.substr(0, content.find('#')))) {
        words_.push_back({std::move(word), line});
      }
      text.remove_prefix(std::min(content.size() + 1, text.size()));
      ++line;
    }
  }

  // Zero when the word is absent.
  int line_of(std::string_view text) const {
    const auto found = std::find_if(words_.begin(), words_.end(),
                                    [&](const Word& word) { return word.text == text; });
    return found != words_.end() ? found->line : 0;
  }

  // Returns the line of the first.
  int drop_words_without_digits() {
    const auto is_text = [](const Word& word) {
      return word.text.find_first_of("0123456789") == std::string::npos;
    };
    const auto first = std::find_if(words_.begin(), words_.end(), is_text);
    const int line = first != words_.end() ? first->line : 0;
    std::erase_if(words_, is_text);
    return line;
  }

  // Whether the last word read and exactly one more end a line of five.
  bool fifth_column_follows() const {
    return next_ >= 5 && line_goes_on() && words_[next_ - 4].line == line() &&
           words_[next_ - 5].line != line() &&
           (next_ + 1 == words_.size() || words_[next_ + 1].line != line());
  }

  bool next_starts_with(char c) const { return !at_end() && words_[next_].text.starts_with(c); }
  bool at_end() const { return next_ == words_.size(); }
  int line() const { return next_ > 0 ? words_[next_ - 1].line : 1; }
  bool line_goes_on() const { return !at_end() && words_[next_].line == line(); }

  const std::string& word(std::string_view what) {
    if (at_end())
      give_up(fmt::format("the file ends before {}, so Open MPI drops all of it", what));
    return words_[next_++].text;
  }

  Bytes number(std::string_view what, Bytes max = std::numeric_limits<int>::max()) {
    const std::string& text = word(what);
    const auto value = parse_integer(text);
    if (!value) {
      give_up(fmt::format("{} is {}: Open MPI skips letters and takes any digits as a number", what,
                          cite(text)));
    }
    if (*value != 0 && text.starts_with('0')) {
      give_up(fmt::format("{} is {}: Open MPI reads a leading zero as octal", what, cite(text)));
    }
    if (*value < 0 || *value > max) give_up(fmt::format("{} is {}, out of range", what, text));
    return *value;
  }

  int count(std::string_view what, int max = std::numeric_limits<int>::max()) {
    return static_cast<int>(number(what, max));
  }
  [[noreturn]] void give_up(std::string message) const {
    throw Unreadable{{line(), std::move(message)}};
  }

 private:
  std::vector<Word> words_;
  size_t next_ = 0;
};

}  // namespace hatmpi
