#include "workflow/rollout.hpp"

#include "bundle/loaders.hpp"
#include "site/site_folder.hpp"
#include "support/error.hpp"
#include "support/log.hpp"

namespace hatmpi {
namespace {

// Whether it may become what jobs load.
bool is_acceptable(const Offer& offer, const std::string& name, const Manifest& manifest) {
  if (manifest.status() == Status::failed) {
    log_error(fmt::format(
        "{} has failed verification, so it is not installed; emit or tune it again", name));
    return false;
  }
  // A partition on which the defaults stay must not hold up the others.
  if (manifest.status() == Status::verified || (manifest.site && !changes_anything(manifest)))
    return true;
  const Strings unsettled = manifest.densest().tuning.unsettled;
  const std::string text = fmt::format(
      "the status of {} is {}, not verified; run 'hatmpi verify' on the cluster{}{}", name,
      name_of(manifest.status()), unsettled.empty() ? "" : ". ", join(unsettled, " "));
  (offer.must_be_verified ? log_error : log_warning)(text);
  return !offer.must_be_verified;
}

bool is_seen_by_all(const Prefix& prefix, const Strings& ids, const Launcher& launcher) {
  const Text unseen = unseen_generations(prefix, ids, launcher);
  if (unseen) log_error(*unseen + "; users still have what they had");
  return !unseen;
}

Event offering(const std::string& id, int share, bool moves_default) {
  using enum Event::Kind;
  if (share == 0) return {.kind = published, .generation = id};
  return {0, share == all_jobs ? activated : shared, id, moves_default,
          share == all_jobs ? 0 : share};
}

std::vector<fs::path> bundles_in(const fs::path& source, Offered& result) {
  if (is_bundle(source) || !is_site_folder(source)) return {source};
  std::vector<fs::path> found;
  for (const auto& entry : load_site_index(source).bundles) {
    if (const fs::path bundle = source / entry.first;
        is_bundle(bundle) && load_manifest(bundle).site) {
      found.push_back(bundle);
    } else {
      log_error(
          bundle.string() +
          " is not finished, so its users keep what they had; run 'hatmpi tune --site' again");
      result.has_finding = true;
    }
  }
  return found;
}

std::vector<Event> removals(const Prefix& prefix, const SiteIndex& index) {
  std::vector<Event> events;
  for (const Generation& generation : prefix.active_generations()) {
    const std::string partition = prefix.audience_of(generation.id).partition;
    if (partition.empty() ||
        std::any_of(index.bundles.begin(), index.bundles.end(),
                    [&](const auto& entry) { return entry.second == partition; }))
      continue;
    log_warning(
        fmt::format("the site file does not list the partition {}, so its jobs no longer get {}",
                    partition, generation.id));
    events.push_back({.kind = Event::Kind::removed, .generation = generation.id});
  }
  return events;
}

}  // namespace

Offered install_bundles(const Prefix& prefix, const fs::path& source, const Offer& offer,
                        const Launcher& launcher) {
  Offered result;
  std::vector<Manifest> manifests;
  for (const fs::path& bundle : bundles_in(source, result)) {
    Manifest manifest = manifest_to_publish(bundle, offer.required_module);
    if (is_acceptable(offer, bundle, manifest))
      manifests.push_back(std::move(manifest));
    else
      result.has_finding = true;
  }
  if (manifests.empty() || (result.has_finding && offer.must_be_verified)) return {{}, true};
  const Rollout before = prefix.rollout();
  // Without a marked default, module tools would pick whichever id sorts last.
  const int share = offer.share == 0 && before.names().empty() ? all_jobs : offer.share;
  std::vector<Event> events;
  for (const Manifest& manifest : manifests) {
    const std::string id = prefix.publish(manifest);
    // A generation can have failed where its working copy has not.
    const Manifest published = manifest_or_nothing(prefix, id);
    if (before.revoked().contains(id))
      log_error(
          fmt::format("{0} was revoked, so it is not installed; --activate {0} undoes that", id));
    if (before.revoked().contains(id) ||
        (published.status() == Status::failed && !is_acceptable(offer, id, published))) {
      result.has_finding = true;
      continue;
    }
    events.push_back(offering(id, share, !manifest.site));
    result.generations.push_back(id);
  }
  if (events.empty() || !is_seen_by_all(prefix, result.generations, launcher)) return {{}, true};
  if (!is_bundle(source) && share == all_jobs)
    append(events, removals(prefix, load_site_index(source)));
  prefix.change(events);
  return result;
}

Offered activate_generation(const Prefix& prefix, const std::string& id, const Offer& offer,
                            const Launcher& launcher) {
  prefix.require_generation(id);
  if (!is_acceptable(offer, id, manifest_or_nothing(prefix, id)) ||
      !is_seen_by_all(prefix, {id}, launcher))
    return {{}, true};
  // The rollback of one name must not make it the default for those who have another.
  const Rollout before = prefix.rollout();
  const std::string name = name_in(id);
  const std::string by_default = before.replaced_by(id, default_name).value_or(id);
  const bool moves_default =
      prefix.audience_of(id).partition.empty() &&
      (name_in(by_default) == name || before.replaced_by(id, name).value_or(id) == id);
  prefix.change({offering(id, offer.share > 0 ? offer.share : all_jobs, moves_default),
                 {.kind = Event::Kind::on}});
  return {{id}};
}

void revoke_generation(const Prefix& prefix, const std::string& id) {
  prefix.require_generation(id);
  Rollout state = prefix.rollout();
  std::vector<Event> events;
  for (Text next = id; next;) {
    state.apply(events.emplace_back(Event{.kind = Event::Kind::revoked, .generation = *next}));
    next.reset();
    for (const auto& name : Strings{name_in(id), default_name}) {
      const Text heir = state.replaced_by(id, name);
      if (heir && manifest_or_nothing(prefix, *heir).status() == Status::failed) next = heir;
    }
    if (next) log_warning(*next + " has failed verification, so it is revoked too");
  }
  prefix.change(events);
}

}  // namespace hatmpi
