// Tracing a description from a kernel's own body, with the rest of the core.
#pragma once

#include <rafter/analysis/drift.hpp>
#include <rafter/rafter.hpp>
#include <rafter/trace/device_thread.hpp>
#include <rafter/trace/trace.hpp>
