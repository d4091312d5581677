#pragma once

#include <sys/types.h>

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "support/files.hpp"
#include "support/text.hpp"

namespace hatmpi {

using Environment = std::map<std::string, std::string>;

// This program's path and its arguments.
Strings command_line();
Environment current_environment();
std::optional<std::string> variable(const Environment& environment, const std::string& name);
std::optional<fs::path> find_program(const std::string& name, const Environment& environment);

struct Command {
  Strings words;
  Environment environment;
  // Files that the words name, which must last as long as the program runs.
  std::shared_ptr<const TemporaryFolder> files = {};
};

// From now on SIGTERM, SIGINT and SIGHUP make waiting for a child throw Interrupted, so that
// destructors stop the children.
void unwind_on_signals();

struct Interrupted : std::exception {
  const char* what() const noexcept override { return "stopped by a signal"; }
};

// A child with pipes on all three streams. It does not outlive this object or this process.
class Child {
 public:
  explicit Child(const Command& command);
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  void write_line(const std::string& line) const;
  // The next line of stdout; nothing at its end or at the deadline, a now_seconds() value.
  std::optional<std::string> read_line(double deadline);
  // Closes stdin, waits until the deadline, then stops the child. A signal gives 128 + its number.
  int finish(double deadline);

  bool output_ended() const { return output_ < 0; }
  const std::string& unread_output() const { return unread_; }
  const std::string& errors() const { return error_text_; }

 private:
  void collect(double deadline);
  bool reap();
  void stop();

  std::shared_ptr<const TemporaryFolder> files_;
  pid_t pid_ = -1;
  int input_ = -1;
  int output_ = -1;
  int error_ = -1;
  std::optional<int> status_;
  std::string unread_;
  std::string error_text_;
};

struct Outcome {
  int status = 0;
  bool timed_out = false;
  std::string output;
  std::string errors;
};

Outcome run(const Command& command, double timeout_seconds, const std::string& input = {});
// Runs on this process's own streams, for commands whose output is the user's.
int run_attached(const Command& command);
// The telling part of a failed program's output, on one line.
std::string last_words(const std::string& output);

}  // namespace hatmpi
