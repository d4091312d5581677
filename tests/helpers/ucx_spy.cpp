// Preloaded to write down what a process asks of UCX, in a file of its own in the folder
// SPY_FOLDER: a line for each context that it opens, and one for each new set of send flags.
#include <dlfcn.h>
#include <ucp/api/ucp.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <set>
#include <string>

namespace {

template <typename Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(dlopen("libucp.so.0", RTLD_LAZY), name));
}

std::ofstream notes() {
  return std::ofstream(std::string(std::getenv("SPY_FOLDER")) + "/" + std::to_string(getpid()),
                       std::ios::app);
}

}  // namespace

ucs_status_t ucp_init_version(unsigned api_major_version, unsigned api_minor_version,
                              const ucp_params_t* params, const ucp_config_t* config,
                              ucp_context_h* context_p) {
  if ((params->features & UCP_FEATURE_TAG) != 0)
    notes() << "context " << params->estimated_num_eps << ' ' << params->estimated_num_ppn << '\n';
  return real<decltype(ucp_init_version)>("ucp_init_version")(api_major_version, api_minor_version,
                                                              params, config, context_p);
}

ucs_status_ptr_t ucp_tag_send_nbx(ucp_ep_h ep, const void* buffer, size_t count, ucp_tag_t tag,
                                  const ucp_request_param_t* param) {
  static std::set<std::string> seen;
  static auto* const send = real<decltype(ucp_tag_send_nbx)>("ucp_tag_send_nbx");
  // The worker's own links use this tag, which none of the pml's messages has.
  const std::string line = std::string(tag == 1 ? "link " : "pml ") +
                           std::to_string(param->op_attr_mask & (UCP_OP_ATTR_FLAG_FAST_CMPL |
                                                                 UCP_OP_ATTR_FLAG_MULTI_SEND));
  if (seen.insert(line).second) notes() << line << '\n';
  return send(ep, buffer, count, tag, param);
}
