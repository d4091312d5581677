#include "workload/profile_file.hpp"

#include <fmt/format.h>

#include <limits>

#include "workload/reach.hpp"

namespace hatmpi {
namespace {

constexpr double longest_run_seconds = 1e9;
constexpr std::int64_t largest_sum = std::numeric_limits<std::int64_t>::max();

double rounded_seconds(double seconds) { return round_to_digits(seconds, 6); }

// Rows and their total are rounded apart, so a row that holds all the time can come out above it.
double share_of_mpi_seconds(const YamlNode& node, const Profile& profile) {
  constexpr double most_rounding = 1.0001;
  const double seconds = node.number(0, longest_run_seconds);
  if (seconds > profile.mpi_seconds * most_rounding)
    node.fail(fmt::format("seconds is {}, which is more than mpi_seconds", node.text()));
  return std::min(seconds, profile.mpi_seconds);
}

std::string plain_name(const YamlNode& node) {
  if (has_control_character(node.text())) node.fail(node.key() + " must be one line");
  return lower(node.text());
}

Shape read_shape(const YamlNode& node, const Shape& within) {
  const int ranks = node.at("ranks").count(1, within.ranks);
  return {ranks, node.at("nodes").count(1, std::min(ranks, within.nodes))};
}

Usage read_usage(const YamlNode& node, Strings other_keys, const Profile& profile) {
  append(other_keys,
         {"min_bytes", "max_bytes", "calls", "bytes", "seconds", "waiting_seconds", "reachable"});
  node.allow_only(other_keys);
  const Bytes min_bytes = node.at("min_bytes").integer(0, largest_sum);
  Usage usage{min_bytes, node.at("max_bytes").integer(min_bytes, largest_sum),
              node.at("calls").integer(0, largest_sum), node.at("bytes").integer(0, largest_sum),
              share_of_mpi_seconds(node.at("seconds"), profile)};
  if (const auto* waiting = node.find("waiting_seconds"))
    usage.waiting_seconds = std::min(waiting->number(0, longest_run_seconds), usage.seconds);
  return usage;
}

std::vector<CollectiveUsage> read_collective_usage(const std::vector<YamlNode>& nodes,
                                                   const Profile& profile) {
  std::vector<CollectiveUsage> rows;
  for (const auto& node : nodes) {
    const Usage usage = read_usage(node, {"collective", "shape", "ranks", "nodes"}, profile);
    rows.push_back({node.at("collective").one_of<Collective>(), read_shape(node, profile.world),
                    node.at("shape").one_of<ShapeKind>(), usage});
  }
  return rows;
}

MessageUsage read_message_usage(const YamlNode& node, const Profile& profile) {
  const Usage usage = read_usage(node, {"path", "send"}, profile);
  const auto send = node.at("send").one_of<Send>();
  if (send == Send::windowed) node.at("send").fail("send must be blocking or nonblocking");
  return {node.at("path").one_of<Path>(), send, usage};
}

Finding read_finding(const YamlNode& node, const Profile& profile) {
  node.allow_only({"pattern", "certainty", "route", "call_sites", "replacement", "ranks", "shape",
                   "bytes", "calls", "seconds", "estimated_saving_seconds"});
  const YamlNode& certainty = node.at("certainty");
  if (certainty.text() != "confirmed" && certainty.text() != "candidate") {
    certainty.fail("certainty must be confirmed or candidate");
  }
  return {node.at("pattern").one_of<Collective>(),
          node.at("route").text(),
          certainty.text() == "candidate",
          node.texts_at("call_sites"),
          node.at("replacement").text(),
          node.at("ranks").count(1, profile.world.ranks),
          node.at("shape").one_of<ShapeKind>(),
          node.at("bytes").integer(0, largest_sum),
          node.at("calls").integer(0, largest_sum),
          node.at("seconds").number(0, longest_run_seconds),
          node.at("estimated_saving_seconds").number(0, longest_run_seconds)};
}

std::map<Assumption, Met> read_assumptions(const YamlNode& root, bool non_commutative) {
  std::map<Assumption, Met> answers = all_unknown();
  if (const auto* node = root.find("assumptions")) {
    node->allow_only(names_of<Assumption>());
    for (auto& [assumption, met] : answers) {
      if (const auto* answer = node->find(name_of(assumption))) met = answer->one_of<Met>();
    }
  }
  if (non_commutative) answers[Assumption::commutative] = Met::no;
  return answers;
}

Document with_usage(Document row, const Usage& usage, bool reachable) {
  row["min_bytes"] = usage.min_bytes;
  row["max_bytes"] = usage.max_bytes;
  row["calls"] = usage.calls;
  row["bytes"] = usage.bytes;
  row["seconds"] = rounded_seconds(usage.seconds);
  if (usage.waiting_seconds > 0) row["waiting_seconds"] = rounded_seconds(usage.waiting_seconds);
  row["reachable"] = reachable;
  return row;
}

Document collective_usage_document(const std::vector<CollectiveUsage>& rows, bool blocking) {
  Document list = Document::array();
  for (const auto& row : rows) {
    list.push_back(with_usage({{"collective", name_of(row.collective)},
                               {"shape", name_of(row.kind)},
                               {"ranks", row.shape.ranks},
                               {"nodes", row.shape.nodes}},
                              row.usage, is_reachable(row, blocking)));
  }
  return list;
}

Document finding_document(const Finding& finding) {
  return {{"pattern", name_of(finding.pattern)},
          {"certainty", finding.candidate ? "candidate" : "confirmed"},
          {"route", finding.route},
          {"call_sites", finding.call_sites},
          {"replacement", finding.replacement},
          {"ranks", finding.ranks},
          {"shape", name_of(finding.kind)},
          {"bytes", finding.bytes},
          {"calls", finding.calls},
          {"seconds", rounded_seconds(finding.seconds)},
          {"estimated_saving_seconds", round_to_digits(finding.estimated_saving_seconds, 2)}};
}

}  // namespace

Profile read_profile(const YamlNode& root) {
  root.require_format(profile_format);
  root.allow_only({"format", "command", "ranks", "nodes", "wall_seconds", "mpi_seconds",
                   "non_commutative", "collectives", "nonblocking_collectives", "point_to_point",
                   "findings", "other_calls", "pml", "reachable_seconds", "openmpi", "ucx",
                   "assumptions", "links"});
  Profile profile;
  profile.command = root.texts_at("command");
  profile.world = read_shape(root, {max_ranks, max_ranks});
  profile.wall_seconds = root.at("wall_seconds").number(0, longest_run_seconds);
  profile.mpi_seconds = root.at("mpi_seconds").number(0, profile.wall_seconds);
  profile.non_commutative = root.at("non_commutative").flag();
  profile.collectives = read_collective_usage(root.items_at("collectives"), profile);
  profile.nonblocking_collectives =
      read_collective_usage(root.items_at("nonblocking_collectives"), profile);
  for (const auto& node : root.items_at("point_to_point")) {
    profile.point_to_point.push_back(read_message_usage(node, profile));
  }
  // The first release booked waiting by the kind of receive.
  profile.point_to_point = credit_to_sends(profile.point_to_point);
  if (const auto* node = root.find("pml")) profile.pml = plain_name(*node);
  if (const auto* node = root.find("openmpi")) profile.loaded.openmpi = plain_name(*node);
  if (const auto* node = root.find("ucx")) profile.loaded.ucx = plain_name(*node);
  profile.assumptions = read_assumptions(root, profile.non_commutative);
  for (const auto& node : root.items_at("other_calls")) {
    node.allow_only({"call", "calls", "seconds"});
    profile.other_calls.push_back({plain_name(node.at("call")),
                                   node.at("calls").integer(0, largest_sum),
                                   share_of_mpi_seconds(node.at("seconds"), profile)});
  }
  for (const auto& node : root.items_at("links")) {
    node.allow_only({"path", "latency_seconds", "bytes_per_second"});
    profile.links[node.at("path").one_of<Path>()] = {
        node.at("latency_seconds").number(0, longest_run_seconds),
        node.at("bytes_per_second").number(1, 1e15)};
  }
  for (const auto& node : root.items_at("findings")) {
    profile.findings.push_back(read_finding(node, profile));
  }
  return profile;
}

Profile load_profile(const fs::path& path) { return read_profile(YamlNode::load(path)); }

Document profile_document(const Profile& profile) {
  Document messages = Document::array();
  for (const auto& row : profile.point_to_point) {
    messages.push_back(with_usage({{"path", name_of(row.path)}, {"send", name_of(row.send)}},
                                  row.usage, is_reachable(row, profile.pml)));
  }
  Document findings = Document::array();
  for (const auto& finding : profile.findings) findings.push_back(finding_document(finding));
  Document others = Document::array();
  for (const auto& [call, calls, seconds] : profile.other_calls)
    others.push_back({{"call", call}, {"calls", calls}, {"seconds", rounded_seconds(seconds)}});
  Document document{{"format", profile_format},
                    {"command", profile.command},
                    {"ranks", profile.world.ranks},
                    {"nodes", profile.world.nodes},
                    {"wall_seconds", rounded_seconds(profile.wall_seconds)},
                    {"mpi_seconds", rounded_seconds(profile.mpi_seconds)},
                    {"non_commutative", profile.non_commutative},
                    {"collectives", collective_usage_document(profile.collectives, true)},
                    {"nonblocking_collectives",
                     collective_usage_document(profile.nonblocking_collectives, false)},
                    {"point_to_point", messages},
                    {"other_calls", others},
                    {"findings", findings},
                    {"reachable_seconds", rounded_seconds(reachable_seconds(profile))}};
  for (const auto& [path, link] : profile.links) {
    document["links"].push_back({{"path", name_of(path)},
                                 {"latency_seconds", rounded_seconds(link.latency_seconds)},
                                 {"bytes_per_second", round_to_digits(link.bytes_per_second, 6)}});
  }
  if (profile.pml) document["pml"] = *profile.pml;
  if (profile.loaded.openmpi) document["openmpi"] = *profile.loaded.openmpi;
  if (profile.loaded.ucx) document["ucx"] = *profile.loaded.ucx;
  for (const auto& [assumption, met] : profile.assumptions)
    document["assumptions"][name_of(assumption)] = name_of(met);
  return document;
}

}  // namespace hatmpi
