#include "record/stand_in/runtime.hpp"

#include <rafter/text/demangle.hpp>

namespace rafter::record {
namespace {

std::unique_lock<std::recursive_mutex> the_lock() {
  static auto* const guard = new std::recursive_mutex;
  return std::unique_lock(*guard);
}

std::int64_t total(const triple& t) { return std::int64_t{t[0]} * t[1] * t[2]; }

/// From the first byte to the last.
std::int64_t span_of(const rows& r, std::size_t pitch, std::size_t plane) {
  return static_cast<std::int64_t>((r.planes - 1) * plane + (r.count - 1) * pitch + r.bytes);
}

/// Calls `use(to, from, bytes)` for each row, or once if nothing lies between them.
template <std::invocable<address, address, std::int64_t> Use>
void for_each_row(address to, address from, const rows& r, Use use) {
  if (span_of(r, r.to_pitch, r.to_plane) == r.total() &&
      (from == 0 || span_of(r, r.from_pitch, r.from_plane) == r.total()))
    return use(to, from, r.total());
  for (std::size_t z = 0; z < r.planes; ++z) {
    for (std::size_t y = 0; y < r.count; ++y)
      use(to + z * r.to_plane + y * r.to_pitch, from + z * r.from_plane + y * r.from_pitch,
          static_cast<std::int64_t>(r.bytes));
  }
}

/// The host's rows as they will lie in a pitched allocation, so that they are kept as one piece. Empty for
/// any other shape.
std::string with_padding(address from, const rows& r) {
  if (r.planes > 1 || r.count == 1 || r.to_pitch == r.bytes || r.to_pitch != pitch_for(r.bytes)) return {};
  std::string all((r.count - 1) * r.to_pitch + r.bytes, '\0');
  for (std::size_t y = 0; y < r.count; ++y)
    std::memcpy(&all[y * r.to_pitch], std::bit_cast<const char*>(from + y * r.from_pitch), r.bytes);
  return all;
}

}  // namespace

runtime::locked<registry> runtime::registered() {
  static auto* const one = new registry;
  return {the_lock(), one};
}

runtime::locked<runtime> runtime::get() {
  static auto* const one = new runtime;
  return {the_lock(), one};
}

std::vector<std::string>& runtime::pushed_ranges() {
  thread_local auto* const names = new std::vector<std::string>;
  return *names;
}

gpu_function* runtime::function(const void* handle) {
  const auto all = registered();
  const auto found = all->functions.find(handle);
  return found != all->functions.end() ? &found->second : nullptr;
}

const std::string& runtime::file_of(gpu_module& m) {
  if (m.file.empty()) m.file = out.save_module(m.code);
  return m.file;
}

std::string runtime::initial_bytes_of(gpu_module& home, const std::string& variable) {
  return out.ask({.module = file_of(home), .symbol = variable, .is_variable = true}).initial;
}

const kernel_answer& runtime::facts_of(gpu_function& f, std::int64_t threads, std::int64_t dynamic_shared) {
  const auto [known, is_new] = f.answers.try_emplace({threads, dynamic_shared});
  if (!is_new) return known->second;
  const kernel_answer& facts = known->second = out.ask({file_of(*f.home), f.symbol, threads, dynamic_shared});
  if (!facts.error.empty()) out.note(step_kind::failure, facts.error);
  f.number = out.enter(entry_kind::kernel, packed(kernel{f.home->file, f.symbol, facts.parameter_bytes}));
  return facts;
}

address runtime::variable(const void* handle, std::size_t offset, std::size_t bytes) {
  const auto all = registered();
  const auto found = all->variables.find(handle);
  if (found == all->variables.end() || offset + bytes > found->second.bytes) return 0;
  gpu_variable& v = found->second;
  if (v.at == 0) {
    v.home->variables.push_back(v.at = memory.allocate(v.bytes, memory_kind::device, v.symbol));
    memory.holding(v.at)->initial = initial_bytes_of(*v.home, v.symbol);
  }
  return v.at + offset;
}

failure runtime::require_launchable(gpu_function& f, const launch& shape) {
  constexpr std::uint32_t most_rows = 65535;
  const device_facts& d = out.device();
  const bool nvidia = d.arch[0] == 's';
  const kernel_answer& facts = facts_of(f, total(shape.block), shape.dynamic_shared);
  const auto fail = [&](failure why, const std::string& reason) {
    out.note(step_kind::failure, "a launch of " + io::excerpt(io::demangle(f.symbol)) +
                                     " failed, as it would on the device: " + reason);
    return why;
  };
  if (!facts.error.empty()) return failure::no_code;
  if (total(shape.grid) == 0) {  // programs often do so when they have no work, and lose nothing by it
    out.note(step_kind::caution, "a launch of " + io::excerpt(io::demangle(f.symbol)) +
                                     " failed, since its grid is empty; if a kernel's result sets its size, "
                                     "that is because no kernel ran");
    return failure::bad_configuration;
  }
  if (shape.grid[0] > INT32_MAX || (nvidia && std::max(shape.grid[1], shape.grid[2]) > most_rows))
    return fail(failure::bad_configuration, "its grid is too large");
  if (total(shape.block) == 0 || total(shape.block) > 1024 || (nvidia && shape.block[2] > 64))
    return fail(failure::bad_configuration, "its block is empty or too large");
  if (shape.dynamic_shared >
      (nvidia ? f.most_dynamic_shared : std::nullopt).value_or(d.shared_per_block - facts.shared))
    return fail(failure::bad_value, "it asks for more shared memory than it may");
  if (shape.is_cooperative && total(shape.grid) > std::int64_t{facts.resident_blocks} * d.units)
    return fail(failure::too_large, "it is cooperative, and its blocks do not all fit the device at once");
  if (facts.resident_blocks == 0)
    return fail(failure::out_of_resources, "its block is larger than its registers or its bounds allow");
  return failure::none;
}

failure runtime::prepare_launch(const void* handle, launch shape, void** arguments, action& work) {
  gpu_function* const f = function(handle);
  if (f == nullptr) {
    out.note(step_kind::failure, "a kernel was launched that no compiled file has registered");
    return failure::unknown_function;
  }
  if (const failure why = require_launchable(*f, shape); why != failure::none) return why;
  shape.kernel = f->number;
  std::vector<address> targets;
  for (const std::uint32_t size : facts_of(*f).parameter_bytes) {
    if (arguments == nullptr) return failure::bad_value;
    std::string bytes(static_cast<const char*>(*arguments++), size);
    memory.take_pointers(bytes, std::ssize(shape.arguments), shape.pointers, targets);
    shape.arguments += bytes;
  }
  work = [this, f, shape = std::move(shape), targets = std::move(targets)](int stream) {
    run_launch(*f, shape, targets, stream);
  };
  return failure::none;
}

void runtime::run_launch(const gpu_function& f, launch l, const std::vector<address>& targets, int stream) {
  for (const address at : targets) {
    const allocation* const a = memory.holding(at);
    if (a == nullptr || !a->is_mapped() || !noted_buffers_.insert(a->number).second) continue;
    out.note(step_kind::unmodelled,
             a->is_on_host() ? "access to the host's memory" : "migration of managed memory");
    if (a->bytes <= largest_flag) out.add({.kind = step_kind::shared_flag});
  }
  std::vector<address> roots = f.home->variables;
  roots.insert(roots.end(), targets.begin(), targets.end());
  l.contents = memory.contents_from(std::move(roots));
  add({.launch = std::move(l)}, stream);
}

bool runtime::is_on_device(address at) {
  const allocation* const a = memory.holding(at);
  return a != nullptr && !a->is_on_host();
}

bool runtime::holds_up_host(address to, address from, std::int64_t bytes) {
  constexpr std::int64_t most_buffered = 64 << 10;  // CUDA's guide: smaller uploads return at once
  return memory.holding(to) == nullptr || (memory.holding(from) == nullptr && bytes > most_buffered);
}

failure runtime::prepare_copy(address to, address from, const rows& shape, action& work) {
  if (shape.total() == 0) return failure::none;
  if (!memory.can_access(to, span_of(shape, shape.to_pitch, shape.to_plane)) ||
      !memory.can_access(from, span_of(shape, shape.from_pitch, shape.from_plane))) {
    out.note(step_kind::caution,
             "a copy failed, as it would on the device: it reaches outside its allocation");
    return failure::bad_value;
  }
  work = [this, to, from, shape](int stream) { run_copy(to, from, shape, stream); };
  return failure::none;
}

void runtime::run_copy(address to, address from, const rows& shape, int stream) {
  const bool reads_back = is_on_device(from) && !is_on_device(to);
  const bool gives_nan = reads_back && out.reads_nan() && shape.total() > largest_flag;
  const std::string padded =
      is_on_device(to) && !is_on_device(from) && out.has_room_for(shape.count * shape.to_pitch)
          ? with_padding(from, shape)
          : "";
  for_each_row(
      to, padded.empty() ? from : address_of(padded.data()), padded.empty() ? shape : rows{padded.size()},
      [&](address target, address source, std::int64_t bytes) {
        reads_back ? memory.read_back(target, source, bytes, gives_nan) : memory.copy(target, source, bytes);
      });
  if (reads_back) out.count_read_back();
  if (!is_on_device(from) && !is_on_device(to)) return;
  const auto side = [this](address at) { return is_on_device(at) ? memory.place_of(at) : place{}; };
  add({.kind = step_kind::copy,
       .transfer = {side(from), side(to), shape.total(),
                    memory.holding(from) == nullptr || memory.holding(to) == nullptr}},
      stream);
}

failure runtime::prepare_fill(address to, std::string_view pattern, const rows& shape, action& work) {
  if (shape.total() == 0) return failure::none;
  if (memory.holding(to) == nullptr ||
      !memory.can_access(to, span_of(shape, shape.to_pitch, shape.to_plane))) {
    out.note(step_kind::caution,
             "a fill failed, as it would on the device: it reaches outside its allocation");
    return failure::bad_value;
  }
  work = [this, to, pattern = std::string(pattern), shape](int stream) {
    for_each_row(to, 0, shape, [&](address target, address /*from*/, std::int64_t bytes) {
      memory.fill(target, bytes, pattern);
    });
    add({.kind = step_kind::fill, .transfer = {.to = memory.place_of(to), .bytes = shape.total()}}, stream);
  };
  return failure::none;
}

void runtime::add(step s, int stream) {
  std::string range;
  for (const auto& [number, name] : started_ranges) (range += range.empty() ? "" : "/") += name;
  for (const std::string& name : pushed_ranges()) (range += range.empty() ? "" : "/") += name;
  streams.add(std::move(s), stream, range.empty() ? 0 : out.enter(entry_kind::text, range));
}

void runtime::wait_for(queue* q) {
  memory.count_wait();
  q != nullptr ? streams.wait_on_host(*q) : streams.wait_on_host();
}

}  // namespace rafter::record
