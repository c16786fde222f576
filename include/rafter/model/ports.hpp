// Forwards to this header's present path.
#pragma once

#include <rafter/model/cpu/ports.hpp>
