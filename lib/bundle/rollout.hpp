#pragma once

#include <ctime>
#include <functional>
#include <map>
#include <set>

#include "bundle/share.hpp"
#include "support/names.hpp"
#include "support/text.hpp"

// What a prefix gives its users, as it follows from the changes that were made to it.
namespace hatmpi {

struct Event {
  // `removed` ends a partition that a site file no longer lists.
  enum class Kind { published, activated, shared, revoked, removed, off, on };

  std::time_t time = 0;
  Kind kind{};
  std::string generation = {};
  // It also concerns a plain `module load hatmpi`, and not only the generation's name.
  bool moves_default = false;
  // Of all_jobs.
  int share = 0;
};
constexpr auto spellings(Event::Kind) {
  return std::array{"published", "activated", "shared", "revoked", "removed", "off", "on"};
}

// The jobs that a generation is for, besides its name.
struct Audience {
  // Empty for a damaged generation.
  std::string stack;
  // Empty when it is for any build of those versions.
  std::string build = {};
  // Of one from a site file.
  std::string partition = {};

  // Of two that overlap, a name stands for only one.
  bool overlaps(const Audience& other) const {
    return !build.empty() && !other.build.empty() ? build == other.build : stack == other.stack;
  }
};
using AudienceOf = std::function<Audience(const std::string& generation)>;

// A generation is named by its bundle's name and a hash.
inline constexpr size_t generation_hash_digits = 12;
std::string name_in(const std::string& generation);

class Rollout {
 public:
  struct Trial {
    std::string generation;
    int share = 0;
    bool operator==(const Trial&) const = default;
  };

  explicit Rollout(AudienceOf audience_of, const std::vector<Event>& events = {});
  // False when it changes nothing.
  bool apply(const Event& event);

  // With "default", if that stands for anything.
  Strings names() const;
  // One for each MPI, the latest first.
  Strings active(const std::string& name) const;
  std::vector<Trial> trials(const std::string& name) const;
  // The active one that gives way to the generation.
  std::optional<std::string> replaced_by(const std::string& generation,
                                         const std::string& name) const;
  // Those with a module of their own.
  const std::set<std::string>& offered() const { return offered_; }
  const std::set<std::string>& revoked() const { return revoked_; }
  std::optional<std::time_t> off_since() const { return off_since_; }

 private:
  struct Line {
    // In the order of activation. A rollback drops what came after.
    Strings generations;
    std::vector<Trial> trials;
  };

  bool overlap(const std::string& a, const std::string& b) const;
  bool change(const std::string& name, const Event& event);

  AudienceOf audience_of_;
  std::map<std::string, Line> lines_;
  std::set<std::string> offered_;
  std::set<std::string> revoked_;
  std::optional<std::time_t> off_since_;
};

}  // namespace hatmpi
