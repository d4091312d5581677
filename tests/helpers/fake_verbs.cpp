// Preloaded in place of libibverbs. FAKE_VERBS lists one-port devices, separated by semicolons:
// "name vendor part firmware state link_layer width speed", with verbs' numeric codes.
// FAKE_VERBS_FILE names a file with the same.
#include <infiniband/verbs.h>

#include <array>
#include <cstdlib>
#include <deque>
#include <fstream>
#include <sstream>
#include <string>

#undef ibv_query_port
#undef ibv_get_device_list

namespace {

struct FakeDevice {
  ibv_device device{};
  ibv_context context{};
  ibv_device_attr attributes{};
  ibv_port_attr port{};
};

FakeDevice parse_device(const std::string& line) {
  FakeDevice fake;
  std::string name;
  std::string firmware;
  std::array<int, 4> codes{};
  std::istringstream(line) >> name >> fake.attributes.vendor_id >> fake.attributes.vendor_part_id >>
      firmware >> codes[0] >> codes[1] >> codes[2] >> codes[3];
  name.copy(fake.device.name, sizeof fake.device.name - 1);
  firmware.copy(fake.attributes.fw_ver, sizeof fake.attributes.fw_ver - 1);
  fake.attributes.phys_port_cnt = 1;
  fake.port.state = static_cast<ibv_port_state>(codes[0]);
  fake.port.link_layer = static_cast<uint8_t>(codes[1]);
  fake.port.active_width = static_cast<uint8_t>(codes[2]);
  fake.port.active_speed = static_cast<uint8_t>(codes[3]);
  fake.port.active_mtu = IBV_MTU_4096;
  return fake;
}

std::deque<FakeDevice>& devices() {
  static std::deque<FakeDevice> all = [] {
    std::stringstream stream;
    if (const char* file = std::getenv("FAKE_VERBS_FILE"))
      stream << std::ifstream(file).rdbuf();
    else if (const char* text = std::getenv("FAKE_VERBS"))
      stream << text;
    std::deque<FakeDevice> parsed;
    for (std::string line; std::getline(stream, line, ';');) parsed.push_back(parse_device(line));
    return parsed;
  }();
  return all;
}

// The device is the first member.
FakeDevice& owner_of(ibv_device* device) { return *reinterpret_cast<FakeDevice*>(device); }

}  // namespace

extern "C" {

ibv_device** ibv_get_device_list(int* num_devices) {
  static std::array<ibv_device*, 64> list{};
  // Only hatmpi is to see them; UCX and Open MPI would try to use them.
  const size_t count =
      std::string(program_invocation_short_name) == "hatmpi" ? devices().size() : 0;
  for (size_t i = 0; i < count; ++i) list.at(i) = &devices()[i].device;
  if (num_devices != nullptr) *num_devices = static_cast<int>(count);
  return list.data();
}

void ibv_free_device_list(ibv_device** /*list*/) {}
const char* ibv_get_device_name(ibv_device* device) { return device->name; }
int ibv_close_device(ibv_context* /*context*/) { return 0; }

ibv_context* ibv_open_device(ibv_device* device) {
  owner_of(device).context.device = device;
  return &owner_of(device).context;
}

int ibv_query_device(ibv_context* context, ibv_device_attr* device_attr) {
  *device_attr = owner_of(context->device).attributes;
  return 0;
}

int ibv_query_port(ibv_context* context, uint8_t /*port_num*/, _compat_ibv_port_attr* port_attr) {
  *reinterpret_cast<ibv_port_attr*>(port_attr) = owner_of(context->device).port;
  return 0;
}
}
