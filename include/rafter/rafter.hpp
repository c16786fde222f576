// The constexpr core: describe a kernel, predict it, hold it to a budget. Devices are in <rafter/devices/>.
#pragma once

#include <rafter/analysis/compare.hpp>
#include <rafter/analysis/findings.hpp>
#include <rafter/analysis/ledger.hpp>
#include <rafter/analysis/static_budget.hpp>
#include <rafter/kernel/describe.hpp>
