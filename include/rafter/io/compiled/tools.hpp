// Finds and runs NVIDIA's tools and LLVM's. Arguments go to them as they are, through no shell.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <memory>
#include <optional>

#include <fmt/format.h>

#include <rafter/io/binary_file.hpp>
#include <rafter/io/text_file.hpp>
#include <rafter/text/words.hpp>

namespace rafter::io::detail {

/// A folder for the tools' files, which is removed with them.
class scratch_folder {
 public:
  scratch_folder() {
    std::string name =
        (std::filesystem::absolute(std::filesystem::temp_directory_path()) / "rafter-XXXXXX").string();
    if (mkdtemp(name.data()) == nullptr) refuse(name, ": cannot be made: ", std::strerror(errno));
    path_ = name;
  }
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;
  ~scratch_folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

inline std::optional<std::filesystem::path> program_in(const std::vector<std::filesystem::path>& folders,
                                                       std::string_view name) {
  for (const std::filesystem::path& folder : folders) {
    if (access((folder / name).c_str(), X_OK) == 0) return std::filesystem::absolute(folder / name);
  }
  return std::nullopt;
}

inline std::string_view environment(const char* key) {
  return std::getenv(key) != nullptr ? std::getenv(key) : "";
}

/// Those of the PATH, and then the `bin` of a toolkit whose root an environment variable has.
inline std::vector<std::filesystem::path> program_folders(const char* root) {
  std::vector<std::filesystem::path> folders;
  for (const std::string_view folder : split(environment("PATH"), ":")) folders.emplace_back(folder);
  if (!environment(root).empty()) folders.push_back(std::filesystem::path(environment(root)) / "bin");
  return folders;
}

/// In RAFTER_CUDA_TOOLS, or beside nvcc so that the tools are of one release, and else on the PATH.
inline std::filesystem::path find_cuda_tool(std::string_view name) {
  std::vector<std::filesystem::path> folders = program_folders("CUDA_PATH");
  if (const auto nvcc = program_in(folders, "nvcc"))
    folders.insert(folders.begin(), std::filesystem::canonical(*nvcc).parent_path());
  if (!environment("RAFTER_CUDA_TOOLS").empty())
    folders.emplace(folders.begin(), environment("RAFTER_CUDA_TOOLS"));
  if (const auto found = program_in(folders, name)) return *found;
  refuse("needs NVIDIA's ", name,
         ", which is neither beside nvcc nor on the PATH. The CUDA Toolkit has it, and so has conda-forge: "
         "`conda install -c conda-forge cuda-",
         name == "ptxas" || name == "nvlink" ? "nvcc" : name,
         "`. A listing that `nvdisasm -gi -hex` wrote elsewhere needs no tool");
}

/// In RAFTER_LLVM_TOOLS, or else ROCm's own, or else the newest on the PATH, where Debian and conda-forge
/// number them.
inline std::filesystem::path find_llvm_tool(const std::string& name) {
  namespace fs = std::filesystem;
  constexpr int newest = 40;
  constexpr int oldest = 14;
  std::vector<fs::path> preferred;
  const std::vector<fs::path> folders = program_folders("ROCM_PATH");
  if (!environment("RAFTER_LLVM_TOOLS").empty()) preferred.emplace_back(environment("RAFTER_LLVM_TOOLS"));
  if (const auto hipcc = program_in(folders, "hipcc"))
    preferred.push_back(fs::canonical(*hipcc).parent_path().parent_path() / "llvm/bin");
  preferred.push_back(fs::path(environment("ROCM_PATH").empty() ? "/opt/rocm" : environment("ROCM_PATH")) /
                      "llvm/bin");
  std::optional<fs::path> found = program_in(preferred, name);
  for (int version = newest; version >= oldest && !found; --version)
    found = program_in(folders, name + "-" + std::to_string(version));
  if (found || (found = program_in(folders, name))) return *found;
  const bool of_clang = name.starts_with("clang");
  refuse("needs LLVM's ", name,
         ", which is neither in ROCm nor on the PATH. Install Debian's or conda-forge's package ",
         name == "ld.lld" ? "lld" : (of_clang ? "clang-tools" : "llvm"),
         ", or set RAFTER_LLVM_TOOLS to its folder");
}

/// As a program takes its arguments.
inline std::vector<char*> null_ended(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// Runs it in `folder`, and returns what it printed. If it fails, its own message is the error.
inline std::string run_tool(const std::filesystem::path& program, std::vector<std::string> arguments,
                            const std::filesystem::path& folder = ".") {
  const scratch_folder printed;
  const std::filesystem::path output = printed.path() / "output";
  const std::filesystem::path errors = printed.path() / "errors";
  arguments.insert(arguments.begin(), program.string());
  const std::vector<char*> pointers = null_ended(arguments);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT,
                                   S_IRUSR | S_IWUSR);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, errors.c_str(), O_WRONLY | O_CREAT,
                                   S_IRUSR | S_IWUSR);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  pid_t child = 0;
  const int failure = posix_spawn(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) refuse(arguments[0], " cannot be run: ", std::strerror(failure));
  int status = 0;
  const bool failed = waitpid(child, &status, 0) != child || status != 0;
  if (contains(read_bytes(errors),
               "is not a recognized processor"))  // LLVM only warns, and then reads nonsense
    refuse(program.string(),
           " is too old for this GPU; set RAFTER_LLVM_TOOLS to the folder of a newer one, such as "
           "conda-forge's llvm-tools");
  if (failed) {
    const bool silent = std::filesystem::is_empty(errors);  // ncu complains on its output
    refuse(program.filename().string(),
           " failed: ", excerpt(trim(read_bytes(silent ? output : errors)), 2000));
  }
  return read_bytes(output);
}

inline std::string run_cuda_tool(std::string_view name, std::vector<std::string> arguments,
                                 const std::filesystem::path& folder = ".") {
  return run_tool(find_cuda_tool(name), std::move(arguments), folder);
}

inline std::string run_llvm_tool(const std::string& name, std::vector<std::string> arguments) {
  return run_tool(find_llvm_tool(name), std::move(arguments), ".");
}

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
