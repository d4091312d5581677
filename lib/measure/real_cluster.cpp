#include "measure/real_cluster.hpp"

#include "machine/site_defaults.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace hatmpi {
namespace {

constexpr std::string_view answer_tag = "@hatmpi ";
constexpr const char* worker_protocol = "8";

Command worker_command(const Site& site, const JobSize& size, Environment settings,
                       const BundleLoading& bundle) {
  Environment forwarded = library_variables(site.launcher.environment);
  for (const auto& name : bundle.forwarded) forwarded.erase(name);
  settings.merge(forwarded);
  return bundle.before(site.launcher.command(size, {site.worker.string()}, settings));
}

// It refuses a job that is not the one asked for.
class WorkerSession : public Session {
 public:
  WorkerSession(const Site& site, const JobSize& size, const Environment& settings,
                const BundleLoading& bundle, bool is_first);
  ~WorkerSession() override;
  WorkerSession(const WorkerSession&) = delete;
  WorkerSession& operator=(const WorkerSession&) = delete;

  std::vector<Answer> ask(const std::string& request, std::optional<double> patience) override;
  std::string pml() const override { return hello_.at("pml"); }
  JobSize size() const override { return size_; }

 private:
  std::vector<Answer> listen(double patience);
  void check_hello() const;

  const Site& site_;
  JobSize size_;
  // No job has started here yet.
  bool is_first_;
  Child child_;
  Answer hello_;
  bool healthy_ = false;
};

WorkerSession::WorkerSession(const Site& site, const JobSize& size, const Environment& settings,
                             const BundleLoading& bundle, bool is_first)
    : site_(site),
      size_(size),
      is_first_(is_first),
      child_(worker_command(site, size, settings, bundle)) {
  // A short time-out is meant for calls; starting a large job can take longer than any of them.
  hello_ = listen(std::max(site_.timeout_seconds, seconds_to_start(size.nodes))).at(0);
  check_hello();
}

WorkerSession::~WorkerSession() {
  try {
    if (!healthy_) return;
    // Open MPI 6's launcher does not pass on the end of the input.
    child_.write_line("quit");
    child_.finish(now_seconds() + 10);
  } catch (const std::exception& error) {
    log_debug(error.what());
  }
}

std::vector<Answer> WorkerSession::listen(double patience) {
  healthy_ = false;
  std::vector<Answer> answers;
  Answer trying;
  std::string other_output;
  const double start = now_seconds();
  double limit = std::min(start + patience, site_.deadline);
  while (const auto line = child_.read_line(limit)) {
    const size_t tag = line->find(answer_tag);
    if (tag == std::string::npos) {
      other_output += *line + '\n';
      continue;
    }
    const Strings words = split(line->substr(tag + answer_tag.size()));
    Answer answer;
    for (const auto& word : words) {
      if (const size_t equals = word.find('='); equals != std::string::npos)
        answer[word.substr(0, equals)] = word.substr(equals + 1);
    }
    healthy_ = words.at(0) == "done";
    if (healthy_) return answers;
    limit = std::min(now_seconds() + patience, site_.deadline);
    if (words[0] == "trying")
      trying = std::move(answer);
    else if (words[0] == "timing")
      trying.clear();
    else if (words[0] != "progress")
      answers.push_back(std::move(answer));
  }
  const bool hung = !child_.output_ended();
  const bool is_late = hung && now_seconds() >= site_.deadline;
  const double waited = now_seconds() - start;
  // A budget that ends a moment after the launch says nothing about the job.
  constexpr double least_wait_for_a_start = 5;
  if (is_late && !(is_first_ && hello_.empty() && waited > least_wait_for_a_start))
    throw OutOfTime();
  const int status = child_.finish(now_seconds() + (hung ? 0 : 5));
  const std::string said = child_.errors() + other_output;
  std::string message =
      !hung ? fmt::format("the job ended with status {}", status)
      : hello_.empty()
          ? "the job never started, and gave no answer within " + format_seconds(waited)
          : "the job gave no answer within " + format_seconds(patience);
  if (!hung || !trim(said).empty()) message += ": " + last_words(said);
  const MachineFindings findings = findings_in(said);
  for (const auto& sentence : sentences_of(findings)) message += "; " + sentence;
  if (is_late) throw RunError("{}", message);
  throw JobFailure(message, hung, trying, findings);
}

void WorkerSession::check_hello() const {
  constexpr const char* remedy = "load one MPI module and run 'hatmpi build-worker'";
  if (hello_.at("protocol") != worker_protocol)
    throw RunError("{} is from another hatmpi; {}", site_.worker.string(), remedy);
  if (hello_.at("mpi") == "other")
    throw RunError("the worker runs on an MPI that is not Open MPI; {}", remedy);
  const auto& expected = site_.machine.stack.openmpi;
  if (expected && parse_version(hello_.at("mpi")) != parse_version(*expected)) {
    throw RunError("the worker runs on MPI {}, but the Open MPI on the PATH is {}; {}",
                   hello_.at("mpi"), *expected, remedy);
  }
  // The pml shares the worker's UCX, so jobs would run on another one than was measured.
  if (const auto ucx = ucx_of(site_.machine); ucx && parse_version(hello_.at("ucx")) != ucx) {
    throw RunError("the worker runs on UCX {}, but Open MPI uses {}; {}", hello_.at("ucx"),
                   *site_.machine.stack.ucx, remedy);
  }
  if (hello_.at("ranks") != std::to_string(size_.ranks())) {
    throw RunError(
        "the worker's world size is {}, not {}: the launcher and the MPI library do not match; {}",
        hello_.at("ranks"), size_.ranks(), remedy);
  }
  if (hello_.at("ranks_per_node") != std::to_string(size_.ranks_per_node)) {
    throw RunError("the ranks landed on {}, not {} to each of {}",
                   quantity(parse_integer(hello_.at("nodes")).value_or(0), "node"),
                   size_.ranks_per_node, size_.nodes);
  }
}

std::vector<Answer> WorkerSession::ask(const std::string& request, std::optional<double> patience) {
  const double seconds = patience.value_or(site_.timeout_seconds);
  // The worker's own alarm comes later than ours, and is only for when we are gone.
  child_.write_line(fmt::format("{} timeout={:.0f}", request, seconds + 10));
  return listen(seconds);
}

}  // namespace

std::unique_ptr<Session> RealCluster::launch(const Site& site, const JobSize& size,
                                             const Environment& settings,
                                             const BundleLoading& bundle) {
  auto session = std::make_unique<WorkerSession>(site, size, settings, bundle, !has_started_a_job_);
  has_started_a_job_ = true;
  return session;
}

}  // namespace hatmpi
