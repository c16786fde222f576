// A sweep's rows as JSON.
#pragma once

#include <rafter/io/prediction_json.hpp>

namespace rafter::io {

inline json to_json(const std::vector<sweep_row>& rows) {
  json list;
  for (const sweep_row& row : rows) {
    list.push_back({{"value", row.value}});
    list.back().update(to_json(row.predicted));
  }
  return list;
}

}  // namespace rafter::io
