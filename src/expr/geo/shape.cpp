#include "expr/geo/shape.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "data/convert.h"
#include "data/json_text.h"
#include "data/nested.h"

namespace penstock::geo {
namespace {

struct ShapeType {
  std::string_view name;
  Shape::Kind kind;
  int depth;  // Of the lists around each position in GeoJSON.
};

constexpr std::array<ShapeType, 6> shape_types = {{
    {"Point", Shape::Kind::points, 0},
    {"MultiPoint", Shape::Kind::points, 1},
    {"LineString", Shape::Kind::lines, 1},
    {"MultiLineString", Shape::Kind::lines, 2},
    {"Polygon", Shape::Kind::polygons, 2},
    {"MultiPolygon", Shape::Kind::polygons, 3},
}};

const ShapeType* start_shape(std::string_view name, Shape& shape) {
  const auto* type =
      std::ranges::find_if(shape_types, [&](const ShapeType& known) { return same_name(known.name, name); });
  if (type == shape_types.end()) return nullptr;
  shape.kind = type->kind;
  shape.points.clear();
  shape.path_ends.clear();
  shape.polygon_ends.clear();
  return type;
}

void end_list(int depth, Shape& shape) {
  if (depth == 1) shape.path_ends.push_back(shape.points.size());
  if (depth == 2) shape.polygon_ends.push_back(shape.path_ends.size());
}

bool add_point(Value longitude, Value latitude, Shape& shape) {
  longitude = to_real(longitude);
  latitude = to_real(latitude);
  if (longitude.type() != Type::real || latitude.type() != Type::real) return false;
  shape.points.push_back({longitude.as_real(), latitude.as_real()});
  return true;
}

bool read_coordinates(Value list, int depth, Shape& shape) {
  if (list.type() != Type::array || list.bytes().empty()) return false;
  NestedItems<Value> items = elements_of(list);
  if (depth == 0) {
    const Value longitude = *items;
    ++items;
    return items != items.end() && add_point(longitude, *items, shape);
  }
  for (const Value item : items) {
    if (!read_coordinates(item, depth - 1, shape)) return false;
  }
  end_list(depth, shape);
  return true;
}

bool read_geojson(Value record, Shape& shape) {
  if (const Value inner = field_of(record, "geometry"); inner.type() == Type::record) record = inner;
  const Value name = field_of(record, "type");
  const ShapeType* type = name.is_textual() ? start_shape(name.bytes(), shape) : nullptr;
  return type != nullptr && read_coordinates(field_of(record, "coordinates"), type->depth, shape);
}

// Reads well-known text, such as `POLYGON ((0 0, 1 0, 0 1, 0 0))`. Heights and measures are ignored.
class WktReader {
 public:
  WktReader(std::string_view text, Shape& shape) : rest_(text), shape_(shape) {}

  bool read() {
    const ShapeType* type = start_shape(word(), shape_);
    word();  // Z, M or ZM.
    return type != nullptr && list(std::max(type->depth, 1)) && rest_.empty() &&
           (type->depth > 0 || shape_.points.size() == 1);
  }

 private:
  std::string_view word() {
    const std::string_view taken = rest_.substr(0, rest_.find_first_of(" \t\r\n(),"));
    rest_ = trim(rest_.substr(taken.size()));
    return taken;
  }

  bool take(char wanted) {
    if (!rest_.starts_with(wanted)) return false;
    rest_ = trim(rest_.substr(1));
    return true;
  }

  bool position() {
    const bool enclosed = shape_.kind == Shape::Kind::points && take('(');
    const Value longitude = parse_number(word());
    if (!add_point(longitude, parse_number(word()), shape_)) return false;
    for (std::string_view extra = word(); !extra.empty(); extra = word()) {
      if (parse_number(extra).is_null()) return false;
    }
    return !enclosed || take(')');
  }

  bool list(int depth) {
    if (!take('(')) return false;
    do {
      if (!(depth == 1 ? position() : list(depth - 1))) return false;
    } while (take(','));
    end_list(depth, shape_);
    return take(')');
  }

  std::string_view rest_;
  Shape& shape_;
};

}  // namespace

Value read_shape(Value value, Shape& shape, Arena& arena) {
  constexpr size_t max_geojson_depth = 32;
  if (value.is_textual() && trim(value.bytes()).starts_with('{')) {
    value = parse_json(value.bytes(), arena, max_geojson_depth);
  }
  const bool read = value.is_textual() ? WktReader(trim(value.bytes()), shape).read() : read_geojson(value, shape);
  if (!read) return Value::error("the value is not a point, line or polygon in GeoJSON or WKT");
  return normalise(shape);
}

Value normalise(Shape& shape) {
  for (Point& point : shape.points) {
    if (std::abs(point.latitude) > 90) return Value::error("a latitude is outside -90 to 90");
    if (std::abs(point.longitude) > 180) point.longitude = std::remainder(point.longitude, 360);
  }
  size_t start = 0;
  for (const size_t end : shape.path_ends) {
    if (shape.kind == Shape::Kind::lines && end - start < 2) return Value::error("a line needs at least two points");
    if (shape.kind == Shape::Kind::polygons && (end - start < 4 || shape.points[start] != shape.points[end - 1])) {
      return Value::error("a polygon needs at least four points, the last the same as the first");
    }
    start = end;
  }
  return {};
}

}  // namespace penstock::geo
