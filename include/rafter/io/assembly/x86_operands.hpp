// Forwards the path that release 0.1.0 had.
#pragma once

#include <rafter/isa/x86/operands.hpp>
