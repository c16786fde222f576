// The files that a run reads and writes. No output ever replaces an input, or another output.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <rafter/io/text_file.hpp>

namespace rafter::cli {

void note_input(const std::filesystem::path& path);

/// Refuses a file that is an input, or that another output has claimed.
void claim_output(const std::filesystem::path& path);

/// Finds out that `path` cannot be written before a minute of measuring, not after.
void require_writable(const std::string& path);

/// All of them, or none. It refuses any that this run has read, also where only another file names it.
void write_outputs(const std::vector<io::output_file>& files);

/// The same, but an unchanged file keeps its time.
void write_if_changed(const io::output_file& file);

}  // namespace rafter::cli
