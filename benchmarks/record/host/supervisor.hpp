// Runs a program against a stand-in runtime, answers its questions, and stops it if it hangs.
#pragma once

#include <poll.h>
#include <sys/personality.h>
#include <sys/un.h>

#include <chrono>
#include <csignal>
#include <functional>
#include <map>

#include <rafter/io/compiled/tools.hpp>

#include "record/journal.hpp"

namespace rafter::record {

struct run_settings {
  std::vector<std::string> command;
  std::filesystem::path stand_in;
  std::string toolkit_libraries;  ///< a folder, for a program that does not say where they are
  record::welcome welcome;
  double timeout = 0;  ///< seconds
  std::function<kernel_answer(const kernel_question&)> answer;
};

struct recorded_process {
  std::string files;  ///< how their names start
  io::detail::mapped_file mapped_order;
  pid_t id = 0;
  int socket = -1;

  [[nodiscard]] const order_file& order() const {
    return *reinterpret_cast<const order_file*>(mapped_order.data.get());
  }
};

class supervisor {
 public:
  static constexpr int timed_out = 124;  // as `timeout` has it

  std::vector<recorded_process> processes;  ///< those that have called the runtime, in order
  int status = 0;                           ///< as a shell would give it
  std::string early_end;                    ///< empty if the program ran to its end

  explicit supervisor(run_settings settings) : settings_(std::move(settings)) {
    const std::string path = (scratch_.path() / socket_name).string();
    sockaddr_un address{AF_UNIX, {}};
    if (path.size() >= sizeof address.sun_path || path.find_first_of(" :") != std::string::npos)
      refuse(scratch_.path().string(),
             ": is too long, or has a space or a colon; set TMPDIR to a plainer folder");
    path.copy(address.sun_path, path.size());
    if (bind(listener_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
        listen(listener_, SOMAXCONN) != 0)
      refuse(path, ": cannot be made: ", std::strerror(errno));
    // Under the driver's name it also keeps a static runtime from a real GPU.
    std::filesystem::create_symlink(settings_.stand_in, library());
  }
  supervisor(const supervisor&) = delete;
  supervisor& operator=(const supervisor&) = delete;
  ~supervisor() { close(listener_); }

  void run() {
    for (const int number : {SIGINT, SIGTERM, SIGHUP})
      std::signal(number, [](int which) { interruption = which; });
    start();
    int result = 0;
    while (waitpid(child_, &result, WNOHANG) == 0) {
      serve();
      if (interruption != 0) stop("it was interrupted", signalled + interruption);
      if (hangs())
        stop(fmt::format("it was stopped after {:g} s without progress on the device; it may be waiting for "
                         "a result that no kernel computes, or else --timeout allows longer",
                         settings_.timeout),
             timed_out);
    }
    for (const recorded_process& p : processes) close(p.socket);
    if (early_end.empty()) judge(result);
  }

 private:
  using clock = std::chrono::steady_clock;
  static constexpr int signalled = 128;
  static inline volatile std::sig_atomic_t interruption = 0;

  [[nodiscard]] std::filesystem::path library() const { return scratch_.path() / "libcuda.so.1"; }

  [[nodiscard]] std::vector<std::string> environment() const {
    std::map<std::string, std::string> variables;
    for (char** entry = environ; *entry != nullptr; ++entry) {
      std::string_view value = *entry;
      const std::string name(io::take_until(value, "="));
      variables[name] = value;
    }
    const auto put_first = [&variables](const char* name, const std::string& value) {
      variables[name] = value + (variables[name].empty() ? "" : ":" + variables[name]);
    };
    variables[folder_variable] = scratch_.path().string();
    variables["NVTX_INJECTION64_PATH"] = library().string();
    put_first("LD_PRELOAD", library().string());
    put_first("LD_LIBRARY_PATH", scratch_.path().string());
    put_first("ASAN_OPTIONS", "verify_asan_link_order=0");
    if (!settings_.toolkit_libraries.empty())
      variables["LD_LIBRARY_PATH"] += ":" + settings_.toolkit_libraries;
    std::vector<std::string> entries;
    entries.reserve(variables.size());
    for (const auto& [name, value] : variables) entries.push_back(fmt::format("{}={}", name, value));
    return entries;
  }

  void start() {
    std::vector<std::string> variables = environment();
    personality(
        ADDR_NO_RANDOMIZE);  // so that the host's addresses in arguments are the same in every recording
    const int failure = posix_spawnp(&child_, settings_.command[0].c_str(), nullptr, nullptr,
                                     io::detail::null_ended(settings_.command).data(),
                                     io::detail::null_ended(variables).data());
    if (failure != 0) refuse(settings_.command[0], " cannot be run: ", std::strerror(failure));
  }

  void serve() {
    constexpr int patience_ms = 20;
    std::vector<pollfd> watched{{listener_, POLLIN, 0}};
    for (const recorded_process& p : processes) watched.push_back({p.socket, POLLIN, 0});
    if (poll(watched.data(), watched.size(), patience_ms) <= 0) return;
    for (std::size_t i = 1; i < watched.size(); ++i) {
      if (watched[i].revents != 0) answer(processes[i - 1]);
    }
    if (watched[0].revents != 0) greet();
  }

  void greet() {
    const int socket = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC);
    ucred peer{};
    socklen_t size = sizeof peer;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return;
    welcome own = settings_.welcome;
    own.files = (scratch_.path() / (std::to_string(processes.size()) + ".")).string();
    for (const char* name : {"journal", "uploads", "order"}) std::ofstream(own.files + name).flush();
    std::filesystem::resize_file(own.files + "order", sizeof(order_file));
    processes.push_back({own.files, io::detail::mapped_file(own.files + "order"), peer.pid, socket});
    send_message(socket, packed(own));
  }

  void answer(recorded_process& p) {
    const std::string question = receive_message(p.socket);
    if (question.empty()) return static_cast<void>(close(std::exchange(p.socket, -1)));
    const auto q = unpacked<kernel_question>(question);
    send_message(p.socket, packed(settings_.answer(q)));
    if (!q.is_variable) progressed_ = clock::now();
  }

  /// Progress is a new kernel, or steps that read nothing back. Before its first kernel, a program has no
  /// result to wait for.
  bool hangs() {
    std::uint64_t steps = 0;
    std::uint64_t read_backs = 0;
    for (const recorded_process& p : processes) steps += p.order().count, read_backs += p.order().read_backs;
    if (!progressed_ || settings_.timeout == 0 || clock::now() - looked_ < std::chrono::milliseconds(200))
      return false;
    looked_ = clock::now();
    const bool read_nothing = std::exchange(read_backs_, read_backs) == read_backs;
    if (std::exchange(steps_, steps) != steps && read_nothing) progressed_ = looked_;
    return looked_ - *progressed_ > std::chrono::duration<double>(settings_.timeout);
  }

  void stop(std::string reason, int as_status) {
    early_end = std::move(reason);
    status = as_status;
    for (const recorded_process& p : processes) {
      if (p.socket >= 0) kill(p.id, SIGKILL);
    }
    kill(child_, SIGKILL);
  }

  void judge(int result) {
    status = WIFSIGNALED(result) ? signalled + WTERMSIG(result) : WEXITSTATUS(result);
    for (const recorded_process& p : processes) {
      if (!p.order().exited_well)
        early_end = "a process of it failed, or ended without exit(0) or a return from main";
    }
    if (status != 0)
      early_end =
          WIFSIGNALED(result)
              ? fmt::format("it was ended by the signal '{}'", strsignal(WTERMSIG(result)))
              : fmt::format("it exited with the status {}, perhaps over a result that no kernel computed",
                            status);
    for (const recorded_process& p : processes) {
      if (p.order().is_full)
        early_end = fmt::format(
            "it reached the limit of {} steps, or of {} different ones; it may be waiting for a result that "
            "no kernel computes",
            most_steps, most_distinct_steps);
    }
  }

  run_settings settings_;
  io::detail::scratch_folder scratch_;
  int listener_ = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  pid_t child_ = 0;
  std::optional<clock::time_point> progressed_;
  clock::time_point looked_;
  std::uint64_t steps_ = 0;
  std::uint64_t read_backs_ = 0;
};

}  // namespace rafter::record
