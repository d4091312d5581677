#include "workflow/install.hpp"

#include "bundle/bundle.hpp"
#include "launch/installation.hpp"
#include "support/error.hpp"
#include "support/log.hpp"

namespace hatmpi {

std::string publish_bundle(const std::string& bundle, const Prefix& prefix,
                           const std::string& required_module, bool activates) {
  Manifest manifest = load_manifest(bundle);
  if (const Strings edited = edited_files(manifest, bundle); !edited.empty()) {
    throw InputError(
        "{} was edited by hand ({}), and installing writes every file afresh; emit it again",
        bundle, join(edited, ", "));
  }
  if (has_control_character(required_module)) throw InputError("--requires must be one line");
  if (!required_module.empty()) manifest.required_module = required_module;
  const bool is_first = prefix.generations().empty();
  std::string id =
      prefix.publish(manifest, read_bytes(share_folder() / "contrib/task-prolog.sh", MiB));
  // Without a marked default, module tools would pick whichever id sorts last.
  if (activates || is_first) prefix.activate(id);
  return id;
}

Tuning tuning_or_nothing(const Prefix& prefix, const std::string& id) {
  try {
    return prefix.manifest_of(id).tuning;
  } catch (const InputError& error) {
    log_warning(error.what());
    return {};
  }
}

}  // namespace hatmpi
