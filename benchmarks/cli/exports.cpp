#include "cli/exports.hpp"

#include <rafter/io/profile/export.hpp>
#include <rafter/report/profile_text.hpp>
#ifdef RAFTER_HAS_SQLITE3
#include <rafter/io/profile/sqlite.hpp>
#endif
#ifdef RAFTER_HAS_ZLIB
#include <zlib.h>
#endif

#include "cli/outputs.hpp"

namespace rafter::cli {
namespace {

#ifdef RAFTER_HAS_ZLIB
/// The bytes of a file that gzip has packed, as PyTorch does with its traces.
class unpacked_file : public std::streambuf {
 public:
  explicit unpacked_file(const std::string& path) : file_(gzopen(path.c_str(), "rb"), gzclose) {}

 protected:
  int_type underflow() override {
    const int size = gzread(file_.get(), piece_.data(), piece_bytes);
    int status = Z_OK;
    if (const char* problem = gzerror(file_.get(), &status); size < 0 || status != Z_OK)
      refuse("cannot be unpacked: ", problem != nullptr ? problem : "");
    setg(piece_.data(), piece_.data(), piece_.data() + size);
    return size > 0 ? traits_type::to_int_type(piece_[0]) : EOF;
  }

 private:
  static constexpr unsigned piece_bytes = 1 << 16;
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file_;
  std::string piece_ = std::string(piece_bytes, '\0');
};
#endif

io::profile::unused stream_any(const std::string& path, const io::profile::options& how,
                               const io::profile::launch_sink& sink) {
  std::ifstream in = io::open_input(path);
  std::string start(16, ' ');
  if (std::filesystem::is_regular_file(path)) std::ifstream(path).read(start.data(), std::ssize(start));
  if (start.starts_with("SQLite format 3")) {
#ifdef RAFTER_HAS_SQLITE3
    return io::profile::detail::read_database(path, how, sink);
#else
    refuse(
        "is an SQLite file, and this rafter was built without libsqlite3. Install libsqlite3-dev and build "
        "it again, or export CSV");
#endif
  }
  if (!start.starts_with("\x1f\x8b")) return io::profile::stream_export(in, how, sink);
#ifdef RAFTER_HAS_ZLIB
  unpacked_file file(path);
  std::istream unpacked(&file);
  unpacked.exceptions(std::ios::badbit);
  return io::profile::stream_export(unpacked, how, sink);
#else
  refuse("is packed with gzip, and this rafter was built without zlib; unpack it first");
#endif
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
