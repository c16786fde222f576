// Forwards to this header's present path.
#pragma once

#include <rafter/trace/trace.hpp>
