#include "probe/ucx_info.hpp"

#include <set>

#include "openmpi/releases.hpp"

namespace hatmpi {
namespace {

// The word after the label, when the line starts with it.
Text word_after(const std::string& line, std::string_view label) {
  if (!lower(line).starts_with(label)) return std::nullopt;
  const Strings words = split(line.substr(label.size()));
  return words.empty() ? std::nullopt : Text(words[0]);
}

Text ucx_version_in(const std::string& comment) {
  Text version = word_after(comment, "library version:");
  if (!version) version = word_after(comment, "uct version=");
  // Any document can have a "# Version" line; UCX's has nothing but 1.x.y on it.
  if (!version && comment.starts_with("Version 1.") && split(comment, " .").size() == 4) {
    version = word_after(comment, "version");
  }
  return version && parse_version(*version) ? version : std::nullopt;
}

void read_setting(const std::string& line, Machine& machine) {
  // With more words, it is a command line that sets the variable for one run.
  if (!line.starts_with("UCX_") || has_text(line, " ")) return;
  auto& stack = machine.stack;
  if (const auto value = word_after(line, "ucx_tls=")) stack.ucx_tls = value;
  if (const auto value = word_after(line, "ucx_rndv_thresh=")) stack.ucx_rndv_thresh = value;
  if (const auto value = word_after(line, "ucx_rndv_send_nbr_thresh="))
    stack.ucx_rndv_send_nbr_thresh = value;
  if (const auto value = word_after(line, "ucx_net_devices=")) stack.ucx_net_devices = value;
  if (const auto value = word_after(line, "ucx_max_rndv_rails=")) stack.ucx_rndv_rails = value;
  if (const auto value = word_after(line, "ucx_max_eager_rails=")) stack.ucx_eager_rails = value;
  if (const auto value = word_after(line, "ucx_proto_enable=")) {
    stack.ucx_protocols = lower(*value).starts_with('y') ? "v2" : "v1";
  }
}

}  // namespace

Strings read_ucx_info(const Strings& lines, Machine& machine) {
  Strings devices;
  std::set<std::string> transports;
  std::string transport;
  for (const auto& raw : lines) {
    const std::string line = trim(raw);
    read_setting(line, machine);
    if (!line.starts_with('#')) continue;
    const std::string content = trim(line.substr(1));
    if (!machine.stack.ucx) machine.stack.ucx = ucx_version_in(content);
    if (word_after(content, "configured with:") &&
        (contains(split(content), "--enable-debug") ||
         contains(split(content), "--enable-debug-data")))
      machine.stack.debug_builds = {"ucx"};
    const auto name = word_after(content, "transport:");
    if (name &&
        name->find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos) {
      transport = *name;
      transports.insert(transport);
    }
    if (const auto device = word_after(content, "device:"))
      devices.push_back(transport + "/" + *device);
  }
  if (!transports.empty()) machine.stack.transports.assign(transports.begin(), transports.end());
  return devices;
}

}  // namespace hatmpi
