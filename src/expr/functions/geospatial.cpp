#include "data/nested.h"
#include "expr/define.h"
#include "expr/functions/families.h"
#include "expr/geo/distance.h"
#include "expr/geo/topology.h"

namespace penstock {
namespace {

using geo::Figure;
using geo::Shape;

// Checks a shape of one point, line or ring, and writes it as GeoJSON.
Value to_geojson(Shape& shape, Workspace& out) {
  if (const Value problem = geo::normalise(shape); problem.is_error()) return problem;
  auto* positions = out.arena().allocate<Value>(shape.points.size());
  for (size_t i = 0; i < shape.points.size(); ++i) {
    out.add(Value::real(shape.points[i].longitude));
    out.add(Value::real(shape.points[i].latitude));
    positions[i] = out.array();
  }
  Value coordinates = positions[0];
  std::string_view type = "Point";
  if (shape.kind != Shape::Kind::points) {
    for (size_t i = 0; i < shape.points.size(); ++i) out.add(positions[i]);
    coordinates = out.array();
    type = "LineString";
  }
  if (shape.kind == Shape::Kind::polygons) {
    out.add(coordinates);
    coordinates = out.array();
    type = "Polygon";
  }
  out.add("type", Value::text(out.arena().copy(type)));
  out.add("coordinates", coordinates);
  return out.record();
}

Function create_point(FunctionInfo info) {
  return define(std::move(info), [shape = Shape()](double latitude, double longitude, Workspace& out) mutable {
    shape.points.assign(1, {longitude, latitude});
    return to_geojson(shape, out);
  });
}

Function create_path(FunctionInfo info, Shape::Kind kind, size_t min_points) {
  auto create = [path = Shape{.kind = kind}, point = Shape()](Rest points, Workspace& out) mutable {
    path.points.clear();
    for (const Value value : points) {
      if (value.is_null()) return Value();
      if (const Value problem = geo::read_shape(value, point, out.arena()); problem.is_error()) return problem;
      if (point.kind != Shape::Kind::points) return Value::error("an argument is not a point");
      path.points.append_range(point.points);
    }
    path.path_ends.assign(1, path.points.size());
    return to_geojson(path, out);
  };
  Function function = define(std::move(info), create);
  function.min_arguments = min_points;
  return function;
}

// One argument of a comparison. It is read again only when it changes, so a fixed fence is prepared once.
class Operand {
 public:
  // NULL, or an error.
  Value read(Value value, Arena& arena) {
    const Value last = last_.get();
    if (value.has_bytes() && value.type() == last.type() && value.bytes() == last.bytes()) return problem_;
    last_.assign(value);
    problem_ = geo::read_shape(value, shape_, arena);
    if (!problem_.is_error()) figure_.assign(shape_);
    return problem_;
  }

  const Shape& shape() const { return shape_; }
  const Figure& figure() const { return figure_; }

 private:
  OwnedValue last_;
  Value problem_;
  Shape shape_;
  Figure figure_;
};

template <Value (*Compare)(const Operand&, const Operand&)>
class Comparison {
 public:
  explicit Comparison(const CallSite& /*site*/) {}

  Value operator()(Value a, Value b, Arena& arena) {
    if (const Value problem = first_.read(a, arena); problem.is_error()) return problem;
    if (const Value problem = second_.read(b, arena); problem.is_error()) return problem;
    return Compare(first_, second_);
  }

 private:
  Operand first_;
  Operand second_;
};

template <bool Figure::Relation::* Holds>
Value relation(const Operand& a, const Operand& b) {
  const std::optional<Figure::Relation> found = a.figure().relation_to(b.figure());
  return found ? Value::integer((*found).*Holds ? 1 : 0) : Value::error("a shape crosses itself");
}

Value metres_between(const Operand& a, const Operand& b) {
  const bool has_polygon = std::max(a.shape().kind, b.shape().kind) == Shape::Kind::polygons;
  const bool apart = !has_polygon && relation<&Figure::Relation::intersects>(a, b).as_integer() != 1;
  return Value::real(apart ? geo::distance(a.shape(), b.shape()) : 0);
}

}  // namespace

void add_geospatial(FunctionRegistry& functions) {
  functions.start_family("Geospatial");
  functions.add(create_point({"CreatePoint(latitude, longitude)", "A GeoJSON point, which has its longitude first.",
                              "CreatePoint(48.9, 2.3)", R"({"type":"Point","coordinates":[2.3,48.9]})"}));
  functions.add(create_path({"CreateLineString(point, point, ...)", "A GeoJSON line through the points.",
                             "CreateLineString(CreatePoint(0, 0), 'POINT (1 2)')",
                             R"({"type":"LineString","coordinates":[[0.0,0.0],[1.0,2.0]]})"},
                            Shape::Kind::lines, 2));
  functions.add(create_path({"CreatePolygon(point, point, point, point, ...)",
                             "A GeoJSON polygon. The last point repeats the first. The inside is on the left as the "
                             "ring is walked, so a clockwise ring means the rest of the globe.",
                             "CreatePolygon('POINT (0 0)', 'POINT (1 0)', 'POINT (0 1)', 'POINT (0 0)')",
                             R"({"type":"Polygon","coordinates":[[[0.0,0.0],[1.0,0.0],[0.0,1.0],[0.0,0.0]]]})"},
                            Shape::Kind::polygons, 4));
  functions.add(define<Comparison<metres_between>>(
      {"ST_DISTANCE(a, b)",
       "Metres on the WGS 84 ellipsoid between points or lines. As in Stream Analytics, 0 if either is a polygon.",
       "ROUND(ST_DISTANCE(CreatePoint(-5, -5), CreatePoint(0, 0)), 2)", "784028.74"}));
  functions.add(define<Comparison<relation<&Figure::Relation::within>>>(
      {"ST_WITHIN(shape, polygon)", "1 if the shape lies inside the polygon, else 0. A point on the edge does not.",
       "ST_WITHIN(CreatePoint(1, 1), 'POLYGON ((0 0, 5 0, 0 5, 0 0))')", "1"}));
  functions.add(define<Comparison<relation<&Figure::Relation::intersects>>>(
      {"ST_INTERSECTS(a, b)", "1 if two shapes share a point, else 0.",
       "ST_INTERSECTS('LINESTRING (-1 0, 1 0)', 'LINESTRING (0 -1, 0 1)')", "1"}));
  functions.add(define<Comparison<relation<&Figure::Relation::overlaps>>>(
      {"ST_OVERLAPS(a, b)", "1 if two polygons share some ground and neither contains the other, else 0.",
       "ST_OVERLAPS('POLYGON ((0 0, 5 0, 0 5, 0 0))', 'POLYGON ((1 1, 9 1, 1 9, 1 1))')", "1"}));
}

}  // namespace penstock
