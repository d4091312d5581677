#pragma once

#include <map>
#include <memory>

#include "dataset/dataset.hpp"
#include "support/files.hpp"

namespace hatmpi {

// A candidate that killed, hung or corrupted a launch.
struct Failure {
  Cell cell;
  Choice choice;
  // "hung", "died" or "wrong_result".
  std::string reason;
};

// A dataset folder being written. Rows are on disk as soon as they arrive, one process at a time
// has the folder, and an existing dataset is continued only for the same machine.
class Journal {
 public:
  Journal(fs::path folder, const Machine& machine);

  const Dataset& dataset() const { return dataset_; }
  const std::vector<Failure>& failures() const { return failures_; }
  int next_launch() const;

  void record(const std::vector<Measurement>& rows);
  void record(const std::vector<ProtocolMeasurement>& rows);
  void record(const std::vector<TrafficTiming>& rows);
  void record(const std::vector<RaceArm>& arms);
  void record(const RunRecord& run);
  void record(const Failure& failure);

 private:
  void resume(const Machine& machine);

  fs::path folder_;
  std::unique_ptr<FolderLock> lock_;
  Dataset dataset_;
  std::vector<Failure> failures_;
};

}  // namespace hatmpi
