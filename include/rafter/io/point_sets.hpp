// Points from several files, and which device each is fitted to or held against.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <concepts>
#include <map>
#include <set>

#include <fmt/format.h>

#include <rafter/analysis/accuracy.hpp>
#include <rafter/io/point_json.hpp>

namespace rafter::io {

/// Of files, and of the .jsonl files in folders.
inline std::vector<stored_point> read_point_files(const std::vector<std::string>& paths,
                                                  const compiled_point_reader& read_compiled = {}) {
  std::vector<stored_point> points;
  for (const std::string& path : paths) {
    std::set<std::filesystem::path> files{path};
    if (std::filesystem::is_directory(path)) {
      files.clear();
      for (const auto& entry : std::filesystem::directory_iterator(path)) {
        if (has_json_lines(entry.path())) files.insert(entry.path());
      }
      if (files.empty()) refuse(path, ": the folder has no .jsonl file");
    }
    for (const auto& file : files) {
      for (stored_point& p : read_points(file, read_compiled)) points.push_back(std::move(p));
    }
  }
  return points;
}

inline std::set<std::string_view> devices_named_by(const std::vector<stored_point>& points) {
  std::set<std::string_view> named;
  for (const stored_point& p : points) {
    if (p.device) named.insert(id_of(*p.device));
  }
  return named;
}

/// The point's own device, else `fallback`.
inline const any_device& device_for(const stored_point& p, const std::optional<any_device>& fallback) {
  if (p.device) return *p.device;
  if (!fallback) refuse("the point '", p.measured.kernel.name, "' names no device: give --device");
  return *fallback;
}

/// Those of `start`, and those that name no device; failing them, those of the one other device.
/// `warn` is told what was left out or taken instead.
template <std::invocable<const std::string&> Warn>
std::vector<point> points_to_fit(const std::vector<stored_point>& stored, const any_device& start,
                                 Warn warn) {
  std::vector<point> points;
  for (const stored_point& p : stored) {
    if (p.device && p.device->index() != start.index())
      refuse("the points are of ", id_of(*p.device), ", and ", id_of(start), " is another kind of device");
    if (!p.device || id_of(*p.device) == id_of(start)) points.push_back(p.measured);
  }
  if (points.size() == stored.size()) return points;
  if (!points.empty()) {
    warn(fmt::format("{} points of other devices are left out", stored.size() - points.size()));
    return points;
  }
  const std::set<std::string_view> named = devices_named_by(stored);
  if (named.size() > 1) refuse("the points are of several devices, and none is ", id_of(start));
  warn(fmt::format("the points are of {}, not of {}", *named.begin(), id_of(start)));
  for (const stored_point& p : stored) points.push_back(p.measured);
  return points;
}

/// Each card of the catalogue with its points, in the order of their ids.
inline std::vector<std::pair<gpu, std::vector<point>>> points_by_card(
    const std::vector<stored_point>& stored) {
  std::map<std::string_view, std::pair<gpu, std::vector<point>>> by_id;
  for (const stored_point& p : stored) {
    const gpu* card = std::get_if<gpu>(p.device.get());
    if (card == nullptr || card->id == "custom")
      refuse("with --catalogue, every point must name a GPU by its id");
    if (!by_id.contains(card->id)) by_id[card->id].first = std::get<gpu>(find_device(card->id));
    by_id[card->id].second.push_back(p.measured);
  }
  std::vector<std::pair<gpu, std::vector<point>>> cards;
  cards.reserve(by_id.size());
  for (auto& entry : by_id) cards.push_back(std::move(entry.second));
  return cards;
}

/// After a fit, points still name the device that it started from, so `given` replaces the one that they all
/// name. Where they name several, it serves only those that name none. `warn` is told of either.
template <std::invocable<const std::string&> Warn>
std::vector<scored_point> score_points(const std::vector<stored_point>& stored,
                                       const std::optional<any_device>& given, Warn warn) {
  const std::set<std::string_view> named = devices_named_by(stored);
  const bool replaces = given && named.size() == 1;
  if (replaces && !named.contains(id_of(*given)))
    warn(fmt::format("the points name {}, and are held against {}", *named.begin(), id_of(*given)));
  if (given && named.size() > 1)
    warn("the points name several devices, so --device serves only those that name none");
  std::vector<scored_point> scored;
  scored.reserve(stored.size());
  for (const stored_point& p : stored) {
    within(p.measured.kernel.name, [&] {
      std::visit([&](const auto& on) { scored.push_back(score(p.measured, on)); },
                 replaces ? *given : device_for(p, given));
    });
  }
  return scored;
}

}  // namespace rafter::io
#include <rafter/base/restore_macros.inc>
