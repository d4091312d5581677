#include "health/health.hpp"

#include <set>

#include "health/port_errors.hpp"
#include "machine/ucx_choices.hpp"
#include "measure/live.hpp"
#include "policy/policy.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"

namespace hatmpi {
namespace {

constexpr const char* devices_variable = "UCX_NET_DEVICES";
// On a full node, the copies together are far larger than the caches.
constexpr Bytes copied_per_rank = 16 * MiB;
constexpr Bytes parts_of_memory_to_copy = 32;

// Such a device reports a rate that it cannot reach.
bool is_software(const Port& port) {
  return port.device.starts_with("rxe") || port.device.starts_with("siw");
}

Quantity nominal_rate(const Machine& machine, const std::string& rail) {
  Quantity rate = machine.fabric.rate_gbps;
  Quantity bus = machine.fabric.pcie_gbps;
  for (const auto& port : machine.ports) {
    if (is_software(port) && port.kind == machine.fabric.kind) return std::nullopt;
    if (port_name(port) == rail) std::tie(rate, bus) = std::pair(port.rate_gbps, port.pcie_gbps);
  }
  // A narrow slot is a finding of its own, which need not stop a tuning.
  return rate ? Quantity(std::min(*rate, bus.value_or(*rate))) : std::nullopt;
}

// A core on another socket can get half of the bandwidth.
std::string where_to_run(const Machine& machine, const std::string& rail) {
  std::string device = rail.substr(0, rail.find(':'));
  for (const auto& port : machine.ports) {
    if (device.empty() && port.is_active() && port.kind == machine.fabric.kind)
      device = port.device;
  }
  return device.empty() ? "" : " beside=" + plain_name(device);
}

class HealthCheck {
 public:
  HealthCheck(const Site& site, const HealthOptions& options) : site_(site), options_(options) {}

  Health run() {
    const Strings rails = rails_of(site_.machine);
    log_step("checking the health of " + quantity(options_.nodes, "node"));
    with_retries([&] {
      health_ = {};
      const auto session = launch(options_.ranks_per_node, {});
      test_nodes(*session);
      if (options_.nodes > 1 && rails.size() == 1) test_links(*session, rails[0]);
      errors_.read(session->ask("errors"));
    });
    if (options_.nodes > 1 && rails.size() > 1) {
      for (const auto& rail : rails) test_rail(rail);
    }
    if (const Text risen = errors_.rises(health_.nodes))
      health_.findings.push_back(finding_named("port_errors", *risen));
    return health_;
  }

 private:
  std::unique_ptr<Session> launch(int ranks_per_node, Environment settings) {
    settings.merge(without_installed_bundle(site_.machine));
    auto session = site_.launch(site_.job(options_.nodes, ranks_per_node), settings);
    const Text fallback = tcp_fallback(*session, site_.machine);
    if (fallback && !options_.allow_tcp_fallback) require_fabric_in_use(*session, site_.machine);
    if (fallback)
      add_findings(health_.findings,
                   {finding_named("over_tcp", "the job ran over TCP: " + *fallback)});
    over_tcp_ = !has_rdma_fabric(site_.machine) || fallback;
    if (health_.nodes.empty()) {
      learn_names(session->ask("hosts"));
      errors_.start(session->ask("errors"));
    }
    return session;
  }

  // Slurm's names are what --exclude takes. But a launcher may copy one node's to all the others.
  void learn_names(const std::vector<Answer>& answers) {
    std::set<std::string> in_slurm;
    for (const auto& answer : answers) in_slurm.insert(answer.at("in_slurm"));
    in_slurm.erase("");
    const char* key = in_slurm.size() == answers.size() ? "in_slurm" : "host";
    for (const auto& answer : answers)
      health_.nodes.push_back({plain_name(answer.at(key)), split(answer.at("addresses"), ",")});
    in_turns_ = answers.at(0).at("shares_kernel") == "1";
  }

  Examination examination(Session& session, const std::vector<NodeTest>& tests,
                          const std::string& request) const {
    const auto time = [&session, request](const Teams& teams) {
      Strings words;
      for (const auto& team : teams) words.push_back(join_numbers(team, ":"));
      std::vector<std::vector<double>> times(teams.size());
      for (const auto& answer : session.ask(request + " teams=" + join(words, ",")))
        times.at(std::stoul(answer.at("team"))) = times_in(answer);
      return times;
    };
    return {options_.nodes, tests, time, options_.all_pairs, in_turns_};
  }

  void test_nodes(Session& session) {
    const int ranks = options_.ranks_per_node;
    const bool has_collective = ranks > 1 && !session.size().oversubscribed;
    std::vector tests{NodeTest::copy};
    if (has_collective) tests.push_back(NodeTest::collective);
    const Bytes share =
        site_.machine.memory_bytes.value_or(64 * GiB) / parts_of_memory_to_copy / ranks;
    const std::string request = fmt::format(
        "nodes bytes={} collective={:d}", std::clamp(share, MiB, copied_per_rank), has_collective);
    for (const auto& result : examine(examination(session, tests, request)))
      health_.results.push_back({result});
  }

  void test_links(Session& session, const std::string& rail) {
    Examination links = examination(session, {NodeTest::latency, NodeTest::bandwidth},
                                    "links" + where_to_run(site_.machine, rail));
    const Quantity nominal = nominal_rate(site_.machine, rail);
    const double share =
        over_tcp_ ? policy::least_share_of_rate_over_tcp : policy::least_share_of_rate;
    if (nominal) links.slowest_us = gigabits_per_second(1) / (share * *nominal);
    for (const auto& result : examine(links)) {
      health_.results.push_back(
          {result, rail, result.test == NodeTest::bandwidth ? nominal : std::nullopt});
    }
  }

  // Nodes that are alike can number their adapters differently, so a failure here proves no fault.
  void test_rail(const std::string& rail) {
    try {
      with_retries([&] {
        const auto session = launch(1, {{devices_variable, rail}});
        test_links(*session, rail);
        errors_.read(session->ask("errors"));
      });
    } catch (const RunError& error) {
      health_.untested.push_back(fmt::format("{} could not be tested: {}", rail, error.what()));
    }
  }

  const Site& site_;
  const HealthOptions& options_;
  Health health_;
  PortErrors errors_;
  bool in_turns_ = false;
  bool over_tcp_ = false;
};

}  // namespace

Teams Health::slow_teams(size_t size) const {
  std::set<Team> teams;
  for (const auto& result : results) {
    for (const auto& slow : result.slow) teams.insert(slow.team);
    // Nothing can tell which of two nodes is to blame.
    if (result.all_slow && nodes.size() == 2) teams.insert({0, 1});
  }
  std::erase_if(teams, [&](const Team& team) { return team.size() != size; });
  return {teams.begin(), teams.end()};
}

bool Health::has_finding() const {
  return std::any_of(results.begin(), results.end(), [](const RailResult& result) {
    return result.all_slow || !result.slow.empty();
  });
}

std::vector<NodeFigure> Health::figures() const {
  std::vector<NodeFigure> rows;
  for (const auto& result : results) {
    const size_t first = rows.size();
    for (size_t node = 0; node < nodes.size(); ++node) {
      rows.push_back(
          {nodes[node].host, result.test, result.rail, result.by_node_us[node], result.all_slow});
    }
    for (const auto& slow : result.slow) {
      if (slow.team.size() == 1) rows[first + slow.team[0]].slow = true;
    }
  }
  return rows;
}

Strings rails_of(const Machine& machine) {
  if (machine.stack.pml.value_or("ucx") != "ucx") return {""};
  Strings rails;
  const std::string listed = machine.stack.ucx_net_devices.value_or("all");
  for (const auto& device : split(machine.stack.net_devices.value_or(""), ",")) {
    const bool is_of_fabric =
        std::any_of(machine.ports.begin(), machine.ports.end(), [&](const Port& port) {
          return port_name(port) == device && port.kind == machine.fabric.kind;
        });
    // Not every Ethernet interface reaches the other nodes, so those count only when named.
    const bool is_used = ucx_may_use(machine, device) &&
                         (is_of_fabric || (listed != "all" && !listed.starts_with('^')));
    if (is_used && plain_name(device) == device) rails.push_back(device);
  }
  return rails.empty() ? Strings{""} : rails;
}

Health check_health(const Site& site, const HealthOptions& options) {
  return HealthCheck(site, options).run();
}

}  // namespace hatmpi
