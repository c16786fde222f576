// The SQLite files of Nsight Systems, nvprof and rocprofv3 (rocpd). This needs the target rafter::sqlite.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <sqlite3.h>

#include <memory>

#include <rafter/io/profile/export.hpp>
#include <rafter/text/demangle.hpp>

namespace rafter::io::profile {
namespace detail {

/// The first that fits a file reads it. The columns are known by their names, as those of a CSV are.
inline constexpr const char* launch_queries[] = {
    "SELECT s.value AS name, k.* FROM CUPTI_ACTIVITY_KIND_KERNEL k LEFT JOIN StringIds s ON s.id = "
    "k.demangledName",
    "SELECT s.value AS name, k.* FROM CUPTI_ACTIVITY_KIND_KERNEL k LEFT JOIN StringIds s ON s.id = "
    "k.shortName",
    "SELECT s.value AS name, k.* FROM (SELECT * FROM CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL UNION ALL "
    "SELECT * FROM CUPTI_ACTIVITY_KIND_KERNEL) k LEFT JOIN StringTable s ON s._id_ = k.name",
    "SELECT k.*, c.counter_name, c.value AS counter_value FROM kernels k LEFT JOIN counters_collection c "
    "USING (guid, dispatch_id)",
    "SELECT * FROM kernels",
    "SELECT s.display_name AS name, k.*, s.* FROM rocpd_kernel_dispatch k LEFT JOIN "
    "rocpd_info_kernel_symbol s ON s.id = k.kernel_id"};

using database = std::unique_ptr<sqlite3, decltype(&sqlite3_close)>;
using query = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

inline query first_query_that_fits(sqlite3* db) {
  for (const char* text : launch_queries) {
    sqlite3_stmt* prepared = nullptr;
    const int status = sqlite3_prepare_v2(db, text, -1, &prepared, nullptr);
    if (status == SQLITE_OK) return {prepared, sqlite3_finalize};
    if (status != SQLITE_ERROR) refuse("cannot be read: ", sqlite3_errmsg(db));
  }
  refuse(
      "is an SQLite file with no table of kernels. Did the profiler trace the GPU? rafter reads those of "
      "Nsight Systems, nvprof and rocpd");
}

/// `bytes` is its size. A file's views are programs, so their work is bounded by that.
inline unused read_database(sqlite3* db, std::uintmax_t bytes, const options& how, const launch_sink& sink) {
  constexpr int steps_per_look = 1000;
  constexpr std::uintmax_t steps_per_byte = 100;
  std::uintmax_t looks_left = steps_per_byte * bytes / steps_per_look;
  sqlite3_progress_handler(
      db, steps_per_look, [](void* left) { return (*static_cast<std::uintmax_t*>(left))-- == 0 ? 1 : 0; },
      &looks_left);
  sqlite3_limit(db, SQLITE_LIMIT_LENGTH, static_cast<int>(limits::line_bytes));
  sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);

  const query rows = first_query_that_fits(db);
  cell_list cells(static_cast<std::size_t>(sqlite3_column_count(rows.get())));
  for (int i = 0; std::string_view & cell : cells) cell = sqlite3_column_name(rows.get(), i++);
  table_shape shape(cells);
  shape.place_of[index_of(field::category)].reset();  // every row is a kernel
  if (!shape.lists_launches()) refuse("its table of kernels has no names or no times");
  column_reader reader({how.kernel, decimal_mark::point}, sink);
  reader.launches.place = "row ";
  reader.begin_table(std::move(shape));

  const std::size_t name_at = reader.shape().place_of[index_of(field::kernel)].value_or(0);
  const std::size_t metric_at = reader.shape().place_of[index_of(field::metric_name)].value_or(name_at);
  int status = SQLITE_ROW;
  for (std::size_t number = 1; (status = sqlite3_step(rows.get())) == SQLITE_ROW; ++number) {
    for (const table_shape::column& c : reader.shape().columns) {
      const unsigned char* const text = sqlite3_column_text(rows.get(), static_cast<int>(c.at));
      cells[c.at] = text != nullptr ? reinterpret_cast<const char*>(text) : "";
    }
    const std::string name = demangle(cells[name_at]);
    cells[name_at] = name;
    // A launch with no counter gets a row with a known name and no value, so that it is still listed.
    if (cells[metric_at].empty()) cells[metric_at] = "duration";
    reader.take_row(cells, number);
  }
  if (status == SQLITE_INTERRUPT) refuse("its views take more work than a file of its size should");
  if (status != SQLITE_DONE) refuse("cannot be read: ", sqlite3_errmsg(db));
  return reader.finish();
}

inline unused read_database(const std::filesystem::path& path, const options& how, const launch_sink& sink) {
  if (!std::filesystem::is_regular_file(path))
    refuse("an SQLite file is read in place, so it must be a plain file");
  sqlite3* opened = nullptr;
  const int status = sqlite3_open_v2(std::filesystem::absolute(path).string().c_str(), &opened,
                                     SQLITE_OPEN_READONLY, nullptr);
  const database db(opened, sqlite3_close);
  if (status != SQLITE_OK) refuse("cannot be opened: ", sqlite3_errstr(status));
  return read_database(db.get(), std::filesystem::file_size(path), how, sink);
}

}  // namespace detail

/// Passes each launch to `sink`. The file is opened only for reading.
inline unused stream_database(const std::filesystem::path& path, const options& how,
                              const launch_sink& sink) {
  return detail::read_launches_of(path, how, sink, [&](const launch_sink& counting) {
    return detail::read_database(path, how, counting);
  });
}

}  // namespace rafter::io::profile
#include <rafter/base/restore_macros.inc>
