// Forwards the path that release 0.1.0 had.
#pragma once

#include <rafter/program/instruction.hpp>
