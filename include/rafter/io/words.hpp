// Forwards the path that release 0.1.0 had.
#pragma once

#include <rafter/text/names.hpp>
#include <rafter/text/numbers.hpp>
#include <rafter/text/words.hpp>
