#include "bundle/rollout.hpp"

#include <utility>

#include "bundle/loaders.hpp"

namespace hatmpi {

std::string name_in(const std::string& generation) {
  return generation.substr(
      0, generation.size() - std::min(generation.size(), generation_hash_digits + 1));
}

Rollout::Rollout(AudienceOf audience_of, const std::vector<Event>& events)
    : audience_of_(std::move(audience_of)) {
  for (const Event& event : events) apply(event);
}

bool Rollout::overlap(const std::string& a, const std::string& b) const {
  return a == b || audience_of_(a).overlaps(audience_of_(b));
}

bool Rollout::apply(const Event& event) {
  using enum Event::Kind;
  const std::string& id = event.generation;
  if (event.kind == on) return std::exchange(off_since_, std::nullopt).has_value();
  if (event.kind == off) return !std::exchange(off_since_, off_since_.value_or(event.time));
  if (event.kind == removed) return lines_.erase(name_in(id)) > 0;
  bool changes = offered_.insert(id).second;
  if (event.kind == published) return changes;
  if (event.kind == revoked) {
    for (auto& entry : lines_) {
      std::erase(entry.second.generations, id);
      std::erase_if(entry.second.trials,
                    [&](const Trial& trial) { return trial.generation == id; });
    }
    return revoked_.insert(id).second;
  }
  changes = revoked_.erase(id) > 0 || changes;
  changes = change(name_in(id), event) || changes;
  return (event.moves_default && change(default_name, event)) || changes;
}

bool Rollout::change(const std::string& name, const Event& event) {
  const std::string& id = event.generation;
  const bool is_active = contains(active(name), id);
  if (event.kind == Event::Kind::shared &&
      (is_active || contains(trials(name), Trial{id, event.share})))
    return false;
  Line& line = lines_[name];
  const bool ends_a_trial = std::erase_if(line.trials, [&](const Trial& trial) {
                              return overlap(trial.generation, id);
                            }) > 0;
  if (event.kind == Event::Kind::shared) {
    line.trials.push_back({id, event.share});
    return true;
  }
  Strings& ids = line.generations;
  if (is_active && (name != default_name || ids.back() == id)) return ends_a_trial;
  ids.erase(std::remove_if(std::find(ids.begin(), ids.end(), id), ids.end(),
                           [&](const std::string& later) { return overlap(later, id); }),
            ids.end());
  ids.push_back(id);
  return true;
}

Strings Rollout::names() const {
  Strings found;
  for (const auto& [name, line] : lines_) {
    if (!line.generations.empty() || !line.trials.empty()) found.push_back(name);
  }
  return found;
}

Strings Rollout::active(const std::string& name) const {
  Strings found;
  if (!lines_.contains(name)) return found;
  const Strings& ids = lines_.at(name).generations;
  for (auto id = ids.rbegin(); id != ids.rend(); ++id) {
    const auto replaces_it = [&](const std::string& later) {
      return !audience_of_(later).stack.empty() && overlap(later, *id);
    };
    if (!audience_of_(*id).stack.empty() && std::none_of(ids.rbegin(), id, replaces_it))
      found.push_back(*id);
  }
  return found;
}

std::vector<Rollout::Trial> Rollout::trials(const std::string& name) const {
  return lines_.contains(name) ? lines_.at(name).trials : std::vector<Trial>{};
}

std::optional<std::string> Rollout::replaced_by(const std::string& generation,
                                                const std::string& name) const {
  for (const auto& id : active(name)) {
    if (overlap(id, generation)) return id;
  }
  return std::nullopt;
}

}  // namespace hatmpi
