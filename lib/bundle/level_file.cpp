#include "bundle/level_file.hpp"

#include "bundle/left_alone.hpp"
#include "bundle/settings_list.hpp"
#include "decide/levels.hpp"

namespace hatmpi {
namespace {

Document decision_document(const Tuning& tuning, Collective collective, const Decision& decision) {
  Document entry{{"from_bytes", decision.from_bytes},
                 {"algorithm", algorithm_name(collective, decision.choice)}};
  for (const auto& [name, value] : named_parameters(decision.choice)) {
    if (value > 0) entry[name] = value;
  }
  entry["origin"] = name_of(decision.origin);
  if (decision.reason != Reason::none) entry["reason"] = name_of(decision.reason);
  if (decision.choice.is_default()) return entry;
  entry["speedup"] = decision.speedup;
  if (const auto& interval = decision.interval)
    entry.update({{"low", interval->first}, {"high", interval->second}});
  if (const auto blocker = tuning.blocked_by(collective, decision))
    entry["inactive_under"] = *blocker;
  return entry;
}

Decision read_decision(const YamlNode& node, Collective collective) {
  Strings keys{"from_bytes", "algorithm", "origin", "reason",
               "speedup",    "low",       "high",   "inactive_under"};
  for (const auto& facts : parameter_table) keys.emplace_back(facts.name);
  node.allow_only(keys);
  const auto choice =
      parse_choice(collective, node.at("algorithm").text(), [&](const std::string& key) {
        return node.find(key) != nullptr ? node.at(key).count(0, 1 << 30) : 0;
      });
  if (!choice)
    node.fail(name_of(collective) + " has no algorithm " + cite(node.at("algorithm").text()));
  Decision decision{node.at("from_bytes").integer(0, 2 * max_message_bytes), *choice,
                    node.at("origin").one_of<Origin>()};
  if (const auto* found = node.find("speedup")) decision.speedup = found->number(0, 1e30);
  if (const auto* found = node.find("reason")) decision.reason = found->one_of<Reason>();
  if (const auto* low = node.find("low"))
    decision.interval = {low->number(0, 1e30), node.at("high").number(0, 1e30)};
  return decision;
}

std::vector<RankBlock> read_blocks(const YamlNode& list, Collective collective) {
  std::vector<RankBlock> blocks;
  for (const auto& node : list.items()) {
    node.allow_only({"min_ranks", "max_ranks", "sizes"});
    RankBlock block{
        node.at("min_ranks").count(blocks.empty() ? 2 : blocks.back().max_ranks + 1, max_ranks)};
    block.max_ranks = node.at("max_ranks").count(block.min_ranks, max_ranks);
    for (const auto& entry : node.at("sizes").items()) {
      const Decision decision = read_decision(entry, collective);
      const bool ascends = block.sizes.empty()
                               ? decision.from_bytes == 0
                               : decision.from_bytes > block.sizes.back().from_bytes;
      if (!ascends) entry.fail("from_bytes must start at 0 and ascend");
      block.sizes.push_back(decision);
    }
    if (block.sizes.empty()) node.fail("sizes is empty");
    blocks.push_back(std::move(block));
  }
  return blocks;
}

Document threshold_document(const ThresholdDecision& decision) {
  Document document{{"set", decision.live}, {"origin", name_of(decision.origin)}};
  const Thresholds& values = decision.values;
  for (const auto& [key, value] :
       {std::pair{"intra", values.intra}, {"inter", values.inter}, {"blocking", values.blocking}}) {
    if (value) document[key] = *value;
  }
  if (values.any()) document["speedup"] = decision.speedup;
  if (const auto& range = decision.range)
    document["range"] = {{"low", range->first}, {"high", range->second}};
  if (!decision.live) document["reason"] = decision.reason;
  for (const auto& [key, bytes] : decision.defaults) {
    document["defaults"].push_back(
        {{"path", name_of(key.first)}, {"send", name_of(key.second)}, {"bytes", bytes}});
  }
  return document;
}

ThresholdDecision read_threshold_decision(const YamlNode& node) {
  node.allow_only(
      {"set", "origin", "intra", "inter", "blocking", "speedup", "range", "reason", "defaults"});
  const auto value = [&](std::string_view key) {
    return node.find(key) != nullptr ? std::optional(node.at(key).bytes()) : std::nullopt;
  };
  ThresholdDecision decision{{value("intra"), value("inter"), value("blocking")},
                             node.at("set").flag(),
                             node.at("origin").one_of<Origin>()};
  if (const auto* found = node.find("speedup")) decision.speedup = found->number(0, 1e30);
  decision.reason = single_line(node, "reason");
  if (const auto* range = node.find("range"))
    decision.range = {range->at("low").bytes(), range->at("high").bytes()};
  for (const auto& entry : node.items_at("defaults")) {
    entry.allow_only({"path", "send", "bytes"});
    decision.defaults[{entry.at("path").one_of<Path>(), entry.at("send").one_of<Send>()}] =
        entry.at("bytes").bytes();
  }
  return decision;
}

Document assumptions_document(const Assumptions& assumptions) {
  Document list = Document::array();
  for (const Assumption assumption : assumptions) list.push_back(name_of(assumption));
  return list;
}

}  // namespace

std::string single_line(const YamlNode& parent, std::string_view key) {
  std::string text = parent.text_at(key);
  if (has_control_character(text)) parent.at(key).fail(std::string(key) + " must be one line");
  return text;
}

Document figures_document(const std::vector<Verified>& figures) {
  Document list = Document::array();
  for (const auto& [subject, speedup, low, high] : figures)
    list.push_back({{"subject", subject}, {"speedup", speedup}, {"low", low}, {"high", high}});
  return list;
}

Document level_document(const Tuning& tuning) {
  Document document{{"level", name_of(tuning.level())},
                    {"status", name_of(tuning.status)},
                    {"assumes", assumptions_document(assumptions_of(tuning))},
                    {"thresholds", threshold_document(tuning.thresholds)},
                    {"settings", settings_document(tuning.settings())},
                    {"collectives", Document::object()}};
  for (const auto& [collective, blocks] : tuning.collectives) {
    Document& list = document["collectives"][name_of(collective)] = Document::array();
    for (const auto& block : blocks) {
      list.push_back({{"min_ranks", block.min_ranks}, {"max_ranks", block.max_ranks}});
      for (const auto& decision : block.sizes)
        list.back()["sizes"].push_back(decision_document(tuning, collective, decision));
    }
  }
  for (const auto collective : tuning.forced) document["forced"].push_back(name_of(collective));
  for (const auto& change : tuning.hcoll) {
    if (change.kind == ChangeKind::hcoll)
      document["replaces_hcoll"] = true;
    else
      document["taken_from_hcoll"].push_back(name_of(change.collective));
  }
  if (!tuning.settings_left.empty()) document["settings_left"] = tuning.settings_left;
  document["left_alone"] = left_alone(tuning);
  if (!tuning.notes.empty()) document["notes"] = tuning.notes;
  if (!tuning.verified.empty()) document["verified"] = figures_document(tuning.verified);
  if (!tuning.unsettled.empty()) document["unsettled"] = tuning.unsettled;
  return document;
}

Strings level_keys() {
  return {"level",       "status", "assumes",        "thresholds",       "settings",
          "collectives", "forced", "replaces_hcoll", "taken_from_hcoll", "settings_left",
          "left_alone",  "notes",  "verified",       "unsettled"};
}

std::vector<Verified> read_figures(const YamlNode& parent) {
  std::vector<Verified> figures;
  for (const auto& entry : parent.items_at("verified")) {
    entry.allow_only({"subject", "speedup", "low", "high"});
    figures.push_back({entry.at("subject").text(), entry.at("speedup").number(0, 1e300),
                       entry.at("low").number(0, 1e300), entry.at("high").number(0, 1e300)});
  }
  return figures;
}

Tuning read_level(const YamlNode& node, Tuning tuning) {
  if (const auto* level = node.find("level")) tuning.rules.level = level->one_of<Level>();
  tuning.thresholds = read_threshold_decision(node.at("thresholds"));
  Strings tunable;
  for (const auto collective : tunable_collectives()) tunable.push_back(name_of(collective));
  node.at("collectives").allow_only(tunable);
  for (const auto& entry : node.at("collectives").entries()) {
    const Collective collective = from_name<Collective>(entry.key()).value();
    tuning.collectives[collective] = read_blocks(entry, collective);
  }
  for (const auto& entry : node.items_at("forced"))
    tuning.forced.insert(entry.one_of<Collective>());
  if (const auto* off = node.find("replaces_hcoll"); off != nullptr && off->flag())
    tuning.hcoll.insert({ChangeKind::hcoll});
  for (const auto& entry : node.items_at("taken_from_hcoll"))
    tuning.hcoll.insert({ChangeKind::hcoll_switch, entry.one_of<Collective>()});
  tuning.set_settings(read_settings_list(node.items_at("settings")));
  tuning.settings_left = node.texts_at("settings_left");
  tuning.notes = node.texts_at("notes");
  tuning.verified = read_figures(node);
  // Format 1 has no status. Its figures came without a check of legal calls, so they prove less.
  if (const auto* status = node.find("status")) tuning.status = status->one_of<Status>();
  tuning.unsettled = node.texts_at("unsettled");
  return tuning;
}

}  // namespace hatmpi
