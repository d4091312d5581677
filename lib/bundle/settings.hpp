#pragma once

#include "decide/tuning.hpp"
#include "support/files.hpp"

namespace hatmpi {

inline constexpr const char* rules_file = "coll_tuned.rules";
inline constexpr const char* han_rules_file = "coll_han.rules";
inline constexpr const char* manifest_file = "tuning.yaml";
inline constexpr const char* mca_prefix = "OMPI_MCA_";

// Variables that are set together or not at all. A user's own value for one keeps them all out.
struct Group {
  Environment variables;
  // So does a user's value for one of these.
  Strings yields_to = {};
  // Forced algorithms that the variables would wake. One in a user's file is set to zero, and one
  // in the environment keeps the group out.
  Strings dormant = {};
  // A variable of an earlier group, without which this one would do nothing or harm.
  Text needs = {};
  // It stays out of an allocation that is known to have more ranks,
  std::optional<int> most_ranks = {};
  // and with this also out of one whose size is not known.
  bool needs_known_size = false;
};

// Where a starting job reads one level's rules.
struct RulesPaths {
  fs::path tuned;
  fs::path han;
};

// What loading one level of a bundle does.
struct LevelVariables {
  std::vector<Group> groups;

  Environment variables() const;
  // Those that mpirun does not send to other nodes by itself.
  Strings to_forward() const;
};

LevelVariables variables_for(const Tuning& tuning, const RulesPaths& paths);

// For sites that install configuration files.
std::string mca_params(const Tuning& tuning, const LevelVariables& settings);
std::string ucx_conf(const Tuning& tuning, const LevelVariables& settings);

}  // namespace hatmpi
