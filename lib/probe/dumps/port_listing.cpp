#include "probe/dumps/port_listing.hpp"

#include <cstdlib>

#include "probe/dumps/labelled_line.hpp"
#include "probe/fabric.hpp"
#include "probe/sysfs.hpp"

namespace hatmpi {
namespace {

// The three tools print the same things under different labels.
Text field_named(const std::string& label) {
  static const std::map<std::string, std::string> names{
      {"transport", "transport"}, {"fw_ver", "firmware"},       {"Firmware version", "firmware"},
      {"vendor_id", "vendor"},    {"vendor_part_id", "part"},   {"CA type", "type"},
      {"state", "state"},         {"State", "state"},           {"rate", "rate"},
      {"Rate", "rate"},           {"link_layer", "layer"},      {"Link layer", "layer"},
      {"active_mtu", "mtu"},      {"active_width", "width"},    {"active_speed", "speed"},
      {"port_lid", "lid"},        {"Base lid", "lid"},          {"base lid", "lid"},
      {"sys_image_guid", "guid"}, {"System image GUID", "guid"}};
  const auto found = names.find(label);
  return found != names.end() ? Text(found->second) : std::nullopt;
}

Count port_number(std::string_view text) {
  const auto number = parse_integer(text);
  return number >= 0 && number <= 255 ? number : std::nullopt;
}

// ibv_devinfo's "4X" and "25.0" (Gb/s for one lane).
Quantity lanes_times_speed(const std::string& width, const std::string& speed) {
  const auto lanes = parse_integer(width.substr(0, width.find('X')));
  const auto lane_gbps = parse_number(speed);
  if (!(lanes > 0 && lanes <= 12 && lane_gbps >= 1.0 && lane_gbps <= 1000.0)) return std::nullopt;
  return static_cast<double>(*lanes) * *lane_gbps;
}

class ListingReader {
 public:
  // Whether the line belongs to a listing.
  bool read(const std::string& line) {
    if (read_heading(line)) return true;
    if (device_.empty()) return false;
    const LabelledLine field(line);
    const Count number = field.label == "port"              ? port_number(field.value)
                         : field.label.starts_with("Port ") ? port_number(field.label.substr(5))
                                                            : std::nullopt;
    const Text name = field_named(field.label);
    if (number) {
      start_port(number);
    } else if (name) {
      // The first value stands, so that whatever is pasted after a listing cannot change it.
      (number_ ? port_fields_ : device_fields_)
          .try_emplace(*name,
                       *name == "state" || *name == "rate" ? field.value : field.first_word());
    }
    const bool indented = line.starts_with('\t') || line.starts_with("  ");
    if (number || name || (indented && within_)) return true;
    within_ = within_ && trim(line).empty();
    return false;
  }

  std::vector<Port> finish() {
    start_port(std::nullopt);
    return std::move(ports_);
  }

 private:
  bool read_heading(const std::string& line) {
    const LabelledLine field(line);
    const Strings parts = has_text(line, "'") ? split(line, "'") : Strings{};
    const std::string lead = parts.size() > 1 ? lower(parts[0]) : "";
    const bool ibstatus = lead == "infiniband device" && parts.size() == 3;
    const bool ibstat = lead == "ca" || lead == "ca:" || lead.starts_with("iwarp rnic");
    if (!ibstatus && !ibstat && field.label != "hca_id") return false;
    start_port(std::nullopt);
    device_ = ibstatus || ibstat ? parts[1] : field.first_word();
    within_ = true;
    device_fields_.clear();
    if (lead.starts_with("iwarp")) device_fields_["transport"] = "iWARP";
    if (const Strings words = ibstatus ? split(parts[2]) : Strings{}; words.size() > 1) {
      start_port(port_number(words[1]));
    }
    return true;
  }

  void start_port(Count number) {
    if (number_) ports_.push_back(current_port());
    number_ = number;
    port_fields_.clear();
  }

  Text value(const std::string& name) const {
    const auto& fields = device_fields_.contains(name) ? device_fields_ : port_fields_;
    const auto found = fields.find(name);
    return found != fields.end() && !found->second.empty() ? Text(found->second) : std::nullopt;
  }

  // Decimal, or hexadecimal after 0x.
  Count code(const std::string& name) const {
    const Text text = value(name);
    return text ? Count(std::strtoll(text->c_str(), nullptr, 0)) : std::nullopt;
  }

  Port current_port() const {
    Port port{device_, static_cast<int>(*number_), parse_port_state(value("state").value_or("")),
              value("layer")};
    port.firmware = value("firmware");
    port.lanes = parse_lanes(value("width").value_or(value("rate").value_or("")));
    port.rate_gbps =
        value("rate") ? parse_rate(*value("rate"))
                      : lanes_times_speed(value("width").value_or(""), value("speed").value_or(""));
    if (const Count mtu = code("mtu"); mtu >= 256 && mtu <= 65536) port.mtu = mtu;
    DeviceIdentity identity{code("vendor"), code("part"), value("transport") == "iWARP",
                            value("guid")};
    identity.read_type(value("type").value_or(""));
    identify(port, identity);
    identify_by_lid(port, code("lid"));
    return port;
  }

  std::string device_;
  Count number_;
  // No line of another kind has come since the heading.
  bool within_ = false;
  std::map<std::string, std::string> device_fields_, port_fields_;
  std::vector<Port> ports_;
};

}  // namespace

std::vector<Port> take_port_listings(Strings& lines) {
  ListingReader reader;
  for (auto& line : lines) {
    if (reader.read(line)) line.clear();
  }
  return reader.finish();
}

}  // namespace hatmpi
