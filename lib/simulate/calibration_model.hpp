#pragma once

#include "simulate/platform.hpp"

namespace hatmpi {

// Times a schedule as the simulator would if the switches were never in the way. Calibration times
// each row hundreds of times, for which SimGrid is too slow.
class QuickTimer {
 public:
  QuickTimer(const Schedule& schedule, int ranks_per_node);
  double time(const Platform& platform, const std::vector<double>& slowness) const;

 private:
  friend class QuickRun;
  struct Step {
    Instruction instruction;
    // For a send or receive: an index into messages_.
    int message;
  };
  struct Message {
    int from, to;
    // An index into sizes_.
    int size;
  };

  int ranks_per_node_;
  int peers_at_once_;
  std::vector<std::vector<Step>> ranks_;
  std::vector<Message> messages_;
  std::vector<Bytes> sizes_;
};

}  // namespace hatmpi
