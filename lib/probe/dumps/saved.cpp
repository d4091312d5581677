#include "probe/dumps/saved.hpp"

#include "machine/facts.hpp"
#include "probe/dumps/dump.hpp"
#include "probe/sysfs.hpp"
#include "support/error.hpp"
#include "support/folder_walk.hpp"

namespace hatmpi {
namespace {

constexpr Bytes max_dump_bytes = 64 * MiB;

class DumpCollector {
 public:
  explicit DumpCollector(SavedMachine& result) : result_(result) {}

  void add(const fs::path& path) {
    if (!fs::is_directory(path)) return add_text(path, read_text(path, max_dump_bytes));
    if (add_device(absolute_path(path))) return;
    for (const auto& entry : find_entries(path, is_device)) {
      if (!fs::exists(entry)) {
        result_.warnings.push_back(entry.string() +
                                   ": a link to something that was not saved; copy what it names");
      } else if (fs::is_directory(entry)) {
        add_device(entry);
      } else if (const auto text = read_if_text(entry, max_dump_bytes, result_.warnings)) {
        add_text(entry, *text);
      }
    }
  }

  Machine combine() {
    const FindCopy find_copy = [&](const fs::path& named) -> std::optional<fs::path> {
      const auto copy = files_.find(named.filename().string());
      if (copy == files_.end()) return std::nullopt;
      std::erase(result_.unrecognised, copy->second.string());
      return copy->second;
    };
    return dumps_.combine(find_copy, result_.warnings, result_.odd_nodes);
  }

 private:
  static bool is_device(const fs::path& folder) { return !read_infiniband_device(folder).empty(); }

  bool add_device(const fs::path& folder) {
    auto ports = read_infiniband_device(folder);
    if (ports.empty()) return false;
    dumps_.add({Sighting::Tool::sysfs, folder.string(), {.ports = std::move(ports)}});
    return true;
  }

  void add_text(const fs::path& path, const std::string& text) {
    bytes_ += static_cast<Bytes>(text.size());
    if (bytes_ > max_dump_bytes) {
      throw InputError("{}: the dumps together are larger than the limit of {}", path.string(),
                       format_bytes(max_dump_bytes));
    }
    if (dumps_.read(text, path.string(), result_.notes)) return;
    result_.unrecognised.push_back(path.string());
    files_.emplace(path.filename().string(), path);
  }

  SavedMachine& result_;
  Dumps dumps_;
  std::map<std::string, fs::path> files_;
  Bytes bytes_ = 0;
};

}  // namespace

SavedMachine read_saved_machine(const Strings& paths) {
  SavedMachine result;
  DumpCollector collector(result);
  for (const auto& path : paths) collector.add(path);
  result.machine = collector.combine();
  const std::string name = trim(absolute_path(paths.at(0)).stem().string());
  result.machine.name = result.machine.site = is_plausible({}, name) ? name : "cluster";
  return result;
}

}  // namespace hatmpi
