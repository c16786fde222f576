// What a stand-in runtime writes down, and what it asks of `rafter record`.
//
// Each process has files of its own, which are whole at every moment, so a crash loses nothing. The journal
// has each distinct thing once, and the order says which of its steps ran when.
#pragma once

#include <sys/socket.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <rafter/base/elements.hpp>
#include <rafter/base/limits.hpp>

namespace rafter::record {

/// Names the folder of the files, and of the socket.
inline constexpr const char* folder_variable = "RAFTER_RECORDING";
inline constexpr const char* socket_name = "socket";

inline constexpr std::size_t most_steps = 1 << 24;
inline constexpr std::size_t most_distinct_steps = 1 << 21;

/// A result of up to so many bytes is likely to steer the program.
inline constexpr std::int64_t largest_flag = 64;

/// The entries of each kind are numbered from 1, and 0 stands for none.
using entry_number = std::uint32_t;
enum class entry_kind : std::uint8_t { step, text, kernel, buffer, contents, tensor_map };
inline constexpr std::size_t entry_kinds = 6;

/// Shared with `rafter record`, which watches it.
struct order_file {
  std::atomic<std::uint32_t> count;
  std::atomic<std::uint32_t> read_backs;
  std::atomic<bool> is_full;
  std::atomic<bool> exited_well;
  entry_number steps[most_steps];
};

/// A message lists its members in `fields`, for writing and for reading alike.
class packer {
 public:
  std::string bytes;

  template <class... Values>
  void operator()(Values&... values) {
    (put(values), ...);
  }

 private:
  template <class T>
  void put(T& value) {
    if constexpr (requires { value.fields(*this); }) {
      value.fields(*this);
    } else if constexpr (requires { value.resize(0); }) {
      auto size = static_cast<std::uint32_t>(value.size());
      put(size);
      bytes.append(reinterpret_cast<const char*>(value.data()), size * sizeof value[0]);
    } else {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    }
  }
};

class unpacker {
 public:
  explicit unpacker(std::string_view bytes) : rest_(bytes) {}

  template <class... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }

 private:
  template <class T>
  void get(T& value) {
    if constexpr (requires { value.fields(*this); }) {
      value.fields(*this);
    } else if constexpr (requires { value.resize(0); }) {
      std::uint32_t size = 0;
      get(size);
      value.resize(std::min<std::size_t>(size, rest_.size()));
      take(value.data(), value.size() * sizeof value[0]);
    } else {
      take(&value, sizeof value);
    }
  }
  void take(void* to, std::size_t size) { rest_.remove_prefix(rest_.copy(static_cast<char*>(to), size)); }

  std::string_view rest_;
};

template <class Message>
std::string packed(Message message) {
  packer out;
  out(message);
  return std::move(out.bytes);
}

template <class Message>
Message unpacked(std::string_view bytes) {
  Message message{};
  unpacker{bytes}(message);
  return message;
}

template <class Archive>
concept archive = std::is_same_v<Archive, packer> || std::is_same_v<Archive, unpacker>;

// The journal's entries. Those that are packed whole have no padding, so that equal ones are equal bytes.

/// With no buffer, it is in the host's memory.
struct place {
  std::int64_t buffer = 0;
  std::int64_t offset = 0;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 sees the 0 that a default compares with
  friend auto operator<=>(const place&, const place&) = default;
};

struct pointer {
  place to{};
  std::int64_t at = 0;
  std::int64_t tensor_map = 0;  ///< that lies at `at`, and whose base this is
};

struct buffer {
  std::int64_t bytes = 0;
  std::string symbol{};  ///< of a `__constant__` or `__device__` variable

  void fields(archive auto& a) { a(bytes, symbol); }
};

/// Bytes that the host has uploaded or filled.
struct part {
  std::int64_t offset = 0;
  std::int64_t bytes = 0;
  std::int64_t skip = 0;   ///< where they start in the file of uploads
  std::int64_t fill = -1;  ///< or the value of each
};

struct contents {
  entry_number buffer = 0;
  std::vector<part> parts{};
  std::vector<pointer> pointers{};

  void fields(archive auto& a) { a(buffer, parts, pointers); }
};

struct tensor_map {
  std::int64_t element_bytes = 0;
  std::int64_t swizzle = 0;
  std::vector<std::int64_t> dims{};
  std::vector<std::int64_t> box{};
  std::vector<std::int64_t> strides{};

  void fields(archive auto& a) { a(element_bytes, swizzle, dims, box, strides); }
};

struct kernel {
  std::string module;  ///< a file in the folder
  std::string symbol;
  std::vector<std::uint32_t> parameter_bytes{};

  void fields(archive auto& a) { a(module, symbol, parameter_bytes); }
};

using triple = std::array<std::uint32_t, 3>;

struct launch {
  entry_number kernel = 0;
  triple grid{1, 1, 1};
  triple block{1, 1, 1};
  triple cluster{};
  std::uint32_t dynamic_shared = 0;
  std::string arguments{};  ///< one after the other, with zeros where the pointers were
  std::vector<pointer> pointers{};
  std::vector<entry_number> contents{};  ///< of the buffers and variables that it can reach
  bool is_cooperative = false;           ///< not kept

  void fields(archive auto& a) {
    a(kernel, grid, block, cluster, dynamic_shared, arguments, pointers, contents);
  }
};

/// A copy or a fill.
struct transfer {
  place from{};
  place to{};
  std::int64_t bytes = 0;
  bool pageable = false;

  void fields(archive auto& a) { a(from, to, bytes, pageable); }
};

/// C = A B, where A is m by k and B is k by n.
struct product {
  std::int64_t m = 1;
  std::int64_t n = 1;
  std::int64_t k = 1;
  std::int64_t batch = 1;
  element type = element::f32;
  element result = element::f32;
  bool reads_result = false;
  std::array<place, 3> operands{};

  void fields(archive auto& a) { a(m, n, k, batch, type, result, reads_result, operands); }
};

enum class step_kind : std::uint8_t {
  launch,
  copy,
  fill,
  product,
  wait,
  unmodelled,   ///< a call that costs nothing here
  caution,      ///< something else that the user should know
  failure,      ///< which makes the recording incomplete
  shared_flag,  ///< a kernel was given a few bytes that the host can read with no copy
};

enum class graph_role : std::uint8_t { outside, member, first };

inline constexpr const char* static_runtime_symptom =
    " calls the driver itself, as a statically linked CUDA runtime does";

/// These stand in the place of a stream's number. An event is a stream too: recording it makes it wait.
inline constexpr int the_host = -1;
inline constexpr int every_stream = -2;
inline constexpr int most_streams = limits::streams;

struct step {
  step_kind kind = step_kind::launch;
  graph_role graph = graph_role::outside;
  int stream = 0;
  entry_number range = 0;  ///< a text
  entry_number name = 0;   ///< a text
  int waits_for = 0;
  record::launch launch{};
  record::transfer transfer{};
  record::product product{};

  void fields(archive auto& a) {
    a(kind, graph, stream, range, name);
    if (kind == step_kind::launch) a(launch);
    if (kind == step_kind::copy || kind == step_kind::fill) a(transfer);
    if (kind == step_kind::product) a(product);
    if (kind == step_kind::wait) a(waits_for);
  }
};

// What goes over the socket: a welcome, and then questions and their answers.

struct device_facts {
  char name[256];
  char arch[32];
  std::int64_t memory;
  int major, minor;
  int units, clock_khz, memory_clock_khz, bus_bits, l2;
  int wave, threads_per_unit, blocks_per_unit, registers_per_unit;
  int shared_per_unit, shared_per_block, shared_opted_in, shared_reserved;
};

struct welcome {
  std::string files;  ///< how the names of this process's files start
  device_facts device{};
  std::int64_t upload_room = 0;
  bool reads_nan = false;

  void fields(archive auto& a) { a(files, device, upload_room, reads_nan); }
};

struct kernel_question {
  std::string module;
  std::string symbol;
  std::int64_t threads = 1;
  std::int64_t dynamic_shared = 0;
  bool is_variable = false;

  void fields(archive auto& a) { a(module, symbol, threads, dynamic_shared, is_variable); }
};

struct kernel_answer {
  std::string error{};
  std::vector<std::uint32_t> parameter_bytes{};
  int registers = 0;
  int shared = 0;
  int stack = 0;
  int most_threads = 0;
  int resident_blocks = 0;
  int source_generation = 0;  ///< of the PTX that it was made of, as 90
  std::string initial{};      ///< a variable's first bytes

  void fields(archive auto& a) {
    a(error, parameter_bytes, registers, shared, stack, most_threads, resident_blocks, source_generation,
      initial);
  }
};

inline constexpr std::size_t largest_message = 1 << 17;

inline void send_message(int socket, std::string_view bytes) {
  send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

/// Empty once the other side has gone.
inline std::string receive_message(int socket) {
  std::string bytes(largest_message, '\0');
  ssize_t size = 0;
  while ((size = recv(socket, bytes.data(), bytes.size(), 0)) < 0 && errno == EINTR) continue;
  bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
  return bytes;
}

}  // namespace rafter::record
