// A GPU runtime that runs nothing and writes everything down, in no vendor's terms.
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "record/stand_in/memory.hpp"
#include "record/stand_in/streams.hpp"

namespace rafter::record {

enum class failure {
  none,
  bad_value,
  bad_configuration,
  no_memory,
  unknown_function,
  no_code,
  out_of_resources,
  unknown_symbol,
  too_large
};

/// The device code of one source file, or of one device link.
struct gpu_module {
  std::string_view code;
  std::string file{};                ///< once it has been saved
  std::vector<address> variables{};  ///< that the program has used
};

struct gpu_function {
  gpu_module* home = nullptr;
  std::string symbol{};
  std::optional<std::int64_t> most_dynamic_shared{};  ///< once the program has opted in
  entry_number number = 0;
  std::map<std::pair<std::int64_t, std::int64_t>, kernel_answer> answers{};  ///< by threads and shared memory
};

struct gpu_variable {
  gpu_module* home = nullptr;
  std::string symbol{};
  std::size_t bytes = 0;
  address at = 0;  ///< once the program has used it
};

/// What the compiler's code registers before `main`. That alone starts no recording.
struct registry {
  std::deque<gpu_module> modules;
  std::unordered_map<const void*, gpu_function> functions;
  std::unordered_map<const void*, gpu_variable> variables;
};

/// The rows of a copy or a fill, in planes. A plain one has a single row.
struct rows {
  std::size_t bytes = 0;
  std::size_t count = 1;
  std::size_t to_pitch = 0;
  std::size_t from_pitch = 0;
  std::size_t planes = 1;
  std::size_t to_plane = 0;
  std::size_t from_plane = 0;

  [[nodiscard]] std::int64_t total() const { return static_cast<std::int64_t>(bytes * count * planes); }
};

inline std::size_t pitch_for(std::size_t row_bytes) {
  constexpr std::int64_t alignment = 512;
  return static_cast<std::size_t>(math::round_up(static_cast<std::int64_t>(row_bytes), alignment));
}

class runtime {
 public:
  journal_writer out;
  device_memory memory{out};
  stream_set streams{out};
  std::map<std::uint64_t, std::string> started_ranges;  ///< which any thread may end

  /// Holds the one lock for as long as it lives.
  template <class T>
  struct locked {
    std::unique_lock<std::recursive_mutex> lock;
    T* held;

    T* operator->() const { return held; }
  };

  // Programs call the runtime from their destructors too, so neither of these is ever destroyed.
  static locked<registry> registered();
  static locked<runtime> get();

  /// The names of this thread's ranges, outermost first.
  static std::vector<std::string>& pushed_ranges();

  /// Null if no compiler has registered it.
  static gpu_function* function(const void* handle);

  std::string initial_bytes_of(gpu_module& home, const std::string& variable);
  const kernel_answer& facts_of(gpu_function& f, std::int64_t threads = 1, std::int64_t dynamic_shared = 0);

  /// 0 if it is no variable, or has not that many bytes.
  address variable(const void* handle, std::size_t offset, std::size_t bytes);

  // These leave in `work` what to submit, or say why there is nothing.
  failure prepare_launch(const void* handle, launch shape, void** arguments, action& work);
  failure prepare_copy(address to, address from, const rows& shape, action& work);
  failure prepare_fill(address to, std::string_view pattern, const rows& shape, action& work);

  /// Whether the host waits for a copy even if it did not ask to.
  bool holds_up_host(address to, address from, std::int64_t bytes);
  bool is_on_device(address at);

  void add(step s, int stream);

  /// For every stream, if `q` is null.
  void wait_for(queue* q);

 private:
  const std::string& file_of(gpu_module& m);
  failure require_launchable(gpu_function& f, const launch& shape);
  void run_launch(const gpu_function& f, launch l, const std::vector<address>& targets, int stream);
  void run_copy(address to, address from, const rows& shape, int stream);

  std::set<entry_number> noted_buffers_;
};

/// Turns the program's calls of the vendor's other functions away from the real libraries.
void divert_imports();

/// By their files and addresses.
std::set<std::pair<std::string, address>>& diverted_objects();

/// A function that only notes its call under this name.
void* noting(std::string_view name);

/// Whether the program was compiled with a default stream for each thread.
bool has_streams_per_thread();

/// The file name of the one release of the vendor's runtime whose types this stand-in shares.
extern const std::string_view runtime_library;

}  // namespace rafter::record
