#include "ucx_link.hpp"

#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <stdexcept>

#include "job.hpp"

namespace worker {
namespace {

constexpr ucp_tag_t link_tag = 1;

void require_ok(ucs_status_t status, const std::string& action) {
  if (status != UCS_OK)
    throw std::runtime_error("UCX could not " + action + ": " + ucs_status_string(status));
}

ucp_context_h open_context(int ranks_per_node, const std::string& threshold) {
  ucp_config_t* config = nullptr;
  require_ok(ucp_config_read("MPI", nullptr, &config), "read its configuration");
  if (!threshold.empty())
    require_ok(ucp_config_modify(config, "RNDV_THRESH", threshold.c_str()), "set the threshold");
  ucp_params_t params{};
  params.field_mask = UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_ESTIMATED_NUM_EPS |
                      UCP_PARAM_FIELD_ESTIMATED_NUM_PPN;
  params.features = UCP_FEATURE_TAG;
  // UCX picks its transport and its default threshold by these two.
  params.estimated_num_eps = size_of(MPI_COMM_WORLD);
  params.estimated_num_ppn = ranks_per_node;
  ucp_context_h context = nullptr;
  const ucs_status_t status = ucp_init(&params, config, &context);
  ucp_config_release(config);
  require_ok(status, "start");
  return context;
}

std::string exchange_addresses(ucp_worker_h worker, MPI_Comm pair) {
  ucp_address_t* address = nullptr;
  size_t length = 0;
  require_ok(ucp_worker_get_address(worker, &address, &length), "get its address");
  std::string theirs(65536, '\0');
  const int peer = 1 - rank_in(pair);
  MPI_Sendrecv(address, static_cast<int>(length), MPI_BYTE, peer, 0, theirs.data(),
               static_cast<int>(theirs.size()), MPI_BYTE, peer, 0, pair, MPI_STATUS_IGNORE);
  ucp_worker_release_address(worker, address);
  return theirs;
}

}  // namespace

UcxLink::UcxLink(MPI_Comm pair, int ranks_per_node, const std::string& threshold)
    : pair_(pair),
      flags_(observe_send_flags(pair)),
      context_(open_context(ranks_per_node, threshold)) {
  ucp_worker_params_t worker_params{};
  require_ok(ucp_worker_create(context_, &worker_params, &worker_), "create a worker");
  const std::string address = exchange_addresses(worker_, pair);
  ucp_ep_params_t endpoint_params{};
  endpoint_params.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS;
  endpoint_params.address = reinterpret_cast<const ucp_address_t*>(address.data());
  require_ok(ucp_ep_create(worker_, &endpoint_params, &endpoint_), "connect");
}

UcxLink::~UcxLink() {
  // Closing needs the peer to keep making progress until both are done.
  const ucp_request_param_t params{};
  ucs_status_ptr_t closing = ucp_ep_close_nbx(endpoint_, &params);
  if (UCS_PTR_IS_PTR(closing)) {
    while (ucp_request_check_status(closing) == UCS_INPROGRESS) ucp_worker_progress(worker_);
    ucp_request_free(closing);
  }
  settle();
  ucp_worker_destroy(worker_);
  ucp_cleanup(context_);
}

void UcxLink::settle() {
  MPI_Request barrier = MPI_REQUEST_NULL;
  MPI_Ibarrier(pair_, &barrier);
  for (int done = 0; done == 0; MPI_Test(&barrier, &done, MPI_STATUS_IGNORE))
    ucp_worker_progress(worker_);
}

void UcxLink::track(ucs_status_ptr_t request) {
  if (UCS_PTR_IS_ERR(request)) require_ok(UCS_PTR_STATUS(request), "start a transfer");
  if (request != nullptr) pending_.push_back(request);
}

void UcxLink::send(const char* data, size_t bytes, bool blocking) {
  ucp_request_param_t params{};
  params.op_attr_mask = blocking ? flags_.blocking : flags_.nonblocking;
  track(ucp_tag_send_nbx(endpoint_, data, bytes, link_tag, &params));
}

void UcxLink::receive(char* data, size_t bytes) {
  const ucp_request_param_t params{};
  track(ucp_tag_recv_nbx(worker_, data, bytes, link_tag, ~ucp_tag_t{0}, &params));
}

void UcxLink::wait() {
  for (auto* request : pending_) {
    ucs_status_t status = UCS_INPROGRESS;
    while ((status = ucp_request_check_status(request)) == UCS_INPROGRESS)
      ucp_worker_progress(worker_);
    ucp_request_free(request);
    if (status != UCS_OK) require_ok(status, "complete a transfer");
  }
  pending_.clear();
}

std::string UcxLink::lanes() const {
  char* text = nullptr;
  size_t length = 0;
  FILE* stream = open_memstream(&text, &length);
  ucp_ep_print_info(endpoint_, stream);
  std::fclose(stream);
  std::istringstream words(text);
  std::free(text);
  // A lane is printed as "lane[0]:  2:tcp/eth0.0 md[1] ...".
  std::string lanes;
  for (std::string word, previous; words >> word; previous = word) {
    if (previous.rfind("lane[", 0) == 0)
      lanes += (lanes.empty() ? "" : ",") + word.substr(word.find(':') + 1);
  }
  return lanes;
}

}  // namespace worker
