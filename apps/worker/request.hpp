#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

// hatmpi sends one line per request on stdin: "verb key=value ...". Rank 0 answers with lines of
// the same form after the tag "@hatmpi", and ends each answer with "done". While a long answer
// is being worked out, it says "progress".
namespace worker {

inline constexpr int protocol_version = 8;

std::vector<std::string> split(const std::string& text, char separator);

struct Request {
  explicit Request(const std::string& line);
  const std::string& text(const std::string& key) const { return fields.at(key); }
  std::int64_t number(const std::string& key) const { return std::stoll(text(key)); }
  int count(const std::string& key) const { return std::stoi(text(key)); }

  std::string verb;
  std::map<std::string, std::string> fields;
};

// Rank 0's next line, on every rank. At the end of input the verb is "quit".
Request next_request();
// Ends a hung job after this long without progress, even when hatmpi is no longer there to do it.
// Zero waits for ever.
void set_watchdog(int seconds);
// Starts the watchdog's time, and hatmpi's, afresh.
void note_progress();
// Prints on rank 0 only.
void reply(const std::string& line);
std::string comma_list(const std::vector<double>& values);

}  // namespace worker
