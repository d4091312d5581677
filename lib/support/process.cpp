#include "support/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <fstream>

#include "support/error.hpp"
#include "support/log.hpp"
#include "support/progress.hpp"

namespace hatmpi {
namespace {

volatile std::sig_atomic_t signalled = 0;

constexpr size_t kept_error_bytes = 65536;
// mpirun needs a moment after SIGTERM to end its remote ranks.
constexpr double seconds_to_clean_up = 5;

void close_descriptor(int& descriptor) {
  if (descriptor >= 0) ::close(descriptor);
  descriptor = -1;
}

std::array<int, 2> open_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw RunError("pipe: {}", std::strerror(errno));
  return ends;
}

std::vector<char*> c_strings(Strings& strings) {
  std::vector<char*> pointers;
  for (auto& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

pid_t spawn(const Command& command, const std::optional<std::array<int, 3>>& streams) {
  const auto program = find_program(command.words.at(0), command.environment);
  if (!program) throw RunError("{} was not found on the PATH", command.words[0]);
  log_debug("running " + shell_line(command.words));
  Strings words = command.words;
  Strings assignments;
  for (const auto& [name, value] : command.environment) {
    assignments.push_back(fmt::format("{}={}", name, value));
  }
  const auto argv = c_strings(words);
  const auto envp = c_strings(assignments);
  // On a busy machine the child may be stopped before it has run at all. That signal must find its
  // group, and must not go to our own handler.
  sigset_t stopping;
  sigset_t usual;
  ::sigemptyset(&stopping);
  ::sigaddset(&stopping, SIGTERM);
  ::pthread_sigmask(SIG_BLOCK, &stopping, &usual);
  const pid_t pid = ::fork();
  if (pid == 0) {
    for (const int number : {SIGPIPE, SIGXFSZ, SIGTERM}) ::signal(number, SIG_DFL);
  }
  ::pthread_sigmask(SIG_SETMASK, &usual, nullptr);
  if (pid < 0) throw RunError("fork: {}", std::strerror(errno));
  if (pid > 0) {
    if (streams) ::setpgid(pid, pid);
    return pid;
  }
  ::prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (streams) {
    ::setpgid(0, 0);
    for (int i = 0; i < 3; ++i) ::dup2(streams->at(static_cast<size_t>(i)), i);
  }
  ::execve(program->c_str(), argv.data(), envp.data());
  ::dprintf(STDERR_FILENO, "cannot run %s: %s\n", program->c_str(), std::strerror(errno));
  ::_exit(127);
}

int exit_status(int raw) { return WIFEXITED(raw) ? WEXITSTATUS(raw) : 128 + WTERMSIG(raw); }

void read_some(int& descriptor, std::string& text) {
  std::array<char, 65536> block;
  const ssize_t size = ::read(descriptor, block.data(), block.size());
  if (size > 0)
    text.append(block.data(), static_cast<size_t>(size));
  else if (size == 0 || errno != EINTR)
    close_descriptor(descriptor);
}

}  // namespace

Strings command_line() {
  Strings words;
  std::ifstream file("/proc/self/cmdline");
  for (std::string word; std::getline(file, word, '\0');) words.push_back(word);
  words.at(0) = this_program().string();
  return words;
}

Environment current_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (const char* equals = std::strchr(*entry, '=')) {
      environment.emplace(std::string(*entry, static_cast<size_t>(equals - *entry)), equals + 1);
    }
  }
  return environment;
}

std::optional<std::string> variable(const Environment& environment, const std::string& name) {
  const auto found = environment.find(name);
  if (found == environment.end() || found->second.empty()) return std::nullopt;
  return found->second;
}

std::optional<fs::path> find_program(const std::string& name, const Environment& environment) {
  const Strings folders =
      has_text(name, "/") ? Strings{""} : split(variable(environment, "PATH").value_or(""), ":");
  for (const auto& folder : folders) {
    fs::path path = fs::path(folder) / name;
    if (::access(path.c_str(), X_OK) == 0 && !fs::is_directory(path)) return path;
  }
  return std::nullopt;
}

void unwind_on_signals() {
  for (const int number : {SIGTERM, SIGINT, SIGHUP}) {
    // nohup and background shells ask for some signals to stay ignored.
    if (::signal(number, [](int) { signalled = 1; }) == SIG_IGN) ::signal(number, SIG_IGN);
  }
}

Child::Child(const Command& command) : files_(command.files) {
  ::signal(SIGPIPE, SIG_IGN);
  auto in = open_pipe();
  auto out = open_pipe();
  auto err = open_pipe();
  input_ = in[1];
  output_ = out[0];
  error_ = err[0];
  pid_ = spawn(command, std::array{in[0], out[1], err[1]});
  for (const int end : {in[0], out[1], err[1]}) ::close(end);
}

Child::~Child() {
  close_descriptor(input_);
  stop();
  close_descriptor(output_);
  close_descriptor(error_);
}

void Child::write_line(const std::string& line) const {
  const std::string text = line + '\n';
  // A child that has gone shows itself on the next read.
  if (::write(input_, text.data(), text.size()) < 0) log_debug("the child takes no more input");
}

void Child::collect(double deadline) {
  Progress::tick();
  std::array<pollfd, 2> streams{{{output_, POLLIN, 0}, {error_, POLLIN, 0}}};
  const double longest = output_ < 0 && error_ < 0 ? 0.002 : 0.1;
  const double wait = std::clamp(deadline - now_seconds(), 0.001, longest);
  const int ready = ::poll(streams.data(), streams.size(), static_cast<int>(wait * 1000));
  if (streams[0].revents != 0) read_some(output_, unread_);
  if (streams[1].revents != 0) read_some(error_, error_text_);
  if (error_text_.size() > 2 * kept_error_bytes) error_text_.erase(0, kept_error_bytes);
  // A leftover grandchild may hold the pipes open for ever.
  if (ready == 0 && reap()) {
    close_descriptor(output_);
    close_descriptor(error_);
  }
}

bool Child::reap() {
  int raw = 0;
  if (!status_ && ::waitpid(pid_, &raw, WNOHANG) == pid_) status_ = exit_status(raw);
  return status_.has_value();
}

std::optional<std::string> Child::read_line(double deadline) {
  while (true) {
    if (signalled != 0) throw Interrupted();
    if (const size_t end = unread_.find('\n'); end != std::string::npos) {
      std::string line = unread_.substr(0, end);
      unread_.erase(0, end + 1);
      return line;
    }
    if (output_ < 0 || now_seconds() >= deadline) return std::nullopt;
    collect(deadline);
  }
}

int Child::finish(double deadline) {
  close_descriptor(input_);
  while ((output_ >= 0 || error_ >= 0 || !reap()) && now_seconds() < deadline) {
    if (signalled != 0) throw Interrupted();
    collect(deadline);
  }
  stop();
  return *status_;
}

void Child::stop() {
  if (reap()) return;
  ::kill(-pid_, SIGTERM);
  const double deadline = now_seconds() + seconds_to_clean_up;
  while (!reap() && now_seconds() < deadline) collect(deadline);
  if (status_) return;
  ::kill(-pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
  status_ = 128 + SIGKILL;
}

Outcome run(const Command& command, double timeout_seconds, const std::string& input) {
  Child child(command);
  if (!input.empty()) child.write_line(input);
  const double deadline = now_seconds() + timeout_seconds;
  const int status = child.finish(deadline);
  return {status, now_seconds() >= deadline, child.unread_output(), child.errors()};
}

int run_attached(const Command& command) {
  Progress::erase();
  const pid_t pid = spawn(command, std::nullopt);
  int raw = 0;
  while (::waitpid(pid, &raw, 0) < 0 && errno == EINTR) {
  }
  return exit_status(raw);
}

std::string last_words(const std::string& output) {
  Strings words = split(output);
  std::erase_if(words, [](const std::string& word) { return word.starts_with("-----"); });
  std::string text = join(words, " ");
  constexpr size_t half = 300;
  if (text.empty()) return "it printed nothing";
  if (text.size() <= 2 * half) return text;
  return text.substr(0, half) + " ... " + text.substr(text.size() - half);
}

}  // namespace hatmpi
