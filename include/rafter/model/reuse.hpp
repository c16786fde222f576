// Forwards to this header's present path.
#pragma once

#include <rafter/model/traffic/cache.hpp>
