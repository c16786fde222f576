#include "cli/exports.hpp"

#include <zlib.h>

#include <rafter/io/profile/export.hpp>
#include <rafter/report/profile_text.hpp>
#ifdef RAFTER_HAS_SQLITE
#include <rafter/io/profile/sqlite.hpp>
#endif

#include "cli/outputs.hpp"

namespace rafter::cli {
namespace {

/// A file's bytes, unpacked if gzip packed them, as PyTorch does with its traces.
class unpacked_file : public std::streambuf {
 public:
  explicit unpacked_file(const std::string& path) : file_(gzopen(path.c_str(), "rb"), gzclose) {
    if (!file_) refuse("cannot be opened: ", std::strerror(errno));
    if (std::filesystem::is_directory(path)) refuse("is a folder, not a file");
  }

  bool starts_with(std::string_view magic) {
    return sgetc() != EOF && std::string_view(gptr(), egptr()).starts_with(magic);
  }

 protected:
  int_type underflow() override {
    const int size = gzread(file_.get(), piece_.data(), piece_bytes);
    int status = Z_OK;
    if (const char* problem = gzerror(file_.get(), &status); size <= 0 && status != Z_OK)
      refuse("cannot be read: ", problem);
    setg(piece_.data(), piece_.data(), piece_.data() + size);
    return size > 0 ? traits_type::to_int_type(piece_[0]) : EOF;
  }

 private:
  static constexpr unsigned piece_bytes = 1 << 16;
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file_;
  std::string piece_ = std::string(piece_bytes, '\0');
};

io::profile::unused stream_any(const std::string& path, const io::profile::options& how,
                               const io::profile::launch_sink& sink) {
  unpacked_file file(path);
  if (file.starts_with("SQLite format 3")) {
#ifdef RAFTER_HAS_SQLITE
    return io::profile::detail::read_database(path, how, sink);
#else
    refuse(
        "is an SQLite file, and this rafter was built without libsqlite3. Install libsqlite3-dev and build "
        "it again, or export CSV");
#endif
  }
  std::istream in(&file);
  in.exceptions(std::ios::badbit);
  return io::profile::stream_export(in, how, sink);
}

}  // namespace

io::profile::launch_source launches_in(const std::string& path, const export_flags& flags) {
  io::profile::options how{flags.kernel};
  if (!flags.decimal.empty()) how.decimal = io::parse_name<io::decimal_mark>("decimal mark", flags.decimal);
  return [path, how](const io::profile::launch_sink& sink) {
    const io::profile::unused left_over = io::profile::detail::read_launches_of(
        path, how, sink,
        [&](const io::profile::launch_sink& counting) { return stream_any(path, how, counting); });
    if (const std::string text = report::detail::text(left_over); !text.empty())
      print_text(report::printable(fmt::format("rafter: {}: not used: {}", path, text)) + "\n", stderr);
  };
}

}  // namespace rafter::cli
