#include "measure/metric.hpp"

#include <regex>

#include "support/error.hpp"
#include "support/regex.hpp"

namespace hatmpi {
namespace {

// std::regex recurses for each character.
constexpr size_t longest_line = 1000;

std::optional<MetricKind> kind_named_in(const std::string& text) {
  static const Regex rate(
      R"(/ *(s|secs?|seconds?|min|h|hours?|days?)\b|per.(sec|min|hour|day)|flops|ups\b|bps\b|)"
      R"((^|[^a-z])(rate|throughput|bandwidth|speed))");
  static const Regex time(R"(time|second|elapsed|wall|duration|latency|[0-9 (][mun]?s(ecs?)?\b)");
  if (rate.is_in(text)) return MetricKind::rate;
  return time.is_in(text) ? std::optional(MetricKind::time) : std::nullopt;
}

// Fortran writes exponents with a D.
std::optional<double> last_number_in(const std::string& text) {
  static const Regex number(R"(([0-9]+\.?[0-9]*|\.[0-9]+)([ed][-+]?[0-9]+)?)");
  const Strings numbers = number.find_all(text);
  return numbers.empty() ? std::nullopt
                         : parse_number(replace_all(lower(numbers.back()), "d", "e"));
}

}  // namespace

// Users write \d and lazy repeats, which POSIX expressions read as something else.
struct Metric::Compiled {
  std::regex expression;
};

Metric::Metric(const std::string& expression, std::optional<MetricKind> kind) : kind_(kind) {
  try {
    compiled_ = std::make_shared<Compiled>(Compiled{std::regex(expression)});
  } catch (const std::regex_error& error) {
    throw InputError("--metric {} is not a regular expression: {}", cite(expression), error.what());
  }
}

std::optional<double> Metric::cost_in(const std::string& line) const {
  const std::string text = line.substr(0, longest_line);
  std::smatch match;
  if (!std::regex_search(text, match, compiled_->expression)) return std::nullopt;
  const std::string figure = match.str(match.size() > 1 ? 1 : 0);
  static const Regex in_parts("[0-9] *[:,hm] *[0-9]");
  if (in_parts.is_in(figure))
    throw InputError("--metric found {}, which is not one plain number", cite(figure));
  const auto number = last_number_in(figure);
  if (!(number > 0.0)) return std::nullopt;
  auto kind = kind_ ? kind_ : kind_named_in(match.str(0));
  if (!kind) kind = kind_named_in(text);
  if (!kind) {
    throw InputError(
        "{} does not say whether less or more is better; give --metric-is time or --metric-is rate",
        cite(trim(text)));
  }
  return kind == MetricKind::time ? *number : 1 / *number;
}

}  // namespace hatmpi
