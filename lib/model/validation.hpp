#pragma once

#include "model/experience.hpp"
#include "model/learner.hpp"

// How predictions fared on sites that their learner had not seen.
namespace hatmpi {

class Validation {
 public:
  void add(const Learner& learner, const std::vector<const Example*>& unseen);
  // Records what carries over, and what may be claimed for it.
  void judge(std::map<Reach, Experience>& experience) const;

  // One cell. Both gains are zero where the default would have stayed.
  struct Outcome {
    double predicted = 0;
    double realised = 0;
    const Machine* machine = nullptr;
    Shape shape = {};
    Choice choice = {};
  };
  using BySite = std::map<std::string, std::vector<Outcome>>;

 private:
  std::map<Reach, BySite> agreed_;
  std::map<Reach, BySite> clear_;
};

}  // namespace hatmpi
