#include "bundle/bundle.hpp"

#include "bundle/loaders.hpp"
#include "bundle/preflight.hpp"
#include "bundle/routing.hpp"
#include "machine/site_defaults.hpp"
#include "rules/reader.hpp"
#include "support/error.hpp"
#include "support/log.hpp"
#include "support/yaml.hpp"

namespace hatmpi {
namespace {

constexpr const char* checksum_file = "tuning.sha256";

std::string checked_rules(const RuleSet& rules, Dialect dialect) {
  std::string text = write_rules(rules, dialect);
  const ParsedRules parsed = read_rules(text);
  if (!parsed.problems.empty() || parsed.rules != rules) {
    throw RunError("the rules did not read back as written, so nothing was changed{}",
                   parsed.problems.empty() ? "" : ": " + parsed.problems[0].message);
  }
  return text;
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

void require_room_for_bundle(const fs::path& folder) {
  if (has_control_character(folder.string()))
    throw InputError("a bundle's path cannot hold line breaks or other control characters");
  if (fs::exists(folder) && !fs::is_directory(folder))
    throw InputError("{}: is not a folder", folder.string());
  if (fs::exists(folder / manifest_file)) {
    if (fs::exists(folder / ".published"))
      throw InputError("{} is an installed generation, which never changes", folder.string());
    return;
  }
  for (const char* name : {"env.sh", "env.csh", rules_file, "mca-params.conf", "ucx.conf"}) {
    if (fs::exists(folder / name))
      throw InputError("{} is not a bundle, and its {} would be overwritten", folder.string(),
                       name);
  }
}

FileSet render_bundle(Manifest& manifest) {
  const Tuning& tuning = manifest.tuning;
  Settings settings = settings_for(tuning, manifest.home);
  settings.required_module = manifest.required_module;
  RuleSet rules = tuned_rules(tuning);
  // Open MPI takes a file without collectives for a broken one.
  if (rules.empty()) rules[Collective::allreduce][1][0] = {};
  const Dialect dialect = dialect_for(openmpi_of(tuning.machine), rules);
  const std::string module = module_name(tuning.name);
  FileSet files{{rules_file, checked_rules(rules, dialect)},
                {preflight_file, preflight_script(tuning, settings, dialect)},
                {"env.sh", sh_loader(settings)},
                {"env.csh", csh_loader(settings)},
                {"unload.sh", sh_unloader()},
                {"unload.csh", csh_unloader()},
                {"mca-params.conf", mca_params(settings)},
                {"ucx.conf", ucx_conf(settings)},
                {"modulefiles/hatmpi/" + module + ".lua", lua_modulefile(settings)},
                {"modulefiles-tcl/hatmpi/" + module, tcl_modulefile(settings)}};
  if (const HanRules han = han_rules(tuning); !han.empty()) {
    files[han_rules_file] = write_han_rules(han);
    if (read_han_rules(files[han_rules_file]) != han)
      throw RunError("han's rules did not read back as written, so nothing was changed");
  }
  for (const auto& name : settings.to_forward) files[forward_file] += "-x " + name + "\n";
  files.insert(manifest.evidence.begin(), manifest.evidence.end());
  manifest.checksums.clear();
  for (const auto& [name, content] : files) manifest.checksums[name] = sha256(content);
  files[manifest_file] = to_yaml(manifest_document(manifest));
  files[checksum_file] = fmt::format("{}  {}\n", sha256(files[manifest_file]), manifest_file);
  return files;
}

void write_bundle(Manifest& manifest, const fs::path& folder) {
  require_room_for_bundle(folder);
  const FileSet files = render_bundle(manifest);
  std::map<std::string, std::string> earlier;
  try {
    if (fs::exists(folder / manifest_file)) earlier = load_manifest(folder).checksums;
  } catch (const InputError& error) {
    throw InputError("{}; remove that bundle or choose another folder", error.what());
  }
  replace_files(folder, files);
  for (const auto& entry : earlier) {
    if (!files.contains(entry.first)) fs::remove(folder / entry.first);
  }
}

Strings edited_files(const Manifest& manifest, const fs::path& folder) {
  auto expected = manifest.checksums;
  expected[manifest_file] = read_attribute(folder / checksum_file).value_or("").substr(0, 64);
  Strings edited;
  for (const auto& [name, checksum] : expected) {
    if (!fs::is_regular_file(folder / name) ||
        sha256(read_bytes(folder / name, max_yaml_bytes)) != checksum)
      edited.push_back(name);
  }
  return edited;
}

}  // namespace hatmpi
