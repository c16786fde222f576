// Forwards the path that release 0.1.0 had.
#pragma once

#include <rafter/io/assembly/loops.hpp>
#include <rafter/program/dataflow.hpp>
