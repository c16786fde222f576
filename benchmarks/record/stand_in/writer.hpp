// A process's side of a recording: its files, and its line to `rafter record`.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <unordered_map>

#include "record/journal.hpp"

namespace rafter::record {

/// No exception may pass through the runtime's C functions.
[[noreturn]] inline void give_up(const std::string& reason) {
  std::fprintf(stderr, "rafter: %s\n", reason.c_str());
  std::fflush(nullptr);
  _exit(2);
}

inline std::size_t hash_of(std::string_view bytes) { return std::hash<std::string_view>()(bytes); }

/// Whether an upload could hold indices: it is small, or its words mostly are, as those of floats are not.
inline bool may_be_indices(std::string_view bytes) {
  constexpr std::size_t small = 1 << 20;
  constexpr std::size_t samples = 251;
  if (bytes.size() <= small) return true;
  std::size_t large = 0;
  for (std::size_t i = 0; i < samples; ++i)
    large +=
        unpacked<std::uint32_t>(bytes.substr(i * (bytes.size() / 4) / samples * 4)) + 1 > 1U << 29 ? 1U : 0U;
  return large < samples / 10;
}

class journal_writer {
 public:
  journal_writer() {
    const char* const folder = std::getenv(folder_variable);
    if (folder == nullptr) give_up("the stand-in runtime works only under `rafter record`");
    sockaddr_un address{AF_UNIX, {}};
    std::snprintf(address.sun_path, sizeof address.sun_path, "%s/%s", folder, socket_name);
    socket_ = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    require(connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
    welcome_ = unpacked<welcome>(answer());
    journal_ = opened("journal");
    uploads_ = opened("uploads");
    order_ = static_cast<order_file*>(
        mmap(nullptr, sizeof(order_file), PROT_READ | PROT_WRITE, MAP_SHARED, opened("order"), 0));
    require(order_ != MAP_FAILED);
    on_exit([](int status, void* order) { static_cast<order_file*>(order)->exited_well = status == 0; },
            order_);
  }

  [[nodiscard]] const device_facts& device() const { return welcome_.device; }
  [[nodiscard]] bool reads_nan() const { return welcome_.reads_nan; }

  /// Writes it unless an equal one has been written.
  entry_number enter(entry_kind kind, std::string_view bytes) {
    auto& known = known_[static_cast<std::size_t>(kind)];
    const auto [found, is_new] = known.try_emplace(hash_of(bytes), known.size() + 1);
    if (is_new) append(kind, bytes);
    return found->second;
  }

  void append(entry_kind kind, std::string_view bytes) const {
    auto size = static_cast<std::uint32_t>(bytes.size());
    packer out;
    out(kind, size);
    write_all(journal_, out.bytes.append(bytes));
  }

  void add(step s) {
    const entry_number number = enter(entry_kind::step, packed(std::move(s)));
    if (order_->count == most_steps || number > most_distinct_steps) {
      order_->is_full = true;
      give_up("the recording is full");
    }
    order_->steps[order_->count] = number;
    ++order_->count;
  }

  void note(step_kind kind, std::string_view text) {
    add({.kind = kind, .name = enter(entry_kind::text, text)});
  }

  void count_read_back() { ++order_->read_backs; }

  [[nodiscard]] bool has_room_for(std::size_t bytes) const {
    return static_cast<std::int64_t>(bytes) <= welcome_.upload_room - uploaded_;
  }

  /// Returns where the bytes start in the file of uploads, or -1 if there is no room.
  std::int64_t keep(std::string_view bytes) {
    // Large arrays of other things leave half of the room to indices.
    const std::int64_t room = welcome_.upload_room / (may_be_indices(bytes) ? 1 : 2);
    if (std::ssize(bytes) > room) return -1;
    const std::size_t hash = hash_of(bytes);
    if (const auto found = kept_.find(hash); found != kept_.end()) return found->second;
    if (std::ssize(bytes) > room - uploaded_) return -1;
    write_all(uploads_, bytes);
    kept_[hash] = uploaded_;
    return (uploaded_ += std::ssize(bytes)) - std::ssize(bytes);
  }

  void read_kept(std::int64_t skip, char* to, std::int64_t bytes) const {
    for (ssize_t got = 0; bytes > 0; skip += got, to += got, bytes -= got)
      require((got = pread(uploads_, to, static_cast<std::size_t>(bytes), skip)) > 0);
  }

  /// Returns the file's name.
  std::string save_module(std::string_view code) {
    const std::string name = "module" + std::to_string(++modules_);
    const int file = opened(name);
    write_all(file, code);
    close(file);
    return welcome_.files + name;
  }

  [[nodiscard]] kernel_answer ask(const kernel_question& q) const {
    send_message(socket_, packed(q));
    return unpacked<kernel_answer>(answer());
  }

 private:
  static void require(bool done) {
    if (!done) give_up(std::string("the recording cannot be written: ") + std::strerror(errno));
  }

  static void write_all(int file, std::string_view bytes) {
    for (ssize_t written = 0; !bytes.empty(); bytes.remove_prefix(static_cast<std::size_t>(written)))
      require((written = write(file, bytes.data(), bytes.size())) > 0);
  }

  [[nodiscard]] int opened(const std::string& name) const {
    const int file = open((welcome_.files + name).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    require(file >= 0);
    return file;
  }

  [[nodiscard]] std::string answer() const {
    std::string bytes = receive_message(socket_);
    if (bytes.empty()) give_up("`rafter record` has gone");
    return bytes;
  }

  int socket_ = -1;
  int journal_ = -1;
  int uploads_ = -1;
  int modules_ = 0;
  order_file* order_ = nullptr;
  welcome welcome_;
  std::int64_t uploaded_ = 0;
  std::unordered_map<std::size_t, std::int64_t> kept_;
  std::array<std::unordered_map<std::size_t, entry_number>, entry_kinds> known_;
};

}  // namespace rafter::record
