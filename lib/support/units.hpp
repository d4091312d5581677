#pragma once

#include <cstdint>
#include <ctime>
#include <optional>
#include <string>
#include <string_view>

namespace hatmpi {

using Bytes = std::int64_t;
inline constexpr Bytes KiB = 1024;
inline constexpr Bytes MiB = 1024 * KiB;
inline constexpr Bytes GiB = 1024 * MiB;

// "4096", "64k", "1.5 MiB". Every suffix is a power of 1024, as in UCX.
std::optional<Bytes> parse_bytes(std::string_view text);
std::string format_bytes(Bytes bytes);

// "90", "90s", "10m", "1h30m", or a clock time as Slurm prints it: "[days-]H:MM:SS", "MM:SS".
std::optional<double> parse_seconds(std::string_view text);
std::string format_seconds(double seconds);

// As 2026-01-31, in local time.
std::string date_text(std::time_t time);

// As 2026-01-31T12:00:00Z.
std::string utc_text(std::time_t time);
// The same, or local time without the Z, or with a space for the T; or the seconds since 1970.
std::optional<std::time_t> parse_time(std::string_view text);

// Seconds on a clock that never jumps.
double now_seconds();

double round_to_digits(double value, int significant_digits);

}  // namespace hatmpi
