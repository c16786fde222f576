// Forwards the path that release 0.1.0 had.
#pragma once

#include <rafter/io/words.hpp>
#include <rafter/text/demangle.hpp>
