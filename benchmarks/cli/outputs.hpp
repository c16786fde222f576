// Printing, and making sure of a place to write.
#pragma once

#include <functional>

#include <rafter/io/json.hpp>

namespace rafter::cli {

void print(const io::json& j);

/// On standard error.
void warn(const std::string& warning);

/// Shows on standard error how far an activity has come.
void show_activity(std::string_view activity, double done);

/// The same of a stage of measuring.
void show_progress(std::string_view stage, double done);

/// Shows it only once two seconds have passed.
std::function<void(double)> slow_progress(std::string_view activity);

/// Finds out that `path` cannot be written before a minute of measuring, not after.
void require_writable(const std::string& path);

}  // namespace rafter::cli
