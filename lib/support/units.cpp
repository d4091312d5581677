#include "support/units.hpp"

#include <fmt/format.h>

#include <array>
#include <chrono>
#include <cmath>
#include <map>

#include "support/text.hpp"

namespace hatmpi {
namespace {

constexpr std::string_view digits_and_point = "0123456789.";

std::optional<double> parse_clock_time(std::string_view text) {
  const Strings parts = split(text, "-:");
  constexpr std::array scales{1.0, 60.0, 3600.0, 86400.0};
  if (parts.size() < 2 || parts.size() > 4 || has_text(text, "-") != (parts.size() == 4)) return {};
  double seconds = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    const auto part = parse_number(parts[parts.size() - 1 - i]);
    if (!part) return {};
    seconds += *part * scales.at(i);
  }
  return seconds;
}

}  // namespace

std::optional<Bytes> parse_bytes(std::string_view text) {
  const size_t end = std::min(text.find_first_not_of(digits_and_point), text.size());
  const auto number = parse_number(text.substr(0, end));
  std::string unit = lower(trim(text.substr(end)));
  if (unit.size() == 3 && unit.ends_with("ib"))
    unit.resize(1);
  else if (unit.ends_with('b'))
    unit.pop_back();
  static const std::map<std::string, Bytes> scales{
      {"", 1}, {"k", KiB}, {"m", MiB}, {"g", GiB}, {"t", 1024 * GiB}};
  if (!number || !scales.contains(unit)) return std::nullopt;
  const double bytes = *number * static_cast<double>(scales.at(unit));
  if (bytes > 1e18 || (unit.empty() && has_text(text, "."))) return std::nullopt;
  return std::llround(bytes);
}

std::string format_bytes(Bytes bytes) {
  for (const auto& [scale, unit] : {std::pair{GiB, "GiB"}, {MiB, "MiB"}, {KiB, "KiB"}}) {
    if (bytes >= scale) {
      return fmt::format("{:.4g} {}", static_cast<double>(bytes) / static_cast<double>(scale),
                         unit);
    }
  }
  return fmt::format("{} B", bytes);
}

std::optional<double> parse_seconds(std::string_view text) {
  if (has_text(text, ":")) return parse_clock_time(text);
  static const std::map<std::string, double> scales{
      {"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}};
  std::optional<double> total;
  while (!text.empty()) {
    const size_t unit = std::min(text.find_first_not_of(digits_and_point), text.size());
    const size_t end = std::min(text.find_first_of(digits_and_point, unit), text.size());
    const auto number = parse_number(text.substr(0, unit));
    const auto scale = scales.find(lower(trim(text.substr(unit, end - unit))));
    // The 30 in "1h30" could be minutes or seconds.
    if (!number || scale == scales.end() || (total && scale->first.empty())) return std::nullopt;
    total = total.value_or(0) + *number * scale->second;
    text.remove_prefix(end);
  }
  return total;
}

std::string format_seconds(double seconds) {
  if (seconds < 100) return fmt::format("{:.1f} s", seconds);
  if (seconds < 6000) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

std::string date_text(std::time_t time) {
  std::tm parts{};
  ::localtime_r(&time, &parts);
  return fmt::format("{}-{:02}-{:02}", 1900 + parts.tm_year, 1 + parts.tm_mon, parts.tm_mday);
}

std::string utc_text(std::time_t time) {
  std::tm parts{};
  std::array<char, 64> text{};
  std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&time, &parts));
  return text.data();
}

std::optional<std::time_t> parse_time(std::string_view text) {
  if (const auto seconds = parse_integer(text)) return *seconds;
  const std::string spaced = replace_all(std::string(text), "T", " ");
  std::tm parts{.tm_isdst = -1};
  const char* rest = strptime(spaced.c_str(), "%Y-%m-%d %H:%M:%S", &parts);
  if (rest == nullptr || (*rest != 0 && std::string_view(rest) != "Z")) return std::nullopt;
  return *rest == 0 ? std::mktime(&parts) : timegm(&parts);
}

double now_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

double round_to_digits(double value, int significant_digits) {
  return parse_number(fmt::format("{:.{}g}", value, significant_digits)).value_or(value);
}

}  // namespace hatmpi
