// Printing: results, warnings and progress.
#pragma once

#include <functional>

#include <rafter/io/json.hpp>

#include "cli/files.hpp"

namespace rafter::cli {

void print(const io::json& j);

/// In colour, where `stream` is a terminal and NO_COLOR is not set.
void print_text(std::string_view text, std::FILE* stream = stdout);

/// On standard error.
void warn(const std::string& warning);

/// Shows on standard error how far an activity has come.
void show_activity(std::string_view activity, double done);

/// The same of a stage of measuring.
void show_progress(std::string_view stage, double done);

/// Shows it only once two seconds have passed.
std::function<void(double)> slow_progress(std::string_view activity);

}  // namespace rafter::cli
