#include "bundle/bundle.hpp"

#include "bundle/load_data.hpp"
#include "bundle/loaders.hpp"
#include "bundle/rollout.hpp"
#include "bundle/routing.hpp"
#include "machine/site_defaults.hpp"
#include "openmpi/rules/reader.hpp"
#include "support/error.hpp"
#include "support/folder_update.hpp"
#include "support/yaml.hpp"

namespace hatmpi {
namespace {

constexpr const char* checksum_file = "tuning.sha256";
constexpr const char* revisions_folder = "revisions/";

using Checksums = std::map<std::string, std::string>;

std::string checked_rules(const RuleSet& rules, Dialect dialect) {
  std::string text = write_rules(rules, dialect);
  const ParsedRules parsed = read_rules(text);
  if (!parsed.problems.empty() || parsed.rules != rules) {
    throw RunError("the rules did not read back as written, so nothing was changed{}",
                   parsed.problems.empty() ? "" : ": " + parsed.problems[0].message);
  }
  return text;
}

RuleSet rules_to_write(const Tuning& tuning) {
  RuleSet rules = tuned_rules(tuning);
  // Open MPI takes a file without collectives for a broken one.
  if (rules.empty()) rules[Collective::allreduce][1][0] = {};
  return rules;
}

// One level of one layout, with the names of its rules files.
struct Section {
  const Tuning* tuning;
  int layout;
  RulesPaths names;
};

// The manifest's own come first, and its default level's rules have the plain names.
std::vector<Section> sections_of(const Manifest& manifest) {
  std::vector<Section> sections;
  const auto add = [&](const auto& levels, int layout, const std::string& stem) {
    sections.push_back({&levels.tuning, layout, {stem + rules_file, stem + han_rules_file}});
    if (!levels.other) return;
    const std::string level = stem + name_of(levels.other->level()) + ".";
    sections.push_back({&*levels.other, layout, {level + rules_file, level + han_rules_file}});
  };
  add(manifest, manifest.layouts.contains(any_layout) ? manifest.own_layout() : any_layout, "");
  for (const auto& [layout, levels] : manifest.layouts)
    add(levels, layout, (layout == any_layout ? "any-layout" : layout_name(layout)) + ".");
  return sections;
}

// What a starting job reads. None of it depends on the folder that it is in.
FileSet job_files(const Manifest& manifest) {
  FileSet files;
  for (const auto& [tuning, layout, names] : sections_of(manifest)) {
    const Version openmpi = openmpi_of(tuning->machine);
    files[names.tuned] = checked_rules(rules_to_write(*tuning), dialect_of(*tuning));
    const HanRules han = han_rules(*tuning);
    if (han.empty()) continue;
    files[names.han] = write_han_rules(han, openmpi);
    if (read_han_rules(files[names.han], openmpi) != han)
      throw RunError("han's rules did not read back as written, so nothing was changed");
  }
  return files;
}

FileSet loading_files(const Manifest& manifest, const fs::path& job_folder) {
  std::vector<LevelToLoad> levels;
  for (const auto& [tuning, layout, names] : sections_of(manifest)) {
    levels.push_back({tuning->level(),
                      variables_for(*tuning, {job_folder / names.tuned, job_folder / names.han}),
                      layout});
  }
  // Without another level, both are alike.
  if (!manifest.other) levels.push_back({other_than(levels[0].level), levels[0].settings});
  const fs::path& home = manifest.home;
  const std::string module = module_name(manifest.tuning.name);
  FileSet files = shell_loaders(home);
  files[load_data_file] = load_file(home, load_data_of(manifest, levels));
  files["mca-params.conf"] = mca_params(manifest.tuning, levels[0].settings);
  files["ucx.conf"] = ucx_conf(manifest.tuning, levels[0].settings);
  files.merge(modulefiles(home, module, {default_name}));
  for (const Level level : {Level::safe, Level::fast})
    files.merge(modulefiles(home, name_of(level), {default_name, level}));
  for (const int layout : manifest.tuning.layout.ranks_per_node)
    files.merge(layout_modulefiles(home, layout));
  files.merge(module_aliases({{default_name, module}}));
  return files;
}

FileSet manifest_files(const Manifest& manifest) {
  const std::string text = to_yaml(manifest_document(manifest));
  return {{manifest_file, text},
          {checksum_file, fmt::format("{}  {}\n", sha256(text), manifest_file)}};
}

// A working copy is written again and again, so its job files lie in a folder that is named by
// their content and never changes. The usual names link to them.
FolderUpdate render_bundle(Manifest& manifest, bool is_working_copy) {
  const FileSet for_jobs = job_files(manifest);
  std::string digests;
  for (const auto& [name, content] : for_jobs) digests += name + sha256(content);
  const std::string revision =
      is_working_copy ? revisions_folder + sha256(digests).substr(0, 12) : "";
  FolderUpdate update{loading_files(manifest, absolute_path(manifest.home / revision)),
                      {},
                      {},
                      {revisions_folder, loader_folder}};
  update.files.insert(manifest.evidence.begin(), manifest.evidence.end());
  manifest.checksums.clear();
  for (const auto& [name, content] : for_jobs) {
    const std::string place = fs::path(revision) / name;
    update.files[place] = content;
    if (!is_working_copy) continue;
    update.links[name] = place;
    manifest.checksums[name] = sha256(content);
  }
  for (const auto& [name, content] : update.files) manifest.checksums[name] = sha256(content);
  update.files.merge(manifest_files(manifest));
  return update;
}

// The files of the bundle that is in the folder, if any.
Checksums present_files(const fs::path& folder) {
  if (!is_bundle(folder)) return {};
  try {
    Checksums files = load_manifest(folder).checksums;
    files.insert({{manifest_file, ""}, {checksum_file, ""}});
    return files;
  } catch (const InputError& error) {
    throw InputError("{}; remove that bundle or choose another folder", error.what());
  }
}

void require_free(const fs::path& folder, const Strings& names, const Checksums& ours) {
  for (const auto& name : names) {
    if (ours.contains(name) || name.starts_with(revisions_folder) ||
        !fs::exists(fs::symlink_status(folder / name)))
      continue;
    throw InputError("{} {}, and its {} would be overwritten", folder.string(),
                     ours.empty() ? "is not a bundle" : "has files that are no part of its bundle",
                     name);
  }
}

}  // namespace

std::string module_name(const std::string& name) {
  std::string safe = name.substr(0, 100);
  std::replace_if(
      safe.begin(), safe.end(),
      [](char c) {
        return std::isalnum(static_cast<unsigned char>(c)) == 0 && !has_text(".-_+", {&c, 1});
      },
      '_');
  // Module tools hide a leading dot, and give "default" a meaning of its own.
  return safe.empty() || has_text(".-_+", safe.substr(0, 1)) || safe == "default" ? "site" + safe
                                                                                  : safe;
}

bool is_generation_id(const std::string& text) {
  const std::string name = name_in(text);
  return text.starts_with(module_name(name) + "-") &&
         text.find_first_not_of("0123456789abcdef", name.size() + 1) == std::string::npos;
}

// Open MPI 4.1 pastes it between double quotes into an ssh command, and every release expands
// ":~/".
void require_carriable(const fs::path& path) {
  const std::string text = absolute_path(path).string();
  if (has_control_character(text))
    throw InputError("a bundle's path cannot hold line breaks or other control characters");
  if (text.find_first_of("\"$`\\!") != std::string::npos || has_text(text, ":~/")) {
    throw InputError(
        "Open MPI cannot pass the path {} to other nodes; choose one without \" $ ` \\ ! or :~/",
        cite(text));
  }
}

void require_room_for_bundle(const fs::path& folder) {
  require_carriable(folder);
  if (fs::exists(folder) && !fs::is_directory(folder))
    throw InputError("{}: is not a folder", folder.string());
  if (is_published(folder))
    throw InputError("{} is an installed generation, which never changes", folder.string());
  finish_interrupted_update(folder);
  require_free(folder,
               {"env.sh", "env.csh", "unload.sh", "unload.csh", chooser_file, rules_file,
                "mca-params.conf", "ucx.conf", checksum_file},
               present_files(folder));
}

FileSet render_generation(Manifest& manifest) { return render_bundle(manifest, false).files; }

void write_bundle(Manifest& manifest, const fs::path& folder) {
  require_room_for_bundle(folder);
  FolderUpdate update = render_bundle(manifest, true);
  const Checksums present = present_files(folder);
  Strings names;
  for (const auto& entry : manifest.checksums) names.push_back(entry.first);
  require_free(folder, names, present);
  for (const auto& entry : present) {
    const std::string& name = entry.first;
    if (!update.files.contains(name) && !update.links.contains(name) &&
        !name.starts_with(revisions_folder))
      update.obsolete.push_back(name);
  }
  update_folder(folder, update);
}

void rewrite_manifest(const Manifest& manifest) {
  if (load_manifest(manifest.home).checksums != manifest.checksums)
    throw RunError("the bundle has been written again meanwhile");
  update_folder(manifest.home, {manifest_files(manifest)});
}

std::map<fs::path, std::string> job_files_of(const Manifest& manifest) {
  std::map<fs::path, std::string> files;
  for (const auto& [name, checksum] : manifest.checksums) {
    if (name.ends_with(".rules")) files[manifest.home / name] = checksum;
  }
  return files;
}

BundleLoading loading_of(const Manifest& manifest, int ranks) {
  const int layout = manifest.own_layout();
  return {manifest.home / "env.sh",
          {{"HATMPI_LEVEL", name_of(manifest.tuning.level())},
           {"HATMPI_RANKS", std::to_string(ranks)},
           {"HATMPI_RANKS_PER_NODE", layout == any_layout ? "any" : std::to_string(layout)},
           {"HATMPI_ANY_HARDWARE", "1"}},
          variables_for(manifest.tuning, {}).to_forward()};
}

Strings edited_files(const Manifest& manifest, const fs::path& folder) {
  auto expected = manifest.checksums;
  expected[manifest_file] = read_attribute(folder / checksum_file).value_or("").substr(0, 64);
  Strings edited;
  for (const auto& [name, checksum] : expected) {
    // It is reported under the name that links to it.
    std::error_code absent;
    if (name.starts_with(revisions_folder) &&
        fs::equivalent(folder / name, folder / fs::path(name).filename(), absent))
      continue;
    if (!fs::is_regular_file(folder / name) ||
        sha256(read_bytes(folder / name, max_yaml_bytes)) != checksum)
      edited.push_back(name);
  }
  return edited;
}

}  // namespace hatmpi
