#include "expr/geo/topology.h"

#include <algorithm>
#include <array>
#include <boost/geometry/algorithms/area.hpp>
#include <boost/geometry/algorithms/relation.hpp>
#include <boost/geometry/geometries/linestring.hpp>
#include <boost/geometry/geometries/multi_linestring.hpp>
#include <boost/geometry/geometries/multi_polygon.hpp>
#include <boost/geometry/geometries/polygon.hpp>
#include <boost/geometry/geometries/register/point.hpp>
#include <utility>

// Boost.Geometry is slow to compile, so only this file includes it, for one algorithm over three types.
BOOST_GEOMETRY_REGISTER_POINT_2D(penstock::geo::Point, double, cs::spherical_equatorial<degree>, longitude, latitude)

namespace penstock::geo {
namespace {

namespace bg = boost::geometry;

using Lines = bg::model::multi_linestring<bg::model::linestring<Point>>;
using Polygons = bg::model::multi_polygon<bg::model::polygon<Point, /*ClockWise=*/false>>;

// The DE-9IM matrix: the dimension in which each part of one figure meets each of the other, or -1.
enum Part : uint8_t { inside, edge, outside };
using Matrix = std::array<std::array<int, 3>, 3>;

Matrix matrix_of(const auto& a, const auto& b) {
  const bg::de9im::matrix found = bg::relation(a, b);
  Matrix matrix{};
  for (size_t i = 0; i < 9; ++i) matrix[i / 3][i % 3] = found[i] == 'F' ? -1 : found[i] - '0';
  return matrix;
}

Matrix transposed(Matrix matrix) {
  std::swap(matrix[inside][edge], matrix[edge][inside]);
  std::swap(matrix[inside][outside], matrix[outside][inside]);
  std::swap(matrix[edge][outside], matrix[outside][edge]);
  return matrix;
}

// For the first figure turned inside out.
Matrix inverted(Matrix matrix) {
  std::swap(matrix[inside], matrix[outside]);
  return matrix;
}

}  // namespace

struct Figure::Parts {
  Shape::Kind kind = Shape::Kind::points;
  std::vector<Point> points;
  Lines lines;
  Polygons polygons;  // With outer rings anticlockwise.
  bool is_complement = false;

  // `other` is of the same kind or a later one.
  Matrix meet(const Parts& other) const {
    if (kind == Shape::Kind::polygons) return matrix_of(polygons, other.polygons);
    if (kind == Shape::Kind::lines) {
      return other.kind == Shape::Kind::lines ? matrix_of(lines, other.lines) : matrix_of(lines, other.polygons);
    }
    Matrix matrix = {{{-1, -1, -1}, {-1, -1, -1}, {0, -1, 2}}};
    for (const Point& point : points) matrix[inside][other.part_at(point)] = 0;
    const auto is_ours = [&](const Point& point) { return part_at(point) == inside; };
    if (other.kind == Shape::Kind::points && std::ranges::all_of(other.points, is_ours)) matrix[outside][inside] = -1;
    return matrix;
  }

  Part part_at(const Point& point) const {
    if (kind == Shape::Kind::points) return std::ranges::contains(points, point) ? inside : outside;
    const Matrix matrix = kind == Shape::Kind::lines ? matrix_of(point, lines) : matrix_of(point, polygons);
    return static_cast<Part>(std::ranges::max_element(matrix[inside]) - matrix[inside].begin());
  }
};

Figure::Figure() : parts_(std::make_unique<Parts>()) {}
Figure::~Figure() = default;

void Figure::assign(const Shape& shape) {
  Parts& parts = *parts_;
  const auto copy_path = [&](size_t index, auto& to) {
    to.assign(shape.points.data() + (index == 0 ? 0 : shape.path_ends[index - 1]),
              shape.points.data() + shape.path_ends[index]);
  };
  parts.kind = shape.kind;
  parts.is_complement = shape.kind == Shape::Kind::polygons;
  if (shape.kind == Shape::Kind::points) {
    parts.points = shape.points;
  } else if (shape.kind == Shape::Kind::lines) {
    parts.lines.resize(shape.path_ends.size());
    for (size_t i = 0; i < parts.lines.size(); ++i) copy_path(i, parts.lines[i]);
  } else {
    parts.polygons.resize(shape.polygon_ends.size());
    size_t path = 0;
    for (size_t i = 0; i < parts.polygons.size(); ++i) {
      auto& polygon = parts.polygons[i];
      polygon.inners().resize(shape.polygon_ends[i] - path - 1);
      copy_path(path++, polygon.outer());
      const bool clockwise = bg::area(polygon.outer()) < 0;
      if (clockwise) std::ranges::reverse(polygon.outer());
      parts.is_complement &= clockwise;
      for (auto& hole : polygon.inners()) {
        copy_path(path++, hole);
        if (bg::area(hole) > 0) std::ranges::reverse(hole);
      }
    }
  }
}

std::optional<Figure::Relation> Figure::relation_to(const Figure& other) const {
  const Parts& a = *parts_;
  const Parts& b = *other.parts_;
  Matrix matrix;
  try {
    matrix = a.kind <= b.kind ? a.meet(b) : transposed(b.meet(a));
  } catch (const bg::exception&) {
    return std::nullopt;
  }
  if (a.is_complement) matrix = inverted(matrix);
  if (b.is_complement) matrix = transposed(inverted(transposed(matrix)));
  const auto meet = [&](Part first, Part second) { return matrix[first][second] >= 0; };
  return Relation{.intersects = meet(inside, inside) || meet(inside, edge) || meet(edge, inside) || meet(edge, edge),
                  .within = meet(inside, inside) && !meet(inside, outside) && !meet(edge, outside),
                  .overlaps = a.kind == b.kind && matrix[inside][inside] == static_cast<int>(a.kind) &&
                              meet(inside, outside) && meet(outside, inside)};
}

}  // namespace penstock::geo
