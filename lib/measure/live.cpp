#include "measure/live.hpp"

#include "machine/site_defaults.hpp"
#include "measure/trace.hpp"
#include "numerics/statistics.hpp"
#include "openmpi/releases.hpp"
#include "support/log.hpp"

namespace hatmpi {
namespace {

constexpr int failures_to_give_up = 2;

// On Open MPI 4.1 a rules file beats a forced algorithm, so the site's own rules are taken out
// here and forced call by call instead.
Environment switching_settings(const Machine& machine) {
  Environment settings = without_installed_bundle(machine);
  settings["OMPI_MCA_coll_tuned_use_dynamic_rules"] = "1";
  settings["OMPI_MCA_coll_tuned_dynamic_rules_filename"] = "";
  for (const auto& name : machine.stack.forced) settings[forcing_variable(name)] = "0";
  if (!machine.stack.ucc_collectives.empty() && openmpi_of(machine) >= openmpi_with_ucc &&
      !contains(coll_components(machine), "ucc")) {
    settings["OMPI_MCA_coll_ucc_enable"] = "1";
    settings["OMPI_MCA_coll_ucc_priority"] = "1";
  }
  return settings;
}

std::string variant_for(const Machine& machine, const Cell& cell, const Choice& choice) {
  const int ranks = cell.shape.ranks;
  const Rule rule = choice.is_default() ? find_rule(machine.site_rules, cell.collective, ranks,
                                                    rule_key(cell.collective, ranks, cell.bytes))
                                        : rule_for(cell.collective, choice);
  if (choice.is_default() && rule.algorithm == 0) return untouched_variant;
  return fmt::format("{}:{}:{}:{}:{}", name_of(choice.component), rule.algorithm, rule.fan,
                     rule.segment_bytes, rule.max_requests);
}

std::string describe_point(const Cell& cell, const Choice& choice) {
  return fmt::format("{} {} at {} on {} ranks", name_of(cell.collective),
                     describe(cell.collective, choice), format_bytes(cell.bytes), cell.shape.ranks);
}

}  // namespace

Environment without_installed_bundle(const Machine& machine) {
  // Any rules file that is not the site's own is ours, or one that Open MPI drops anyway.
  Environment settings;
  if (machine.site_rules.empty()) settings["OMPI_MCA_coll_tuned_dynamic_rules_filename"] = "";
  if (!machine.stack.han_rules_file) settings["OMPI_MCA_coll_han_use_dynamic_file_rules"] = "0";
  return settings;
}

std::string measure_request(const std::string& operation, int ranks, int ranks_per_node,
                            Bytes bytes, const Strings& variants, const Pace& pace,
                            bool with_control) {
  return fmt::format(
      "measure collective={} ranks={} ranks_per_node={} bytes={} variants={} control={:d} {}",
      operation, ranks, ranks_per_node, bytes, join(variants, ","), with_control,
      pace.request_fields());
}

double live_seconds_for(const Pace& pace, double time_us) {
  // The check, the pilot and the least number of timed calls, as apps/worker/timing.cpp runs them.
  const double calls = pace.iterations > 0 ? 1.1 * pace.iterations * pace.repeats
                       : time_us > 2000    ? 9
                                           : 6 + 3 * pace.repeats;
  return std::max(calls * time_us * 1.3, 1.5 * pace.point_us) * 1e-6;
}

LiveMeasurer::LiveMeasurer(const Site& site, LiveOptions options, Journal& journal)
    : site_(site), options_(std::move(options)), journal_(journal) {}

double LiveMeasurer::seconds_for(double time_us) const {
  return live_seconds_for(options_.pace, time_us);
}

bool LiveMeasurer::offers(const Cell& cell, const Choice& choice) const {
  const auto& failures = journal_.failures();
  // What fails at one size is not given the chance to hang at every other.
  return std::count_if(failures.begin(), failures.end(), [&](const Failure& failure) {
           return failure.cell.collective == cell.collective && failure.cell.shape == cell.shape &&
                  failure.choice == choice;
         }) < failures_to_give_up;
}

Session& LiveMeasurer::session_for(int ranks_per_node) {
  if (session_ && session_->size().ranks_per_node == ranks_per_node) return *session_;
  session_.reset();
  Environment settings = switching_settings(site_.machine);
  settings.insert(options_.settings.begin(), options_.settings.end());
  const JobSize size = site_.job(options_.nodes, ranks_per_node);
  with_retries([&] { session_ = site_.launch(size, settings); });
  ++launches_;
  launch_ = journal_.next_launch();
  if (!options_.allow_tcp_fallback) require_fabric_in_use(*session_, site_.machine);
  return *session_;
}

Component LiveMeasurer::served_by(const Cell& cell, const Choice& choice, const Trace& trace) {
  if (trace.ucc) return Component::ucc;
  if (trace.finished) return Component::tuned;
  if (choice.component == Component::han) return Component::han;
  const Component usual = component_in_charge(site_.machine, cell);
  if (choice.component != Component::tuned) return usual;
  if (!can_trace_) {
    can_trace_ = can_trace(*session_);
    if (!*can_trace_) {
      log_warning(
          "this libmpi does not show which algorithm runs, so hatmpi trusts it to run the one that "
          "was asked for");
    }
  }
  if (!*can_trace_) return Component::tuned;
  return usual == Component::tuned ? Component::other : usual;
}

std::optional<Measurement> LiveMeasurer::row_from(const Batch& batch, const Choice& choice,
                                                  const Answer& answer) {
  const Cell& cell = batch.cell;
  const Trace trace = parse_trace(cell.collective, answer.at("ran"));
  const Component served = served_by(cell, choice, trace);
  const bool as_asked =
      choice.is_default() ||
      (served == choice.component && trace.finished.value_or(choice.algorithm) == choice.algorithm);
  if (answer.at("right") != "1") {
    if (choice.is_default())
      throw RunError("{} gave a wrong result; this MPI is not fit to tune",
                     describe_point(cell, choice));
    log_warning(describe_point(cell, choice) + " gave a wrong result");
    journal_.record(Failure{cell, choice, "wrong_result"});
    return std::nullopt;
  }
  if (!as_asked) {
    log_debug(describe_point(cell, choice) + " fell back to " + answer.at("ran"));
    discarded_.push_back({cell, choice,
                          served != choice.component ? name_of(served) + " served the call instead"
                                                     : "Open MPI ran another algorithm instead"});
    return std::nullopt;
  }
  const auto times = times_in(answer);
  return Measurement{cell,
                     choice,
                     round_to_digits(median(times), 5),
                     Statistic::slowest_rank,
                     std::stoll(answer.at("samples")),
                     Origin::measured,
                     launch_,
                     batch_,
                     round_to_digits(relative_error_of_median(times), 2),
                     options_.settings_label,
                     served,
                     batch.layout};
}

std::vector<Measurement> LiveMeasurer::attempt(const Batch& batch) {
  Strings variants;
  for (const auto& choice : batch.choices)
    variants.push_back(variant_for(site_.machine, batch.cell, choice));
  // A job packs its nodes; a sparser communicator is spread evenly over them.
  const int per_node =
      batch.cell.shape.fits(batch.layout) ? batch.layout : batch.cell.shape.ranks_per_node();
  const auto answers =
      session_->ask(measure_request(name_of(batch.cell.collective), batch.cell.shape.ranks,
                                    per_node, batch.cell.bytes, variants, options_.pace, false));
  ++batch_;
  std::vector<Measurement> rows;
  for (size_t i = 0; i < batch.choices.size(); ++i) {
    if (auto row = row_from(batch, batch.choices[i], answers.at(i)))
      rows.push_back(std::move(*row));
  }
  return rows;
}

std::vector<Measurement> LiveMeasurer::measure(const Batch& batch) {
  Batch remaining{batch.cell, batch.layout, {Choice{}}};
  for (const auto& choice : batch.choices) {
    if (!choice.is_default()) remaining.choices.push_back(choice);
  }
  for (int unexplained = 0; unexplained < failures_to_give_up;) {
    std::erase_if(remaining.choices, [&](const Choice& choice) {
      return !choice.is_default() && !offers(batch.cell, choice);
    });
    session_for(batch.layout);
    try {
      return attempt(remaining);
    } catch (const JobFailure& failure) {
      session_.reset();
      const Choice blamed =
          remaining.choices.at(failure.trying.empty() ? 0 : std::stoul(failure.trying.at("index")));
      log_warning(fmt::format("{}: {}", describe_point(batch.cell, blamed), failure.what()));
      if (blamed.is_default())
        ++unexplained;
      else
        journal_.record(Failure{batch.cell, blamed, failure.hung ? "hung" : "died"});
    }
  }
  // No candidate showed itself, so each is tried alone. The default failing alone ends the run.
  if (remaining.choices.size() == 1) {
    throw RunError("{} keeps failing; what was measured is saved", describe_point(batch.cell, {}));
  }
  if (remaining.choices.size() == 2) {
    std::vector<Measurement> rows = measure({batch.cell, batch.layout, {}});
    for (int i = 0; i < failures_to_give_up; ++i)
      journal_.record(Failure{batch.cell, remaining.choices[1], "died"});
    return rows;
  }
  std::vector<Measurement> rows;
  for (size_t i = 1; i < remaining.choices.size(); ++i)
    append(rows, measure({batch.cell, batch.layout, {remaining.choices[i]}}));
  return rows;
}

}  // namespace hatmpi
