// Forwards to this header's present path.
#pragma once

#include <rafter/analysis/ledger.hpp>
