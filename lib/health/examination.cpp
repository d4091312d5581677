#include "health/examination.hpp"

#include <cmath>
#include <map>
#include <random>
#include <set>

#include "health/judging.hpp"
#include "numerics/statistics.hpp"
#include "policy/policy.hpp"

namespace hatmpi {
namespace {

constexpr int passes_within_nodes = 3;
// A retest keeps one pair busy per this many nodes, so that the fabric is nearly idle.
constexpr int nodes_per_retested_pair = 16;
// Two links can be slow only because their paths meet, so suspects are split at least this far.
constexpr size_t fewest_batches_of_links = 4;
constexpr size_t most_controls = 8;

struct Suspect {
  Team team;
  size_t test = 0;
  double margin = 0;
  LogSamples times = {};
};

class Examiner {
 public:
  explicit Examiner(const Examination& examination)
      : plan_(examination), between_(is_between_nodes(plan_.tests.at(0))) {}

  std::vector<TestResult> run() {
    screen();
    std::vector<Suspect> nodes = suspect_nodes();
    std::vector<Suspect> links = suspect_links();
    retest(std::move(nodes));
    std::erase_if(links, [&](const Suspect& link) {
      return slow_nodes_.contains(link.team[0]) || slow_nodes_.contains(link.team[1]);
    });
    retest(std::move(links));
    for (size_t test = 0; test < results_.size(); ++test) results_[test].all_slow = all_slow(test);
    return results_;
  }

 private:
  // A team that is listed twice is timed once.
  std::vector<LogSamples> time(const Teams& teams, size_t at_once) const {
    std::map<Team, LogSamples> by_team;
    Teams distinct;
    for (const auto& team : teams) {
      if (by_team.try_emplace(team).second) distinct.push_back(team);
    }
    for (const auto& batch : in_batches(distinct, plan_.in_turns ? 1 : at_once)) {
      Teams together;
      for (const size_t i : batch) together.push_back(distinct[i]);
      const auto answers = plan_.time(together);
      for (size_t i = 0; i < together.size(); ++i) {
        for (const double time_us : answers.at(i))
          by_team[together[i]].push_back(std::log(time_us));
      }
    }
    std::vector<LogSamples> times;
    for (const auto& team : teams) times.push_back(by_team[team]);
    return times;
  }

  double slowest(size_t test) const {
    return plan_.tests[test] == NodeTest::bandwidth && plan_.slowest_us
               ? std::log(*plan_.slowest_us)
               : no_slowest;
  }

  void screen() {
    Teams teams;
    for (int node = 0; node < plan_.nodes; ++node) teams.push_back({node});
    std::vector by_test(plan_.tests.size(), std::vector<LogSamples>(plan_.nodes));
    const int rounds = between_ ? round_count(plan_.nodes, plan_.all_pairs) : passes_within_nodes;
    for (int round = 0; round < rounds; ++round) {
      if (between_) teams = pairs_in_round(plan_.nodes, plan_.all_pairs, round);
      const auto times = time(teams, teams.size());
      for (size_t i = 0; i < teams.size(); ++i) {
        if (between_) links_[teams[i]] = times[i];
        for (size_t test = 0; test < by_test.size(); ++test) {
          for (const int node : teams[i]) by_test[test][node].push_back(times[i].at(test));
        }
      }
    }
    for (size_t test = 0; test < by_test.size(); ++test) {
      LogSamples scores;
      for (const auto& times : by_test[test]) scores.push_back(score_of(times));
      peers_.push_back(peers_of(scores, plan_.tests[test], slowest(test)));
      for (double& score : scores) score = std::exp(score);
      results_.push_back({plan_.tests[test], scores, std::exp(peers_.back().typical)});
    }
  }

  std::vector<Suspect> suspect_nodes() {
    std::vector<Suspect> suspects;
    for (int node = 0; node < plan_.nodes; ++node) {
      const size_t earlier = suspects.size();
      for (size_t test = 0; test < peers_.size(); ++test) {
        if (peers_[test].suspects_node(std::log(results_[test].by_node_us[node])))
          suspects.push_back({{node}, test, peers_[test].margin});
      }
      if (suspects.size() == earlier) trusted_.push_back(node);
    }
    // Among a few nodes, nearly every one may lag in one test or the other.
    if (trusted_.size() < (between_ ? 2U : 1U)) trust_the_fastest();
    return suspects;
  }

  void trust_the_fastest() {
    const TestResult& transfers = results_[between_ ? 1 : 0];
    trusted_.clear();
    for (int node = 0; node < plan_.nodes; ++node) {
      if (transfers.by_node_us[node] <= transfers.typical_us) trusted_.push_back(node);
    }
  }

  std::vector<Suspect> suspect_links() {
    std::vector<Suspect> suspects;
    for (const auto& [team, times] : links_) {
      for (size_t test = 0; test < peers_.size(); ++test) {
        if (peers_[test].suspects_link(times[test]))
          suspects.push_back({team, test, peers_[test].link_margin()});
      }
    }
    return suspects;
  }

  // Within nodes, the node itself. Between them, with another of its trusted neighbours each round.
  Team team_of(int node, int round) const {
    if (!between_) return {node};
    const auto count = std::ssize(trusted_);
    const auto place = std::lower_bound(trusted_.begin(), trusted_.end(), node) - trusted_.begin();
    const int step = round % 2 == 0 ? round / 2 + 1 : -(round / 2 + 1);
    const auto partner = ((place + step) % count + count) % count;
    return link_between(node,
                        trusted_[trusted_[partner] != node ? partner : (partner + 1) % count]);
  }

  Teams controls_for(int round, size_t count, const std::set<Team>& suspects) {
    std::set<Team> teams;
    for (size_t tries = 0; teams.size() < count && tries < 16 * count; ++tries) {
      const Team team =
          team_of(trusted_[random_() % trusted_.size()], round + static_cast<int>(tries / count));
      if (!suspects.contains(team)) teams.insert(team);
    }
    return {teams.begin(), teams.end()};
  }

  void retest(std::vector<Suspect> open) {
    std::vector<LogSamples> controls(peers_.size());
    const size_t light_load =
        between_ ? std::max(plan_.nodes / nodes_per_retested_pair, 1) : plan_.nodes;
    for (int round = 0; !open.empty(); ++round) {
      std::shuffle(open.begin(), open.end(), random_);
      const bool are_links = open[0].team.size() == 2;
      Teams teams;
      std::set<Team> suspects;
      for (const auto& suspect : open) {
        teams.push_back(are_links ? suspect.team : team_of(suspect.team[0], round));
        suspects.insert(suspect.team);
      }
      const size_t at_once =
          are_links ? std::clamp<size_t>(open.size() / fewest_batches_of_links, 1, light_load)
                    : light_load;
      append(teams, controls_for(round, std::min(at_once, most_controls), suspects));
      const auto times = time(teams, at_once);
      for (size_t i = open.size(); i < teams.size(); ++i) {
        for (size_t test = 0; test < controls.size(); ++test)
          controls[test].push_back(times[i][test]);
      }
      // Nobody is accused without someone to compare with.
      if (std::ssize(controls[0]) <= round / 2) return;
      for (size_t i = 0; i < open.size(); ++i) open[i].times.push_back(times[i][open[i].test]);
      std::erase_if(open, [&](const Suspect& one) { return is_settled(one, controls[one.test]); });
    }
  }

  bool is_settled(const Suspect& suspect, const LogSamples& controls) {
    const Suspicion suspicion = suspicion_after(suspect.times, controls, suspect.margin);
    if (suspicion != Suspicion::confirmed) return suspicion == Suspicion::cleared;
    results_[suspect.test].slow.push_back(
        {suspect.team, std::exp(median(suspect.times)), std::exp(median(controls))});
    if (suspect.team.size() == 1) slow_nodes_.insert(suspect.team[0]);
    return true;
  }

  bool all_slow(size_t test) {
    if (peers_[test].typical <= slowest(test)) return false;
    for (int round = 0; round < static_cast<int>(policy::retests_to_accuse); ++round) {
      if (time(controls_for(round, 1, {}), 1).at(0)[test] <= slowest(test)) return false;
    }
    return true;
  }

  const Examination& plan_;
  bool between_;
  // The latest time of each test.
  std::map<Team, LogSamples> links_;
  // Both by test.
  std::vector<Peers> peers_;
  std::vector<TestResult> results_;
  // Ascending.
  std::vector<int> trusted_;
  std::set<int> slow_nodes_;
  std::mt19937 random_{1};
};

}  // namespace

std::vector<TestResult> examine(const Examination& examination) {
  return Examiner(examination).run();
}

}  // namespace hatmpi
