#pragma once

#include "openmpi/cell.hpp"
#include "support/process.hpp"

// UCX's eager/rendezvous threshold, as a setting that is fixed when a job starts.
namespace hatmpi {

enum class Path { intra, inter };
constexpr auto spellings(Path) { return std::array{"intra", "inter"}; }
enum class Send { blocking, nonblocking, windowed };
constexpr auto spellings(Send) { return std::array{"blocking", "nonblocking", "windowed"}; }
inline constexpr std::array all_sends{Send::blocking, Send::nonblocking, Send::windowed};

// The paths that jobs of this layout use, intra first.
std::vector<Path> paths_of(const Layout& layout);
inline Layout layout_of(const Shape& job) { return {job.nodes, {job.ranks_per_node()}}; }

// The sizes at which eager and rendezvous are compared: 2 KiB to 1 MiB, two to an octave.
std::vector<Bytes> protocol_sizes();

// How a dataset names the launches in which nothing is set.
inline constexpr const char* default_label = "default";

// What UCX can be told. `intra` and `inter` (UCX_RNDV_THRESH) govern every send on their path;
// `blocking` (UCX_RNDV_SEND_NBR_THRESH) governs MPI_Send on a path left at its default.
struct Thresholds {
  std::optional<Bytes> intra;
  std::optional<Bytes> inter;
  std::optional<Bytes> blocking;

  bool any() const { return intra || inter || blocking; }
  // Nothing where the default stays.
  std::optional<Bytes> in_force(Path path, Send send) const;
  Environment variables() const;
  // For a dataset's `threshold` column.
  std::string label() const;
  // Nothing when the label is of another setting, or of none.
  static std::optional<Thresholds> from_label(const std::string& label);
  bool operator==(const Thresholds&) const = default;
};

// Such as "UCX_RNDV_THRESH=65536". Empty when nothing is set.
std::string describe(const Thresholds& thresholds);

}  // namespace hatmpi
