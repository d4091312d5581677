#include "help.hpp"

#include "support/text.hpp"

namespace hatmpi {
namespace {

constexpr size_t most_flags_in_one_list = 20;

const std::initializer_list<std::pair<const char*, const char*>> flags_by_heading{
    {"What to write",
     "--out --dataset --name --requires --level --trust --model --openmpi --ucx --keep-if-as-good"},
    {"Where to start from",
     "--site --data --machine --from --llm --llm-model --llm-timeout --replay --simulate "
     "--calibrate --bundle"},
    {"Nodes and launcher",
     "--nodes --ranks-per-node --measure-nodes --hostfile --launcher --launcher-args --worker"},
    {"What to tune",
     "--workload --collectives --settings --no-settings --stack --assume-commutative "
     "--no-threshold "
     "--min-threshold --max-threshold --gpu-thresholds"},
    {"How much to measure",
     "--plan --max-bytes --max-memory --exhaustive --dry-run --budget --timeout --pairs "
     "--all-pairs --runs --metric --metric-is"},
    {"Slurm",
     "--submit --wait --partition --account --time --exclude --nodelist --reservation --constraint "
     "--qos "
     "--sbatch-args"},
    {"Checks", "--force --allow-mixed-firmware --no-health --baseline --accept-slowdown --strict"},
    {"Output", "--json --osu --quiet --verbose"},
};

struct Example {
  const char* command;
  const char* purpose;
  const char* arguments;
};

const std::initializer_list<Example> examples{
    {"tune", "Tune the nodes of the current allocation, or this node", "--out bundle"},
    {"tune", "From a login node, as a Slurm job of half an hour",
     "--out bundle --submit --wait --nodes 16 --partition compute --time 30"},
    {"tune", "Measure four nodes, and predict for 256",
     "--out bundle --hostfile hosts --nodes 256 --measure-nodes 4"},
    {"tune", "Tune one program, and let its runs decide", "--out bundle -- ./solver input.nml"},
    {"tune", "Tune for the applications in two profiles, in at most ten minutes",
     "--out bundle --workload solver.yaml mesher.yaml --budget 10m"},
    {"tune", "Tune whatever is missing or stale of a whole site",
     "--site site.yaml --out bundles --time 30"},
    {"health", "Find slow nodes among 512", "--submit --wait --nodes 512 --partition compute"},
    {"bench", "Measure two collectives into a dataset",
     "--out data --hostfile hosts --collectives allreduce,bcast"},
    {"emit", "Write a bundle from measurements", "--data data --out bundle"},
    {"emit", "Predict for a cluster that was not measured",
     "--machine machine.yaml --nodes 64 --out bundle"},
    {"verify", "Time a bundle against the default", "bundle --hostfile hosts"},
    {"replay", "Time a trace, and what its hand-written collectives cost",
     "solver.trace --hostfile hosts"},
    {"replay", "Predict its time and a bundle's gain on another machine",
     "solver.trace --simulate --machine new.yaml --calibrate data --bundle bundle"},
    {"install", "Publish a bundle for everyone", "bundle --prefix /opt/hatmpi"},
    {"install", "Try a site's new bundles on a tenth of the jobs",
     "bundles --prefix /opt/hatmpi --share 10%"},
    {"impact", "Compare the jobs that got them with those that did not", "--prefix /opt/hatmpi"},
};

}  // namespace

void group_flags(CLI::App& command) {
  if (command.get_options().size() <= most_flags_in_one_list) return;
  for (const auto& [heading, flags] : flags_by_heading) {
    for (const auto& flag : split(flags)) {
      if (CLI::Option* option = command.get_option_no_throw(flag)) option->group(heading);
    }
  }
}

std::string examples_for(const std::string& command) {
  std::string text;
  for (const auto& example : examples) {
    if (example.command == command)
      text +=
          join({"  # ", example.purpose, "\n  hatmpi ", command, " ", example.arguments, "\n"}, "");
  }
  return text.empty() ? "" : "Examples:\n" + text;
}

}  // namespace hatmpi
