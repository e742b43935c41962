#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/arena.h"
#include "data/value.h"

namespace penstock::geo {

// In degrees.
struct Point {
  double longitude = 0;
  double latitude = 0;

  bool operator==(const Point&) const = default;
};

// Points, lines or polygons on the globe: one of them, or several of a kind.
struct Shape {
  enum class Kind : uint8_t { points, lines, polygons };

  Kind kind = Kind::points;
  std::vector<Point> points;
  std::vector<size_t> path_ends;     // Where each line or ring ends among the points.
  std::vector<size_t> polygon_ends;  // Where each polygon ends among the paths. Its first ring is the outer one.
};

// Reads a GeoJSON record, or GeoJSON or WKT text, using the shape's memory again. Gives NULL, or an error.
Value read_shape(Value value, Shape& shape, Arena& arena);
// Brings longitudes within ±180. Gives NULL, or an error if the shape breaks a rule of its kind.
Value normalise(Shape& shape);

}  // namespace penstock::geo
