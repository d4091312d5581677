#pragma once

#include "decide/tuning.hpp"
#include "openmpi/rules/writer.hpp"
#include "support/files.hpp"

namespace hatmpi {

inline constexpr const char* rules_file = "coll_tuned.rules";
inline constexpr const char* han_rules_file = "coll_han.rules";
inline constexpr const char* forward_file = "forward.conf";
inline constexpr const char* preflight_file = "preflight.sh";
// Launchers print this name when they cannot run it, so it says what is wrong.
inline constexpr const char* guard_file = "every-node-must-see-this-bundle.sh";
inline constexpr const char* manifest_file = "tuning.yaml";
inline constexpr const char* mca_prefix = "OMPI_MCA_";

// What loading a bundle does, whatever the language.
struct Settings {
  // Where the bundle will be read from.
  fs::path home;
  // Where the files are that a starting job reads: the rules, the guard and the forwarding.
  fs::path job_files;
  Environment variables;
  // Those that mpirun does not send to other nodes by itself.
  Strings to_forward;
  // Lines of plain text, for the head of each file.
  Strings comments;
  // A module that must be loaded first, or empty.
  std::string required_module;
  // The launch-time settings' variables. They are set only where the user has not set them, so the
  // preflight script prints them.
  Environment unless_set;
  // The variable that holds `home` while this is loaded.
  std::string marker = "HATMPI_BUNDLE";

  Environment all_variables() const;
};

// What a setting puts in the environment. For one that must not reach large jobs, the guard puts
// its own values in their place.
inline const Environment& exported_by(const LaunchSetting& setting) {
  return setting.most_ranks ? setting.beyond : setting.variables;
}

Settings settings_for(const Tuning& tuning, const fs::path& home, const fs::path& job_files);

// Open MPI 4.1 pastes parameters into the ssh command line, where these characters do not stay
// text.
bool survives_ssh_launch(const fs::path& home);

}  // namespace hatmpi
