#include "rehearsal/cluster.hpp"

#include <cmath>
#include <numbers>

#include "bundle/load_data.hpp"
#include "machine/site_defaults.hpp"
#include "measure/live.hpp"
#include "openmpi/rules/reader.hpp"

namespace hatmpi {
namespace {

constexpr int legal_calls = 20;
constexpr int nodes_per_switch = 20;
// The worker's bursts, a new connection, and the way of the answer up the tree.
constexpr double health_request_seconds = 0.15;
constexpr double late_seconds = 0.02;
// Eager is 1.5 times faster than rendezvous below this size, and as much slower from it on.
constexpr Bytes true_crossover = 64 * KiB;

Answer fields_in(std::string_view text) {
  Answer fields;
  for (const auto& word : split(text)) {
    if (const size_t equals = word.find('='); equals != std::string::npos)
      fields[word.substr(0, equals)] = word.substr(equals + 1);
  }
  return fields;
}

int number_in(const Answer& request, const std::string& key) { return std::stoi(request.at(key)); }

double message_time(Bytes bytes, bool eager) {
  return (2 + static_cast<double>(bytes) / 1e4) * (eager == (bytes < true_crossover) ? 1 : 1.5);
}

}  // namespace

class RehearsalSession : public Session {
 public:
  RehearsalSession(RehearsalCluster& cluster, const Site& site, const JobSize& size,
                   Environment settings, const BundleLoading& bundle)
      : cluster_(cluster),
        scenario_(cluster.scenario_),
        site_(site),
        size_(size),
        settings_(std::move(settings)),
        luck_(factor(scenario_.noise.launch)) {
    spend(scenario_.launch_seconds);
    if (happens(scenario_.noise.failed_launches)) throw JobFailure("a node did not start", false);
    if (scenario_.fails_under && scenario_.fails_under(settings_))
      throw JobFailure("UCX aborted", false);
    if (!bundle.script.empty()) load(bundle);
  }

  std::string pml() const override {
    return variable(settings_, "OMPI_MCA_pml").value_or(site_.machine.stack.pml.value_or("ucx"));
  }
  JobSize size() const override { return size_; }

  std::vector<Answer> ask(const std::string& line, std::optional<double> patience) override {
    if (line.starts_with("errors")) return {};
    const Answer request = fields_in(replace_all(line, "=wide_", "="));
    if (happens(scenario_.noise.failed_requests)) throw JobFailure("a node went down", false);
    if (line.starts_with("measure")) return measure(request);
    if (line.starts_with("conform")) return conform(request, patience.value_or(0));
    if (line.starts_with("protocols")) return protocols(request);
    if (line.starts_with("hosts")) return hosts();
    if (line.starts_with("links") || line.starts_with("nodes")) return time_teams(request);
    if (line.starts_with("lanes")) return {{{"lanes", scenario_.lanes}}};
    if (line.starts_with("settings"))
      return {{{"readable", "1"}, {"expected", "1"}, {"host", "node1"}}};
    if (line.starts_with("tracing"))
      return {{{"ran", scenario_.can_trace ? "reduce_scatter_intra_ring" : ""}}};
    const double patience_seconds = 1e-6 * number_in(request, "patience_us");
    const bool eager = is_eager(number_in(request, "bytes"), request.at("send") == "blocking") &&
                       !(patience_seconds < late_seconds && happens(scenario_.noise.late_replies));
    if (!eager) spend(patience_seconds);
    return {{{"protocols", eager ? "e" : "r"}}};
  }

 private:
  // As for a user who has set nothing.
  void load(const BundleLoading& bundle) {
    std::string level;
    for (const auto& line :
         lines_of(read_bytes(bundle.script.parent_path() / load_data_file, MiB))) {
      const Strings words = split(line);
      if (words[0] == "level") level = words[1];
      if (words[0] == "set" && level == bundle.variables.at("HATMPI_LEVEL"))
        settings_[words[1]] = words[2];
    }
    if (const Text han = variable(settings_, "OMPI_MCA_coll_han_dynamic_rules_filename");
        han && scenario_.reads_han_rules)
      han_rules_ = read_han_rules(read_bytes(*han, MiB), openmpi_of(site_.machine));
    const Text rules = variable(settings_, "OMPI_MCA_coll_tuned_dynamic_rules_filename");
    if (!rules || !scenario_.reads_rules) return;
    rules_ = read_rules(read_bytes(*rules, MiB)).rules;
    for (const auto collective : tunable_collectives()) {
      const Text forced =
          variable(settings_, "OMPI_MCA_coll_tuned_" + name_of(collective) + "_algorithm");
      if (forced.value_or("0") != "0") rules_[collective] = {{1, {{0, {std::stoi(*forced)}}}}};
    }
  }

  // The standard library's distributions differ between implementations; its engine does not.
  double uniform() { return (static_cast<double>(cluster_.random_()) + 0.5) / 4294967296.0; }
  bool happens(double chance) { return uniform() < chance; }
  double factor(double deviation) {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return std::exp(deviation * radius * std::cos(2 * std::numbers::pi * uniform()));
  }

  void spend(double seconds) {
    const bool late = cluster_.now_ + seconds > site_.deadline;
    cluster_.now_ = late ? std::max(cluster_.now_, site_.deadline) : cluster_.now_ + seconds;
    if (late) throw OutOfTime();
  }

  Bytes default_threshold(bool blocking) const {
    return blocking ? 256 * KiB : scenario_.isend_threshold(size_);
  }

  bool is_eager(Bytes bytes, bool blocking) const {
    auto value = variable(settings_, "UCX_RNDV_THRESH");
    if (!value && blocking) value = variable(settings_, "UCX_RNDV_SEND_NBR_THRESH");
    return bytes < (value ? std::stoll(*value) : default_threshold(blocking));
  }

  Answer timed(const Answer& request, const std::string& series, double time_us,
               const std::string& ran = {}) {
    const Pace pace{number_in(request, "repeats"), number_in(request, "point_us")};
    if (scenario_.settings_speedup && request.contains("collective") &&
        !series.starts_with("control"))
      time_us /= scenario_.settings_speedup(settings_, request.at("collective"),
                                            number_in(request, "bytes"));
    spend(live_seconds_for(pace, time_us));
    const double series_luck = luck_of(series, scenario_.noise.series);
    time_us *= luck_ * series_luck * factor(scenario_.noise.timing);
    if (happens(scenario_.noise.outliers)) time_us *= 1.5 + 1.5 * uniform();
    Strings times;
    for (int i = 0; i < pace.repeats; ++i)
      times.push_back(fmt::format("{}", time_us * factor(scenario_.noise.timing)));
    return {{"right", "1"},
            {"agreed", "1"},
            {"ran", scenario_.can_trace ? ran : ""},
            {"samples", "9"},
            {"times", join(times, ",")}};
  }

  static Cell cell_of(const Answer& request) {
    return {collective_in(request.at("collective")).value_or(Collective::bcast),
            Shape::packed(number_in(request, "ranks"), number_in(request, "ranks_per_node")),
            number_in(request, "bytes")};
  }

  bool has_hcoll() const {
    return contains(coll_components(site_.machine), "hcoll") &&
           !settings_.contains("OMPI_MCA_coll_hcoll_enable");
  }
  bool has_hcoll_for(Collective collective) const {
    return has_hcoll() && !(contains(scenario_.hcoll_obeys, collective) &&
                            settings_.contains(hcoll_switch_for(collective)));
  }

  // Before any fall-back.
  Choice chosen_for(const Cell& cell) const {
    if (has_hcoll_for(cell.collective)) return {Component::hcoll};
    if (han_takes(site_.machine, cell.collective, cell.shape) &&
        handed_to(han_rules_, cell) == Component::han)
      return {Component::han};
    const Choice ruled = choice_of(
        cell.collective, find_rule(rules_, cell.collective, cell.shape.ranks,
                                   rule_key(cell.collective, cell.shape.ranks, cell.bytes)));
    const bool has_builtin = is_tunable(cell.collective);
    return ruled.is_default() && has_builtin ? tuned_default(site_.machine, cell) : ruled;
  }

  Answer time_collective(const Answer& request, const Cell& cell, const Choice& asked) {
    const std::string name = name_of(cell.collective);
    const std::string place = fmt::format("{} {} {} ", name, cell.shape.ranks, cell.shape.nodes);
    if (asked.component != Component::tuned) {
      const auto& speedup =
          asked.component == Component::han ? scenario_.han_speedup : scenario_.hcoll_speedup;
      return timed(request, place,
                   scenario_.truth(cell, tuned_default(site_.machine, cell)) / speedup(cell));
    }
    const Choice runs = after_fallbacks(cell.collective, asked, cell.shape.ranks, cell.bytes);
    const double leak = scenario_.leaked_speedup ? scenario_.leaked_speedup(rules_, cell) : 1;
    return timed(request, place + describe(cell.collective, runs),
                 scenario_.truth(cell, runs) / leak,
                 fmt::format("{0}_intra_{1},{0}_intra_{2}", name,
                             find_algorithm(cell.collective, asked.algorithm)->symbol,
                             find_algorithm(cell.collective, runs.algorithm)->symbol));
  }

  // A node's ranks share its link.
  Answer time_traffic(const Answer& request, const Cell& cell, Traffic traffic) {
    const Bytes bytes = cell.bytes;
    const bool blocking = name_of(traffic).starts_with("send");
    const bool eager = is_eager(bytes, blocking);
    const double gain = eager == (bytes < default_threshold(blocking)) ? 1
                        : eager == (bytes < true_crossover) ? scenario_.threshold_speedup(traffic)
                                                            : 1 / 1.5;
    const auto leaving =
        static_cast<double>(bytes_sent({cell.shape, traffic, bytes}) * size_.ranks_per_node);
    return timed(request, name_of(traffic), (4 + leaving / 1e4) / gain);
  }

  Answer time_call_without_rules(const Answer& request, const Cell& cell) {
    return timed(request, request.at("collective"),
                 textbook_time(cell, {}) / (has_hcoll() ? scenario_.hcoll_speedup_elsewhere : 1));
  }

  std::vector<Answer> measure(const Answer& request) {
    const Cell cell = cell_of(request);
    const std::string& operation = request.at("collective");
    const auto traffic = from_name<Traffic>(operation);
    const auto collective = operation.starts_with("staggered_") ? collective_in(operation)
                                                                : from_name<Collective>(operation);
    std::vector<Answer> answers;
    for (const auto& variant : split(request.at("variants"), ",")) {
      const Strings parts = split(variant, ":");
      const Choice forced = choice_of(cell.collective, {std::stoi(parts[1]), std::stoi(parts[2]),
                                                        std::stoi(parts[3]), std::stoi(parts[4])});
      if (collective && is_tunable(*collective) &&
          !(has_hcoll() && *collective == Collective::alltoallv))
        answers.push_back(time_collective(
            request, cell,
            forced.algorithm != 0 && scenario_.obeys_worker ? forced : chosen_for(cell)));
      else
        answers.push_back(traffic && !is_nonblocking_collective(*traffic)
                              ? time_traffic(request, cell, *traffic)
                              : time_call_without_rules(request, cell));
    }
    if (request.at("control") == "1") {
      answers.push_back(timed(request,
                              fmt::format("control {} {}", cell.shape.ranks, cell.shape.nodes),
                              textbook_time({Collective::allreduce, cell.shape, 8}, {})));
    }
    return answers;
  }

  std::vector<Answer> protocols(const Answer& request) {
    const Bytes bytes = number_in(request, "bytes");
    std::vector<Answer> answers;
    for (const bool eager : {is_eager(bytes, request.at("send") == "blocking"), true, false})
      answers.push_back(timed(request, request.at("path"), message_time(bytes, eager)));
    return answers;
  }

  std::vector<Answer> conform(const Answer& request, double patience) {
    const Cell cell = cell_of(request);
    const int last = std::min(number_in(request, "last"), legal_calls - 1);
    const Choice choice = chosen_for(cell);
    const bool has_truth = choice.component == Component::tuned && cell.bytes > 0;
    // Awkward datatypes, and checking the result, take a few times as long as the call.
    const double seconds =
        3e-6 * (has_truth ? scenario_.truth(cell, choice) : textbook_time(cell, choice));
    for (int call = number_in(request, "first"); call <= last; ++call) {
      const CallOutcome outcome = scenario_.corrupts_under && scenario_.corrupts_under(settings_)
                                      ? CallOutcome::wrong
                                  : scenario_.legal_call ? scenario_.legal_call(cell, choice, call)
                                                         : CallOutcome::right;
      spend(outcome == CallOutcome::hangs ? patience : seconds);
      if (outcome == CallOutcome::right) continue;
      const Answer label{{"index", std::to_string(call)}, {"call", fmt::format("number_{}", call)}};
      if (outcome == CallOutcome::wrong) return {label};
      throw JobFailure("the job failed", outcome == CallOutcome::hangs, label);
    }
    return {};
  }

  std::vector<Answer> hosts() const {
    std::vector<Answer> answers(size_.nodes,
                                {{"in_slurm", "node0"}, {"addresses", ""}, {"shares_kernel", "0"}});
    for (size_t i = 0; i < answers.size(); ++i) answers[i]["host"] = fmt::format("node{}", i);
    return answers;
  }

  double luck_of(const std::string& series, double deviation) {
    if (!series_luck_.contains(series)) series_luck_[series] = factor(deviation);
    return series_luck_[series];
  }

  double health_time(const Team& team, NodeTest test, double busy_share) {
    const std::string rail = variable(settings_, "UCX_NET_DEVICES").value_or("");
    const auto slowdown = [&](const Team& who) {
      return scenario_.slowdown ? scenario_.slowdown(who, test, rail) : 1;
    };
    double slowest = team.size() == 2 ? slowdown(team) : 0;
    for (const int node : team) {
      slowest = std::max(slowest,
                         slowdown({node}) * luck_of(fmt::format("node {} {}", node, name_of(test)),
                                                    scenario_.noise.node));
    }
    const bool is_far = team.front() / nodes_per_switch != team.back() / nodes_per_switch;
    if (is_far && test == NodeTest::latency) slowest *= 1.4;
    if (is_far && test == NodeTest::bandwidth && happens(scenario_.noise.congestion * busy_share))
      slowest = std::max(slowest, 2.0);
    if (test != NodeTest::copy)
      slowest *= luck_of(name_of(test) + join_numbers(team, ":"), scenario_.noise.series);
    if (happens(scenario_.noise.outliers)) slowest *= 1.5 + 1.5 * uniform();
    constexpr std::array healthy_us{1.1, 90.0, 5.0, 2.0};
    return healthy_us.at(static_cast<size_t>(test)) * slowest * luck_ *
           factor(scenario_.noise.timing);
  }

  std::vector<Answer> time_teams(const Answer& request) {
    const Strings teams = split(request.at("teams"), ",");
    std::vector tests{NodeTest::latency, NodeTest::bandwidth};
    if (request.contains("bytes")) tests = {NodeTest::copy, NodeTest::collective};
    spend(health_request_seconds);
    std::vector<Answer> answers;
    for (const auto& text : teams) {
      Team team;
      for (const auto& node : split(text, ":")) team.push_back(std::stoi(node));
      Strings times;
      for (const NodeTest test : tests) {
        times.push_back(fmt::format(
            "{}", health_time(team, test, 2.0 * static_cast<double>(teams.size()) / size_.nodes)));
      }
      answers.push_back({{"team", std::to_string(answers.size())}, {"times", join(times, ",")}});
    }
    return answers;
  }

  RehearsalCluster& cluster_;
  const Scenario& scenario_;
  const Site& site_;
  JobSize size_;
  Environment settings_;
  RuleSet rules_;
  HanRules han_rules_ = site_.machine.site_han_rules;
  double luck_;
  std::map<std::string, double> series_luck_;
};

std::unique_ptr<Session> RehearsalCluster::launch(const Site& site, const JobSize& size,
                                                  const Environment& settings,
                                                  const BundleLoading& bundle) {
  return std::make_unique<RehearsalSession>(*this, site, size, settings, bundle);
}

Machine rehearsal_machine() {
  Machine machine{"rehearsal", "rehearsal"};
  machine.cpu.cores = 32;
  machine.memory_bytes = 512 * GiB;
  machine.fabric.kind = FabricKind::infiniband;
  machine.fabric.rate_gbps = 100;
  machine.stack.openmpi = "4.1.6";
  machine.stack.ucx = "1.13.1";
  machine.stack.pml = "ucx";
  return machine;
}

Site rehearsal_site(const Machine& machine, Scenario scenario, unsigned seed, double budget) {
  return {.machine = machine,
          .cores = {cores_of(machine)},
          .deadline = budget,
          .cluster = std::make_shared<RehearsalCluster>(std::move(scenario), seed)};
}

}  // namespace hatmpi
