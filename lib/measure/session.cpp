#include "measure/session.hpp"
#include "machine/ucx_choices.hpp"
#include "support/log.hpp"

namespace hatmpi {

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

void with_retries(const std::function<void()>& action, int attempts) {
  for (int attempt = 1; attempt < attempts; ++attempt) {
    try {
      return action();
    } catch (const JobFailure& failure) {
      log_warning(fmt::format("{}; launching once more", failure.what()));
    }
  }
  action();
}

bool can_trace(Session& session) { return !session.ask("tracing").at(0).at("ran").empty(); }

Text tcp_fallback(Session& session, const Machine& machine) {
  const bool takes_ob1 =
      session.size().nodes > 1 && session.pml() == "ob1" && !machine.stack.rdma_btl;
  if (has_matching_fabric(machine) && takes_ob1) return "Open MPI chose the ob1 pml";
  if (!has_rdma_fabric(machine)) return std::nullopt;
  if (Text lack = lack_of_rdma_transports(machine)) return lack;
  if (takes_ob1) return "Open MPI chose the ob1 pml";
  if (session.size().nodes < 2 || session.pml() != "ucx") return std::nullopt;
  const std::string lanes = session.ask("lanes path=inter").at(0).at("lanes");
  const Strings names = split(lanes, ",");
  if (std::any_of(names.begin(), names.end(), is_rdma_transport)) return std::nullopt;
  return "UCX connects through " + lanes;
}

void require_fabric_in_use(Session& session, const Machine& machine) {
  if (const Text evidence = tcp_fallback(session, machine)) {
    throw RunError(
        "this machine has {}, but MPI has fallen back to TCP ({}); repair that, or pass --force",
        fabric_title(machine), *evidence);
  }
}

}  // namespace hatmpi
