#include <fmt/format.h>

#include "health/baseline.hpp"
#include "support/terminal.hpp"

namespace hatmpi {
namespace {

std::string range_of(const Shift& shift) {
  if (shift.to_bytes == 0) return {};
  const std::string smallest = format_bytes(shift.from_bytes);
  return shift.from_bytes == shift.to_bytes ? smallest
                                            : smallest + " to " + format_bytes(shift.to_bytes);
}

std::string factor_of(const Shift& shift) {
  return shift.is_slower() ? fmt::format("{:.2f}x slower", shift.ratio)
                           : fmt::format("{:.2f}x faster", 1 / shift.ratio);
}

}  // namespace

std::string Shift::sentence() const {
  return fmt::format("{}{}{}: measured {}", subject, to_bytes == 0 ? "" : ", ", range_of(*this),
                     factor_of(*this));
}

std::string RunComparison::headline() const {
  if (timings == 0) return "The two runs have no timing in common.";
  const char* verdict = is_slower() && ratio >= 1 ? "The new run is slower."
                        : is_slower()             ? "The new run is slower in some things."
                        : shifts.empty()          ? "Nothing got clearly slower or faster."
                                         : "Nothing got clearly slower, and some calls got faster.";
  return fmt::format("{} Of {} timings in common, a typical one takes {:.2f} times as long.",
                     verdict, timings, ratio);
}

std::vector<Strings> RunComparison::shift_rows() const {
  std::vector<Strings> rows{{"what", "sizes", "change", "95% interval", "timings"}};
  for (const auto& shift : shifts) {
    rows.push_back({shift.subject, range_of(shift), factor_of(shift),
                    fmt::format("{:.2f} to {:.2f}", shift.is_slower() ? shift.low : 1 / shift.high,
                                shift.is_slower() ? shift.high : 1 / shift.low),
                    std::to_string(shift.timings)});
  }
  return rows;
}

Strings RunComparison::circumstances() const {
  Strings sentences;
  for (const auto& one : machine)
    sentences.push_back(
        fmt::format("The machine's {} was {} and is {}.", one.key, one.before, one.after));
  if (machine.empty()) sentences.emplace_back("No recorded fact of the machine has changed.");
  append(sentences, notes);
  return sentences;
}

std::string RunComparison::text() const {
  return fmt::format("{}\n\n{}{}\n", headline(),
                     shifts.empty() ? "" : format_table(shift_rows()) + "\n",
                     join(circumstances(), "\n"));
}

Document RunComparison::document() const {
  Document document{{"slower", is_slower()},
                    {"timings", timings},
                    {"ratio", round_to_digits(ratio, 4)},
                    {"changes", Document::array()},
                    {"machine", Document::array()},
                    {"notes", notes}};
  for (const auto& shift : shifts) {
    document["changes"].push_back({{"subject", shift.subject},
                                   {"from_bytes", shift.from_bytes},
                                   {"to_bytes", shift.to_bytes},
                                   {"ratio", round_to_digits(shift.ratio, 4)},
                                   {"low", round_to_digits(shift.low, 4)},
                                   {"high", round_to_digits(shift.high, 4)},
                                   {"timings", shift.timings}});
  }
  for (const auto& one : machine)
    document["machine"].push_back({{"key", one.key}, {"before", one.before}, {"after", one.after}});
  return document;
}

}  // namespace hatmpi
