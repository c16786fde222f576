// The reader of compiled GPU kernels, which is dear to compile and so is compiled once.
#pragma once

#include <memory>

#include <rafter/analysis/explanation.hpp>
#include <rafter/analysis/surveyed.hpp>
#include <rafter/io/checks/readings.hpp>
#include <rafter/io/description_json.hpp>
#include <rafter/io/point_json.hpp>

#include "cli/commands.hpp"
#include "record/journal.hpp"

namespace rafter::io::detail {
class binary_cache;
class target_reader;
struct check_inputs;
}  // namespace rafter::io::detail

namespace rafter::cli {

class compiled_kernels {
 public:
  /// Of each kernel that has been read, in order, if `explains`.
  std::vector<explanation> explanations;

  bool is_quiet = false;  ///< it neither warns nor shows its progress

  explicit compiled_kernels(bool explains);
  ~compiled_kernels();

  /// `j` stands in `file`. `budget` receives its limits, unless it is null.
  dynamic_kernel read(const io::json& j, const std::filesystem::path& file, const any_device* d,
                      std::vector<limit>* budget = nullptr);

  /// A kernel or a sequence, of which any step may be compiled.
  io::stored_description read_description(const io::json& j, const std::filesystem::path& file,
                                          const any_device& d);

  /// What a recorded program needs to know of one of its kernels.
  record::kernel_answer answer(const record::kernel_question& q, const gpu& d);

  /// Those that a check guards, as a file of launches would list them.
  io::json launches_of(const io::json& recording, const std::filesystem::path& file, const gpu& d);

  /// Reads each point's kernel for its own device, or else for `fallback`.
  io::compiled_point_reader for_points(const std::optional<any_device>& fallback) {
    return [this, &fallback](const io::json& j, const std::filesystem::path& file, const any_device* own) {
      return read(j, file, own != nullptr || !fallback ? own : &*fallback);
    };
  }

 private:
  bool explains_;
  std::unique_ptr<io::detail::binary_cache> binaries_;
};

class compiled_target {
 public:
  explicit compiled_target(const io::detail::check_inputs& in);
  ~compiled_target();

  /// Takes what it can from the file `cache`, and writes that again, unless its name is empty.
  io::detail::target_reading read(const std::string& cache);

  std::map<std::string, io::detail::diagnosis> diagnose(const std::set<std::string>& keys);

 private:
  std::unique_ptr<io::detail::target_reader> reader_;
};

std::vector<describing::surveyed_kernel> survey(const kernels_options& o, const gpu& d,
                                                const std::optional<extents>& block);

}  // namespace rafter::cli
