#include "bundle/manifest.hpp"

#include "bundle/drift.hpp"
#include "bundle/left_alone.hpp"
#include "bundle/settings.hpp"
#include "decide/levels.hpp"
#include "machine/machine_file.hpp"
#include "support/error.hpp"

namespace hatmpi {
namespace {

constexpr int bundle_format = 4;

Layout read_layout(const YamlNode& node) {
  node.allow_only({"nodes", "ranks_per_node"});
  Layout layout{node.at("nodes").count(1, max_ranks)};
  for (const auto& entry : node.at("ranks_per_node").items()) {
    layout.ranks_per_node.push_back(entry.count(
        layout.ranks_per_node.empty() ? 1 : layout.densest() + 1, max_ranks / layout.nodes));
  }
  if (layout.ranks_per_node.empty()) node.fail("ranks_per_node is empty");
  return layout;
}

Document call_document(const ProgramCall& call) {
  return {{"program", call.program},
          {"operation", call.operation},
          {"ranks", call.ranks},
          {"ranks_per_node", call.ranks_per_node},
          {"bytes", call.bytes},
          {"share", call.share},
          {"calls_per_second", call.calls_per_second}};
}

ProgramCall read_call(const YamlNode& node) {
  node.allow_only(
      {"program", "operation", "ranks", "ranks_per_node", "bytes", "share", "calls_per_second"});
  const std::string operation = lower(node.at("operation").text());
  if (!from_name<Traffic>(operation) && !(collective_in(operation) && is_plain_value(operation)))
    node.fail("unknown operation " + cite(operation));
  return {single_line(node, "program"),
          operation,
          node.at("ranks").count(2, max_ranks),
          node.at("ranks_per_node").count(1, max_ranks),
          node.at("bytes").integer(0, GiB),
          node.at("share").number(0, 1),
          node.at("calls_per_second").number(0, 1e30)};
}

Assumptions read_granted(const YamlNode& root) {
  Assumptions granted;
  if (root.at("assume_commutative").flag()) granted.insert(Assumption::commutative);
  const Strings flags = root.texts_at("flags");
  const auto floor = std::find(flags.begin(), flags.end(), "--min-threshold");
  if (floor != flags.end() && std::next(floor) != flags.end())
    granted.merge(granted_by_floor(parse_bytes(*std::next(floor)).value_or(max_message_bytes)));
  return granted;
}

Document levels_document(const Tuning& tuning, const std::optional<Tuning>& other) {
  Document document = level_document(tuning);
  if (other) document["other_level"] = level_document(*other);
  return document;
}

Manifest::Levels read_levels(const YamlNode& node, const Tuning& shared) {
  Manifest::Levels levels{read_level(node, shared)};
  if (const auto* other = node.find("other_level")) {
    other->allow_only(level_keys());
    levels.other = read_level(*other, shared);
    if (levels.other->level() == levels.tuning.level())
      other->fail("other_level must be " + name_of(other_than(levels.tuning.level())));
  }
  return levels;
}

void read_layouts(const YamlNode& root, const Tuning& shared, Manifest& manifest) {
  Strings keys = level_keys();
  append(keys, {"ranks_per_node", "other_level"});
  const std::vector<int>& listed = shared.layout.ranks_per_node;
  for (const auto& node : root.items_at("layouts")) {
    node.allow_only(keys);
    const YamlNode& key = node.at("ranks_per_node");
    const int layout = key.text() == "any" ? any_layout : key.count(1, max_ranks);
    if (listed.size() == 1 ? layout != any_layout : !contains(listed, layout))
      key.fail("the bundle has no such layout");
    Tuning own = shared;
    if (layout != any_layout) own.layout.ranks_per_node = {layout};
    manifest.layouts[layout] = read_levels(node, own);
  }
}

void read_failure(const fs::path& file, Tuning& tuning) {
  if (!fs::exists(file)) return;
  tuning.status = Status::failed;
  tuning.verified = read_figures(YamlNode::load(file));
}

Document site_document(const SitePlace& site) {
  Document document{{"partition", site.partition}};
  if (!site.modules.empty()) document["modules"] = site.modules;
  if (!site.ompi_info.empty()) document["ompi_info"] = site.ompi_info;
  if (!site.file.empty()) document["file"] = site.file;
  document["inputs"] = site.inputs;
  return document;
}

SitePlace read_site_place(const YamlNode& node) {
  node.allow_only({"partition", "modules", "ompi_info", "file", "inputs"});
  SitePlace site{single_line(node, "partition"), node.texts_at("modules"),
                 single_line(node, "ompi_info"), node.text_at("file")};
  if (site.partition.empty() || has_control_character(join(site.modules, " ")))
    node.fail("site needs a partition, and modules whose names are one line each");
  for (const auto& entry : node.at("inputs").entries()) site.inputs[entry.key()] = entry.text();
  return site;
}

}  // namespace

Status Manifest::status() const {
  bool has_failed = false;
  for_each_tuning(
      *this, [&](const Tuning& one) { has_failed = has_failed || one.status == Status::failed; });
  if (has_failed) return Status::failed;
  if (!has_several_layouts()) return tuning.status;
  std::set<Status> of_changes;
  for (const auto& entry : layouts) {
    if (entry.second.tuning.changes_anything()) of_changes.insert(entry.second.tuning.status);
  }
  return of_changes.empty() ? layouts.rbegin()->second.tuning.status : *of_changes.begin();
}

int Manifest::own_layout() const {
  return tuning.layout.ranks_per_node.size() == 1 ? tuning.layout.densest() : any_layout;
}

Manifest Manifest::for_layout(int ranks_per_node) const {
  auto found = layouts.find(ranks_per_node);
  if (found == layouts.end() && ranks_per_node != own_layout()) found = layouts.find(any_layout);
  if (found == layouts.end()) return *this;
  Manifest part = *this;
  part.tuning = found->second.tuning;
  part.other = found->second.other;
  part.layouts.clear();
  part.is_part = true;
  return part;
}

void Manifest::update(const Manifest& part) {
  layouts.at(part.own_layout()) = {part.tuning, part.other};
  // What suits any layout has no verdict of its own.
  tuning.status = Status::unverified;
}

bool Manifest::has_different_levels() const {
  return other && !level_differences(tuning, *other).empty();
}

bool changes_anything(const Manifest& manifest) {
  bool changes = false;
  for_each_tuning(manifest,
                  [&](const Tuning& tuning) { changes = changes || tuning.changes_anything(); });
  return changes;
}

Manifest with_both_levels(Manifest manifest) {
  if (!manifest.has_old_loaders) return manifest;
  manifest.other = cut_down_to(Level::fast, manifest.tuning);
  manifest.tuning = cut_down_to(Level::safe, manifest.tuning);
  manifest.has_old_loaders = false;
  return manifest;
}

Strings faults_of(const Manifest& manifest) {
  Strings faults;
  for_each_tuning(manifest, [&](const Tuning& tuning) {
    for (const auto& fault : unsafe_changes(tuning)) {
      if (!contains(faults, fault)) faults.push_back(fault);
    }
  });
  if (manifest.has_old_loaders) {
    faults.emplace_back(
        "its own scripts and modules are from an earlier release, and can break jobs in containers "
        "or with their own mpirun flags");
  }
  return faults;
}

Document manifest_document(const Manifest& manifest) {
  const Tuning& tuning = manifest.tuning;
  Document document{
      {"format", bundle_format},
      {"name", tuning.name},
      {"path", manifest.home.string()},
      {"status", nullptr},
      {"layout",
       {{"nodes", tuning.layout.nodes}, {"ranks_per_node", tuning.layout.ranks_per_node}}},
      {"trust", name_of(tuning.rules.trust)},
      {"assume_commutative", tuning.rules.granted.contains(Assumption::commutative)},
      {"flags", manifest.flags},
      {"machine", machine_document(tuning.machine)}};
  document.update(levels_document(tuning, manifest.other));
  document["status"] = name_of(manifest.status());
  for (const auto& [layout, levels] : manifest.layouts) {
    document["layouts"].push_back(
        {{"ranks_per_node", layout == any_layout ? Document("any") : Document(layout)}});
    document["layouts"].back().update(levels_document(levels.tuning, levels.other));
  }
  if (manifest.site) document["site"] = site_document(*manifest.site);
  if (!manifest.required_module.empty()) document["requires"] = manifest.required_module;
  document["measure_with"] = measuring_command(tuning);
  if (!manifest.program.empty()) document["program"] = manifest.program;
  for (const auto& call : tuning.calls) document["calls"].push_back(call_document(call));
  if (!manifest.datasets.empty()) document["datasets"] = manifest.datasets;
  document["files"] = manifest.checksums;
  return document;
}

bool is_bundle(const fs::path& folder) { return fs::exists(folder / manifest_file); }
bool is_published(const fs::path& folder) { return fs::exists(folder / ".published"); }

fs::path failure_file_of(const fs::path& generation, int layout) {
  const fs::path real = fs::canonical(generation);
  return real.parent_path().parent_path() / "failed" /
         (real.filename().string() + (layout == any_layout ? "" : fmt::format(".{}", layout)));
}

Manifest load_manifest(const fs::path& bundle) {
  if (!is_bundle(bundle))
    throw InputError("{}: not a bundle, which is a folder with {}", bundle.string(), manifest_file);
  const YamlNode root = YamlNode::load(bundle / manifest_file);
  root.require_format(bundle_format);
  Strings keys = level_keys();
  append(keys, {"format", "name", "path", "layout", "trust", "assume_commutative", "flags",
                "machine", "other_level", "requires", "measure_with", "datasets", "files", "calls",
                "program", "layouts", "site"});
  root.allow_only(keys);
  Tuning shared{root.at("name").text(),
                read_machine(root.at("machine")),
                read_layout(root.at("layout")),
                {root.at("trust").one_of<Trust>(), read_granted(root)}};
  for (const auto& entry : root.items_at("calls")) shared.calls.push_back(read_call(entry));
  const Manifest::Levels levels = read_levels(root, shared);
  Manifest manifest{levels.tuning, root.at("path").text(), single_line(root, "requires"),
                    root.texts_at("flags")};
  manifest.datasets = root.texts_at("datasets");
  for (const auto& word : root.items_at("program")) manifest.program.push_back(word.text());
  manifest.has_old_loaders = root.find("level") == nullptr;
  manifest.other = levels.other;
  read_layouts(root, shared, manifest);
  if (const auto* site = root.find("site")) manifest.site = read_site_place(*site);
  if (is_published(bundle)) {
    read_failure(failure_file_of(bundle), manifest.tuning);
    for (auto& [layout, its] : manifest.layouts) {
      if (layout != any_layout) read_failure(failure_file_of(bundle, layout), its.tuning);
    }
  }
  for (const auto& entry : root.at("files").entries()) {
    const fs::path name = fs::path(entry.key()).lexically_normal();
    if (name.empty() || name.is_absolute() || *name.begin() == "..")
      entry.fail(cite(entry.key()) + " is outside the bundle");
    manifest.checksums[entry.key()] = entry.text();
    if (*name.begin() == "evidence" && fs::exists(bundle / name))
      manifest.evidence[entry.key()] = read_text(bundle / name, max_yaml_bytes);
  }
  return manifest;
}

}  // namespace hatmpi
