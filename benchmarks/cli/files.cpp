#include "cli/files.hpp"

#include <unistd.h>

#include <mutex>
#include <set>

namespace rafter::cli {
namespace {

std::mutex noting;
std::set<std::filesystem::path> files_read;

void refuse_input(const std::filesystem::path& output) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(output, absent)) return;
  for (const std::filesystem::path& input : files_read) {
    if (std::filesystem::equivalent(input, output, absent))
      refuse(output.string(), ": would replace the input ", input.string(), "; give the output another name");
  }
}

void claim(std::set<std::filesystem::path>& claimed, const std::filesystem::path& path) {
  std::error_code absent;
  if (!std::filesystem::is_other(path, absent) && !claimed.insert(io::detail::behind_links(path)).second)
    refuse(path.string(), ": is given for two purposes");
}

}  // namespace

void note_input(const std::filesystem::path& path) {
  const std::scoped_lock lock(noting);
  files_read.insert(path);
}

void claim_output(const std::filesystem::path& path) {
  static std::set<std::filesystem::path> claimed;
  refuse_input(path);
  claim(claimed, path);
}

void require_writable(const std::string& path) {
  if (std::filesystem::path(path).filename().empty()) refuse("--out needs a name, not only a folder: ", path);
  const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
  if (access(folder.c_str(), W_OK) != 0) refuse(path, ": cannot be written: ", std::strerror(errno));
}

void write_outputs(const std::vector<io::output_file>& files) {
  std::set<std::filesystem::path> targets;
  std::vector<io::output_file> plain;
  for (const io::output_file& file : files) {
    refuse_input(file.path);
    if (file.path == "/dev/stdout") {  // which may be a log that the shell has opened
      std::fwrite(file.text.data(), 1, file.text.size(), stdout);
    } else {
      claim(targets, file.path);
      plain.push_back(file);
    }
  }
  io::replace_files(plain);
}

void write_if_changed(const io::output_file& file) {
  refuse_input(file.path);
  io::replace_if_changed(file);
}

}  // namespace rafter::cli
