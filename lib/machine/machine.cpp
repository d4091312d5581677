#include "machine/machine.hpp"

#include "support/regex.hpp"
#include "support/text.hpp"

namespace hatmpi {

bool is_library_variable(const std::string& name) {
  static const Regex pattern("^(UCX|UCC|OMPI_MCA)_[A-Za-z0-9_]+$");
  return !has_control_character(name) && pattern.is_in(name) &&
         std::isupper(static_cast<unsigned char>(name[0])) != 0;
}

bool is_plain_value(const std::string& value) {
  static const Regex pattern("^[A-Za-z0-9_^][A-Za-z0-9_.,:@#+/-]*$");
  return !has_control_character(value) && pattern.is_in(value);
}

std::string fabric_title(const Machine& machine) {
  constexpr std::array titles{"InfiniBand", "Omni-Path", "EFA", "RoCE", "iWARP", "Ethernet"};
  if (has_slingshot(machine)) return slingshot_adapter;
  return titles.at(static_cast<size_t>(machine.fabric.kind.value_or(FabricKind::tcp)));
}

}  // namespace hatmpi
