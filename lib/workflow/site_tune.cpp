#include "workflow/site_tune.hpp"

#include <list>

#include "bundle/bundle.hpp"
#include "machine/differences.hpp"
#include "machine/machine_file.hpp"
#include "measure/session.hpp"
#include "measure/worker_program.hpp"
#include "site/site_folder.hpp"
#include "support/log.hpp"
#include "workflow/stored_run.hpp"
#include "workflow/submit.hpp"

namespace hatmpi {
namespace {

void require_room_in_slurm(const SiteBundle& bundle) {
  const SiteEntry& entry = bundle.entry;
  if (!bundle.mpi.environment)
    entry.mpi.source.fail(entry.mpi.label() + " cannot be loaded here, and tuning needs it");
  const std::vector<int> cpus = cpus_in_partition(entry.partition, *bundle.mpi.environment);
  if (cpus.empty()) entry.source.fail("Slurm has no partition " + cite(entry.partition));
  if (std::ssize(cpus) < entry.measured_nodes) {
    entry.source.fail(
        fmt::format("{} has {} nodes, and {} are to be measured; give a smaller measure_nodes",
                    entry.partition, cpus.size(), entry.measured_nodes));
  }
  if (const int most = *std::max_element(cpus.begin(), cpus.end()); most < entry.layout.densest()) {
    entry.source.fail(fmt::format("{} ranks do not fit the {} CPUs of a node of {}",
                                  entry.layout.densest(), most, entry.partition));
  }
}

// A job prints its result after its messages. One that is not found is tuned again, which is quick.
bool was_complete(const fs::path& log) {
  const std::string text = "\n" + outcome_in(log);
  const size_t start = text.rfind("\n{\n");
  const size_t end = text.rfind("\n}");
  const Document result = start < end
                              ? Document::parse(text.substr(start, end + 2 - start), nullptr, false)
                              : Document();
  return result.is_object() && result.value("complete", false);
}

// The tuning of one bundle, from its probe to its job's end.
class BundleJob {
 public:
  BundleJob(const SiteBundle& bundle, const SiteTuning& request)
      : entry_(bundle.entry),
        environment_(bundle.mpi.environment.value()),
        request_(request),
        place_(bundle.place),
        row_{request.folder / entry_.name(), entry_.partition, entry_.mpi.label()} {
    place_.inputs["flags"] = sha256(shell_line(request.shaping_flags)).substr(0, 12);
    place_.inputs[origin_input] = measured_origin;
    judge(why_not_current(row_.folder, place_));
  }

  void start_probe() {
    Strings words{this_program(), "probe", "--json", "--partition=" + entry_.partition};
    if (!request_.slurm.account.empty()) words.push_back("--account=" + request_.slurm.account);
    // The other options are sbatch's, and a probe runs under srun.
    for (const auto& option : request_.slurm.options) {
      if (contains(Strings{"--exclude", "--reservation", "--constraint", "--qos"},
                   option.substr(0, option.find('='))) &&
          has_text(option, "="))
        words.push_back(option);
    }
    child_.emplace(Command{words, environment_});
  }

  void end_probe() {
    if (const int status = child_->finish(no_deadline); status != 0)
      return fail(status, "not probed: " + last_words(child_->errors()));
    machine_ =
        read_machine(YamlNode::parse(child_->unread_output(), "the probe of " + entry_.partition));
    if (!row_.is_current) return;
    const std::string drift =
        describe_stale(differences(load_manifest(row_.folder).tuning.machine, machine_));
    judge(drift.empty() ? "" : "stale: " + drift);
  }

  bool is_due() const { return !row_.is_current && status_ == 0; }

  void build_its_worker() {
    if (has_own_worker(machine_, environment_)) return;
    log_info("building the worker for Open MPI " + machine_.stack.openmpi.value_or(""));
    try {
      build_worker(machine_, environment_);
    } catch (const std::runtime_error& error) {
      fail(1, fmt::format("no worker: {}", error.what()));
    }
  }

  void submit_job() {
    log_info(fmt::format("tuning {}, which is {}", entry_.name(), row_.state));
    Strings words{this_program(),
                  "tune",
                  "--json",
                  "--submit",
                  "--wait",
                  "--out=" + row_.folder.string(),
                  "--dataset=" + dataset().string(),
                  "--name=" + entry_.partition,
                  "--partition=" + entry_.partition,
                  fmt::format("--nodes={}", entry_.layout.nodes),
                  "--ranks-per-node=" + join_numbers(entry_.layout.ranks_per_node, ",")};
    if (entry_.measured_nodes < entry_.layout.nodes)
      words.push_back(fmt::format("--measure-nodes={}", entry_.measured_nodes));
    if (is_bundle(row_.folder) && is_measured(load_manifest(row_.folder)) &&
        !has_measurements_from(row_.folder, dataset())) {
      words.push_back("--keep-if-as-good=" + row_.folder.string());
      if (!request_.accepts_slowdown) words.push_back("--baseline=" + row_.folder.string());
    }
    append(words, request_.flags);
    child_.emplace(Command{words, environment_});
  }

  void await_job() {
    const int status = child_->finish(no_deadline);
    const Document job = Document::parse(child_->unread_output(), nullptr, false);
    if (!job.contains("output"))
      return fail(std::max(status, 1), "not submitted: " + last_words(child_->errors()));
    const std::string log = job.at("output");
    if (status != 0) return fail(status, "not tuned; see " + log);
    if (!was_complete(log)) place_.inputs[origin_input] = unfinished_origin;
    Manifest manifest = load_manifest(row_.folder);
    manifest.site = place_;
    write_bundle(manifest, manifest.home);
    judge(why_not_current(manifest, place_));
    if (row_.is_current) row_.state = "tuned now";
    log_info(fmt::format("{} is done; see {}", entry_.name(), log));
  }

  const BundleRow& row() const { return row_; }
  int status() const { return status_; }

 private:
  // A run that was cut short goes on in it, and any other machine or request gets a fresh one.
  fs::path dataset() const {
    std::string inputs = fingerprint_of(machine_);
    for (const auto& entry : place_.inputs) inputs += " " + entry.second;
    return request_.folder / "datasets" / (entry_.name() + "-" + sha256(inputs).substr(0, 8));
  }

  void judge(const std::string& fault) {
    row_.is_current = fault.empty();
    row_.state = fault.empty() ? "current" : fault;
  }

  void fail(int status, const std::string& what) {
    status_ = status == 3 ? status : 1;
    judge(what);
  }

  const SiteEntry& entry_;
  const Environment& environment_;
  const SiteTuning& request_;
  SitePlace place_;
  BundleRow row_;
  Machine machine_;
  std::optional<Child> child_;
  int status_ = 0;
};

void run_jobs(std::list<BundleJob>& jobs) {
  log_info("probing a node of each partition");
  for (BundleJob& job : jobs) job.start_probe();
  for (BundleJob& job : jobs) job.end_probe();
  for (const auto step :
       {&BundleJob::build_its_worker, &BundleJob::submit_job, &BundleJob::await_job}) {
    for (BundleJob& job : jobs) {
      if (job.is_due()) (job.*step)();
    }
  }
}

}  // namespace

TunedSite tune_site(const SiteTuning& request, const Environment& environment) {
  const std::vector<SiteBundle> bundles = bundles_of_site(request.site_file, environment);
  for (const SiteBundle& bundle : bundles) require_room_in_slurm(bundle);
  std::list<BundleJob> jobs;
  for (const SiteBundle& bundle : bundles) jobs.emplace_back(bundle, request);
  if (!request.is_dry_run) {
    prepare_site_folder(request.folder, bundles);
    const FolderLock lock(request.folder, FolderLock::Need::where_possible);
    unwind_on_signals();
    run_jobs(jobs);
  }
  TunedSite result;
  for (const BundleJob& job : jobs) {
    result.rows.push_back(job.row());
    result.status = std::max(result.status, job.status());
  }
  return result;
}

}  // namespace hatmpi
