#include "measure/session.hpp"

#include "machine/site_defaults.hpp"
#include "machine/ucx_info.hpp"
#include "support/log.hpp"

namespace hatmpi {
namespace {

constexpr std::string_view answer_tag = "@hatmpi ";
constexpr const char* worker_protocol = "1";

Command worker_command(const Site& site, const JobSize& size, Environment settings,
                       const fs::path& script) {
  // With a bundle, forwarding is the bundle's job, and one of the things being tested.
  Environment forwarded = ucx_variables(site.launcher.environment);
  if (!script.empty())
    std::erase_if(forwarded,
                  [](const auto& entry) { return entry.first.starts_with("UCX_RNDV_"); });
  settings.merge(forwarded);
  Command command = site.launcher.command(size, {site.worker.string()}, settings);
  if (!script.empty()) {
    command.words.insert(command.words.begin(),
                         {"/bin/sh", "-c", R"(. "$0"; exec "$@")", script.string()});
  }
  return command;
}

}  // namespace

std::string Pace::request_fields() const {
  return fmt::format("repeats={} point_us={} iterations={} drop={}", repeats, point_us, iterations,
                     drop_percent);
}

std::vector<double> times_in(const Answer& answer) {
  std::vector<double> times;
  for (const auto& text : split(answer.at("times"), ","))
    times.push_back(parse_number(text).value());
  return times;
}

Session::Session(const Site& site, const JobSize& size, const Environment& settings,
                 const fs::path& script)
    : site_(site), size_(size), child_(worker_command(site, size, settings, script)) {
  hello_ = listen().at(0);
  check_hello();
}

Session::~Session() {
  try {
    if (healthy_) child_.finish(now_seconds() + 10);
  } catch (const std::exception& error) {
    log_debug(error.what());
  }
}

std::vector<Answer> Session::listen() {
  healthy_ = false;
  std::vector<Answer> answers;
  std::optional<size_t> trying;
  std::string other_output;
  // A short time-out is meant for calls; starting a large job can take longer than any of them.
  const double patience = std::max(site_.timeout_seconds, hello_.empty() ? 60.0 : 0.0);
  const double limit = std::min(now_seconds() + patience, site_.deadline);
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
    if (words[0] == "trying")
      trying = std::stoul(answer.at("index"));
    else if (words[0] == "timing")
      trying.reset();
    else
      answers.push_back(std::move(answer));
  }
  const bool hung = !child_.output_ended();
  if (hung && now_seconds() >= site_.deadline) throw OutOfTime();
  const int status = child_.finish(now_seconds() + (hung ? 0 : 5));
  throw JobFailure(hung ? fmt::format("the job gave no answer within {}", format_seconds(patience))
                        : fmt::format("the job ended with status {}: {}", status,
                                      last_words(child_.errors() + other_output)),
                   hung, trying);
}

void Session::check_hello() const {
  constexpr const char* remedy = "load one MPI module and run 'hatmpi build-worker'";
  if (hello_.at("protocol") != worker_protocol)
    throw RunError("{} is from another hatmpi; {}", site_.worker.string(), remedy);
  const auto& expected = site_.machine.stack.openmpi;
  if (expected && parse_version(hello_.at("mpi")) != parse_version(*expected)) {
    throw RunError("the worker runs on MPI {}, but the Open MPI on the PATH is {}; {}",
                   hello_.at("mpi"), *expected, remedy);
  }
  if (hello_.at("ranks") != std::to_string(size_.ranks())) {
    throw RunError(
        "the worker's world size is {}, not {}: the launcher and the MPI library do not match; {}",
        hello_.at("ranks"), size_.ranks(), remedy);
  }
  if (hello_.at("ranks_per_node") != std::to_string(size_.ranks_per_node)) {
    throw RunError("the ranks landed on {} node(s), not {} to each of {}", hello_.at("nodes"),
                   size_.ranks_per_node, size_.nodes);
  }
}

std::vector<Answer> Session::ask(const std::string& request) {
  // The worker's own alarm comes later than ours, and is only for when we are gone.
  child_.write_line(fmt::format("{} timeout={:.0f}", request, site_.timeout_seconds + 10));
  return listen();
}

void require_fabric_in_use(Session& session, const Machine& machine) {
  if (machine.fabric.kind != FabricKind::infiniband) return;
  std::string evidence;
  const Strings& transports = machine.stack.transports;
  if (!transports.empty() &&
      std::none_of(transports.begin(), transports.end(), is_rdma_transport)) {
    evidence = "UCX offers only " + join(transports, ", ");
  } else if (session.size().nodes > 1 && session.pml() == "ob1") {
    evidence = "Open MPI chose the ob1 pml";
  } else if (session.size().nodes > 1 && session.pml() == "ucx") {
    const std::string lanes = session.ask("lanes path=inter").at(0).at("lanes");
    const Strings names = split(lanes, ",");
    if (std::none_of(names.begin(), names.end(), is_rdma_transport))
      evidence = "UCX connects through " + lanes;
  }
  if (evidence.empty()) return;
  throw RunError(
      "this machine has InfiniBand, but MPI has fallen back to TCP ({}); repair that, or pass "
      "--force",
      evidence);
}

}  // namespace hatmpi
