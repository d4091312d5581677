#include "report/charts.hpp"

#include <fmt/format.h>

#include <cmath>

#include "decide/changes.hpp"
#include "numerics/statistics.hpp"
#include "report/html.hpp"

namespace hatmpi {
namespace {

constexpr double left_margin = 62;
constexpr double right_margin = 26;
constexpr double bottom_margin = 24;

// Maps values to pixels, logarithmically.
struct LogScale {
  double low;
  double high;
  double from;
  double to;

  double operator()(double value) const {
    return from + (to - from) * std::log(std::clamp(value, low, high) / low) / std::log(high / low);
  }
};

std::string svg(int width, double height, const std::string& body) {
  return fmt::format(R"(<svg viewBox="0 0 {} {:.0f}" role="img">{}</svg>)", width, height, body);
}

std::string label_at(double x, double y, const char* anchor, const std::string& text,
                     const char* style = "") {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}" class="{}">{}</text>)", x, y,
                     anchor, style, html_text(text));
}

std::string rule_line(double x1, double y1, double x2, double y2, const char* style) {
  return fmt::format(R"(<line x1="{:.1f}" y1="{:.1f}" x2="{:.1f}" y2="{:.1f}" class="{}"/>)", x1,
                     y1, x2, y2, style);
}

std::string size_axis(const LogScale& x, double top, double bottom) {
  const int octaves = static_cast<int>(std::ceil(std::log2(x.high / x.low) * 58 / (x.to - x.from)));
  std::string text;
  for (Bytes bytes = 1; static_cast<double>(bytes) <= x.high; bytes <<= std::max(octaves, 1)) {
    if (static_cast<double>(bytes) < x.low) continue;
    const double at = x(static_cast<double>(bytes));
    text += rule_line(at, top, at, bottom, "grid") +
            label_at(at, bottom + 16, "middle", format_bytes(bytes));
  }
  return text;
}

std::string time_text(double us) {
  return us >= 1e6   ? fmt::format("{:g} s", us / 1e6)
         : us >= 1e3 ? fmt::format("{:g} ms", us / 1e3)
                     : fmt::format("{:g} µs", us);
}

// A line across sizes that were left out would show times that nobody has seen.
bool are_neighbours(Bytes smaller, Bytes larger, const std::vector<Series>& series) {
  const auto has_none_between = [&](const Series& line) {
    return line.points.upper_bound(smaller) == line.points.lower_bound(larger);
  };
  return larger <= 2 * smaller ||
         (larger <= 8 * smaller && std::ranges::all_of(series, has_none_between));
}

std::string curve_of(const Series& line, const std::vector<Series>& series, const LogScale& x,
                     const LogScale& y) {
  std::string body;
  std::vector<Strings> paths;
  Bytes before = 0;
  for (const auto& [bytes, time] : line.points) {
    const double at = x(static_cast<double>(bytes));
    if (paths.empty() || !are_neighbours(before, bytes, series)) paths.emplace_back();
    paths.back().push_back(fmt::format("{:.1f},{:.1f}", at, y(time)));
    before = bytes;
    body += fmt::format(
        R"(<circle cx="{:.1f}" cy="{:.1f}" r="2" fill="{}"><title>{}, {}: {:.3g} µs</title></circle>)",
        at, y(time), line.colour, html_text(line.label), format_bytes(bytes), time);
  }
  for (const Strings& path : paths) {
    if (path.size() < 2) continue;
    body += fmt::format(R"(<polyline points="{}" stroke="{}"{}/>)", join(path, " "), line.colour,
                        line.dashed ? R"( stroke-dasharray="5 3")" : "");
  }
  return body;
}

}  // namespace

std::string colour_of(const Choice& choice) {
  constexpr std::array colours{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9",
                               "#d55e00", "#7a5195", "#8c8c00", "#8c564b"};
  if (choice.component != Component::tuned) return choice.is_default() ? "#222b35" : "#b2182b";
  return colours.at(static_cast<size_t>(choice.algorithm - 1) % colours.size());
}

std::string legend(const std::vector<Series>& series) {
  std::string text;
  for (const auto& line : series) {
    text += fmt::format(R"(<span><i style="border-top:3px {} {}"></i>{}</span>)",
                        line.dashed ? "dashed" : "solid", line.colour, html_text(line.label));
  }
  return R"(<div class="legend">)" + text + "</div>";
}

std::string latency_chart(const std::vector<Series>& series, const std::vector<Marker>& markers,
                          int width, int height) {
  LogScale x{1e30, 1, left_margin, width - right_margin};
  LogScale y{1e30, 0, height - bottom_margin, 10};
  for (const auto& line : series) {
    for (const auto& [bytes, time] : line.points) {
      x = {std::min(x.low, std::max(static_cast<double>(bytes), 1.0)),
           std::max(x.high, static_cast<double>(bytes)), x.from, x.to};
      y = {std::min(y.low, time / 1.2), std::max(y.high, time * 1.2), y.from, y.to};
    }
  }
  x.high = std::max(x.high, 2 * x.low);
  std::string body = size_axis(x, y.to, y.from);
  const double span = y.high / y.low;
  const auto steps = span < 6     ? std::vector{1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 7.0}
                     : span < 300 ? std::vector{1.0, 2.0, 5.0}
                                  : std::vector{1.0};
  for (int power = -3; power < 13; ++power) {
    for (const double step : steps) {
      const double time = step * std::pow(10, power);
      if (time < y.low || time > y.high) continue;
      body += rule_line(x.from, y(time), x.to, y(time), "grid") +
              label_at(x.from - 6, y(time) + 4, "end", time_text(time));
    }
  }
  for (const auto& line : series) body += curve_of(line, series, x, y);
  // Labels come after all lines, whose halo then keeps them readable.
  std::string labels;
  for (const auto& [label, bytes, strong] : markers) {
    const double at = x(static_cast<double>(bytes));
    const bool leftwards = at > (x.from + x.to) / 2;
    body += rule_line(at, y.to, at, y.from, strong ? "new" : "old");
    labels += label_at(at + (leftwards ? -4 : 4), y.to + (strong ? 24 : 10),
                       leftwards ? "end" : "start", label, strong ? "mark strong" : "mark");
  }
  return svg(width, height, body + labels);
}

std::string choice_map(Collective collective, const std::vector<RankBlock>& blocks) {
  constexpr int width = 400;
  const double row = std::clamp(270.0 / static_cast<double>(blocks.size()), 3.0, 34.0);
  LogScale x{1, MiB, left_margin + 10, width - right_margin};
  for (const auto& block : blocks) {
    for (size_t i = 1; i < block.sizes.size(); ++i) {
      if (!block.sizes[i - 1].choice.is_default())
        x.high = std::max(x.high, static_cast<double>(block.sizes[i].from_bytes));
    }
  }
  std::string body;
  double top = 4;
  double labelled = -100;
  for (const auto& block : blocks) {
    if (top - labelled >= 11)
      body += label_at(x.from - 6, (labelled = top) + row / 2 + 4, "end",
                       ranks_text(block.min_ranks, block.max_ranks));
    for (size_t i = 0; i < block.sizes.size(); ++i) {
      const Decision& decision = block.sizes[i];
      const double from = x(static_cast<double>(decision.from_bytes));
      const double to =
          i + 1 < block.sizes.size() ? x(static_cast<double>(block.sizes[i + 1].from_bytes)) : x.to;
      const bool stays = decision.choice.is_default();
      const std::string tip = fmt::format(
          "{} ranks, {}: {}, {}", ranks_text(block.min_ranks, block.max_ranks),
          sizes_text({.from_bytes = decision.from_bytes, .to_bytes = block.end_of(i)}),
          describe(collective, decision.choice),
          stays ? explanation_of(decision.reason)
                : fmt::format("{}, {:.2f}x", name_of(decision.origin), decision.speedup));
      const auto box = [&](const std::string& fill) {
        return fmt::format(
            R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}"><title>{}</title></rect>)",
            from, top, to - from, row - 1, fill, html_text(tip));
      };
      body += box(stays ? "#e9ecef" : colour_of(decision.choice));
      if (!stays && decision.origin != Origin::measured)
        body += box(decision.origin == Origin::simulated ? "url(#dots)" : "url(#hatch)");
    }
    top += row;
  }
  return svg(width, top + bottom_margin,
             body + (collective == Collective::barrier ? "" : size_axis(x, top, top)));
}

std::string node_chart(const std::vector<NodeFigure>& figures) {
  constexpr int width = 350;
  constexpr double bottom = 96;
  constexpr double typical_height = 64;
  std::vector<double> times;
  for (const auto& figure : figures) times.push_back(figure.time_us);
  const double typical = median(times);
  const double step = std::min((width - left_margin) / static_cast<double>(figures.size()), 30.0);
  std::string bars;
  // Drawn last and at least this wide, so that one among thousands still shows.
  constexpr double slow_width = 2;
  std::string slow_bars;
  double x = left_margin;
  for (const auto& [host, test, rail, time_us, slow] : figures) {
    const double height = std::clamp(typical_height * typical / time_us, 2.0, bottom);
    (slow ? slow_bars : bars) += fmt::format(
        R"(<rect x="{:.2f}" y="{:.1f}" width="{:.2f}" height="{:.1f}" fill="{}"><title>{}: {}</title></rect>)",
        x, bottom - height, std::max(0.85 * step, slow ? slow_width : 0), height,
        slow ? "#b2182b" : "#9ecae1", html_text(host), figure_text(test, time_us));
    x += step;
  }
  const double line = bottom - typical_height;
  const std::string hosts =
      figures[0].host + (figures.size() > 1 ? " to " + figures.back().host : "");
  return svg(width, bottom + bottom_margin,
             bars + slow_bars + rule_line(left_margin, line, x, line, "old") +
                 label_at(left_margin - 4, line + 4, "end", figure_text(figures[0].test, typical)) +
                 label_at(left_margin, bottom + 16, "start", hosts));
}

}  // namespace hatmpi
