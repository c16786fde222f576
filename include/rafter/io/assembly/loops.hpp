// Forwards the path that release 0.1.0 had.
#pragma once

#include <rafter/io/assembly/listing.hpp>
#include <rafter/isa/decode.hpp>
#include <rafter/program/loops.hpp>
