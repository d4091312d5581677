#include "send_flags.hpp"

#include <dlfcn.h>
#include <ucp/api/ucp.h>

#include "job.hpp"

namespace {

#if UCP_API_VERSION >= UCP_VERSION(1, 12)
constexpr std::uint32_t telling_flags = UCP_OP_ATTR_FLAG_FAST_CMPL | UCP_OP_ATTR_FLAG_MULTI_SEND;
#else
constexpr std::uint32_t telling_flags = UCP_OP_ATTR_FLAG_FAST_CMPL;
#endif

std::uint32_t* flags_of_next_send = nullptr;

}  // namespace

ucs_status_ptr_t ucp_tag_send_nbx(ucp_ep_h ep, const void* buffer, size_t count, ucp_tag_t tag,
                                  const ucp_request_param_t* param) {
  static const auto real =
      reinterpret_cast<decltype(&ucp_tag_send_nbx)>(dlsym(RTLD_NEXT, "ucp_tag_send_nbx"));
  if (flags_of_next_send != nullptr) {
    *flags_of_next_send = param->op_attr_mask & telling_flags;
    flags_of_next_send = nullptr;
  }
  return real(ep, buffer, count, tag, param);
}

namespace worker {

SendFlags observe_send_flags(MPI_Comm pair) {
  // These stand when another pml is in use, or one that was built for UCX's older calls.
  SendFlags flags{UCP_OP_ATTR_FLAG_FAST_CMPL, 0};
  const int peer = 1 - rank_in(pair);
  MPI_Request request = MPI_REQUEST_NULL;
  flags_of_next_send = &flags.nonblocking;
  MPI_Isend(nullptr, 0, MPI_BYTE, peer, 0, pair, &request);
  flags_of_next_send = &flags.blocking;
  MPI_Send(nullptr, 0, MPI_BYTE, peer, 0, pair);
  flags_of_next_send = nullptr;
  for (int i = 0; i < 2; ++i) MPI_Recv(nullptr, 0, MPI_BYTE, peer, 0, pair, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  return flags;
}

}  // namespace worker
