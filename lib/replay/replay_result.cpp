#include "replay/replay_result.hpp"

#include <fmt/format.h>

#include <cmath>

#include "numerics/comparison.hpp"
#include "numerics/statistics.hpp"
#include "replay/trace_summary.hpp"

namespace hatmpi {
namespace {

// At the pace of a window that took that long.
double whole_run(const CallTrace& trace, double seconds) {
  return seconds / trace.seconds() * trace.profile.wall_seconds;
}

struct Gain {
  double speedup = 1;
  double saved_seconds = 0;
  // With a chance of 95%.
  std::optional<std::pair<double, double>> interval = {};

  Gain(const CallTrace& trace, const std::vector<double>& before, const std::vector<double>& after)
      : speedup(median(before) / median(after)) {
    if (before.size() > 1 && after.size() > 1) {
      std::vector<Sample> samples;
      for (const double seconds : before) samples.push_back({false, std::log(seconds)});
      for (const double seconds : after) samples.push_back({true, std::log(seconds)});
      const Comparison comparison(samples);
      speedup = comparison.speedup();
      interval = {comparison.low(), comparison.high()};
    }
    saved_seconds = whole_run(trace, median(before)) * (1 - 1 / speedup);
  }

  std::string text() const {
    const std::string range =
        interval ? fmt::format(" ({:.2f} to {:.2f})", interval->first, interval->second) : "";
    const std::string meaning =
        interval && interval->first <= 1 && interval->second >= 1
            ? "shows no difference; more --runs may show one"
            : fmt::format("would {} the whole run {} s", saved_seconds < 0 ? "cost" : "save",
                          round_to_digits(std::abs(saved_seconds), 2));
    return fmt::format("{:.2f} times as fast{}, which {}.\n", speedup, range, meaning);
  }

  Document document() const {
    Document document{{"speedup", round_to_digits(speedup, 4)},
                      {"saving_seconds", round_to_digits(saved_seconds, 4)}};
    if (interval) {
      document["low"] = round_to_digits(interval->first, 4);
      document["high"] = round_to_digits(interval->second, 4);
    }
    return document;
  }
};

std::optional<Gain> gain_from(int finding, const CallTrace& trace, const ReplayResult& result) {
  const auto runs = result.replaced.find(finding);
  if (runs == result.replaced.end()) return std::nullopt;
  return Gain(trace, result.runs, runs->second);
}

std::string findings_text(const CallTrace& trace, const ReplayResult& result) {
  const std::set<int> replaceable = trace.replaceable();
  std::string text;
  int number = 0;
  for (const Finding& finding : trace.profile.findings) {
    text +=
        fmt::format("\n{} {} among {} ranks\n  in {}\n  ",
                    finding.candidate ? "Candidate for a hand-written" : "Hand-written",
                    name_of(finding.pattern), finding.ranks, join(finding.call_sites, "\n  in "));
    if (const auto gain = gain_from(++number, trace, result))
      text += fmt::format("With {}, the program is {}", finding.replacement, gain->text());
    else if (replaceable.contains(number))
      text += "There was no time to replay the trace without it.\n";
    else
      text += "The window has no call of it that can be replaced.\n";
  }
  return text;
}

}  // namespace

std::string replay_text(const CallTrace& trace, const ReplayResult& result) {
  const double seconds = median(result.runs);
  std::string text = fmt::format(
      "{}The {} took {} s, which is {:.2f} times the traced window.\n"
      "At that pace, the whole run would take {} s.\n",
      trace_summary(trace), result.is_simulated ? "simulated replay" : "replay",
      round_to_digits(seconds, 4), seconds / trace.seconds(),
      round_to_digits(whole_run(trace, seconds), 4));
  if (result.known_error) {
    text += fmt::format(
        "On the calibrated machine it gives {:.2f} times the traced window, and is corrected for "
        "that.\n",
        *result.known_error);
  }
  if (result.with_bundle)
    text += "With the bundle, it is " + Gain(trace, result.runs, {*result.with_bundle}).text();
  if (!result.not_simulated.empty())
    text += fmt::format("The simulation leaves out these changes: {}.\n",
                        join(result.not_simulated, "; "));
  if (!result.approximated.empty()) {
    text += fmt::format("It runs a similar algorithm in place of Open MPI's for these: {}.\n",
                        join({result.approximated.begin(), result.approximated.end()}, ", "));
  }
  return text + findings_text(trace, result);
}

Document replay_document(const CallTrace& trace, const ReplayResult& result) {
  const double seconds = median(result.runs);
  Document document{{"seconds", round_to_digits(whole_run(trace, seconds), 6)},
                    {"replayed_seconds", seconds},
                    {"simulated", result.is_simulated},
                    {"runs", result.runs}};
  document.update(trace_summary_document(trace));
  if (result.is_simulated) document["approximated"] = result.approximated;
  if (result.known_error) document["known_error"] = round_to_digits(*result.known_error, 4);
  if (result.with_bundle) {
    document["bundle"] = Gain(trace, result.runs, {*result.with_bundle}).document();
    document["bundle"]["seconds"] = round_to_digits(whole_run(trace, *result.with_bundle), 6);
    document["bundle"]["not_simulated"] = result.not_simulated;
  }
  Document& findings = document["findings"] = Document::array();
  for (const Finding& finding : trace.profile.findings) {
    findings.push_back({{"pattern", name_of(finding.pattern)},
                        {"replacement", finding.replacement},
                        {"call_sites", finding.call_sites}});
    if (const auto gain = gain_from(static_cast<int>(findings.size()), trace, result))
      findings.back().update(gain->document());
  }
  return document;
}

}  // namespace hatmpi
