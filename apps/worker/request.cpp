#include "request.hpp"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <sstream>

#include "job.hpp"

namespace worker {
namespace {

unsigned watchdog_seconds = 0;

}  // namespace

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> pieces;
  std::istringstream stream(text);
  for (std::string piece; std::getline(stream, piece, separator);) pieces.push_back(piece);
  return pieces;
}

Request::Request(const std::string& line) {
  for (const auto& word : split(line, ' ')) {
    const size_t equals = word.find('=');
    if (equals == std::string::npos)
      verb = word;
    else
      fields[word.substr(0, equals)] = word.substr(equals + 1);
  }
}

Request next_request() {
  std::string line;
  if (world_rank() == 0 && !std::getline(std::cin, line)) line = "quit";
  // Nearly every line fits in one piece, which saves sending its length first.
  constexpr size_t piece = 2048;
  for (size_t start = 0; start == 0 || line[start - 1] != '\0'; start += piece) {
    line.resize(std::max(line.size(), start + piece));
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibcast(&line[start], piece, MPI_CHAR, 0, MPI_COMM_WORLD, &request);
    wait_quietly(request);
  }
  return Request(line.substr(0, line.find('\0')));
}

void set_watchdog(int seconds) {
  watchdog_seconds = static_cast<unsigned>(seconds);
  alarm(watchdog_seconds);
}

void note_progress() {
  static auto latest = std::chrono::steady_clock::now();
  const auto now = std::chrono::steady_clock::now();
  // Seldom enough not to disturb a timing.
  if (now - latest < std::chrono::milliseconds(250)) return;
  latest = now;
  alarm(watchdog_seconds);
  reply("progress");
}

void reply(const std::string& line) {
  // The leading line break keeps the tag clear of a warning that some library left unfinished.
  if (world_rank() == 0) std::cout << "\n@hatmpi " + line + '\n' << std::flush;
}

std::string comma_list(const std::vector<double>& values) {
  std::ostringstream text;
  for (size_t i = 0; i < values.size(); ++i) text << (i > 0 ? "," : "") << values[i];
  return text.str();
}

}  // namespace worker
