#include "expr/geo/distance.h"

#include <GeographicLib/Geodesic.hpp>
#include <GeographicLib/GeodesicLine.hpp>
#include <algorithm>
#include <cmath>

namespace penstock::geo {
namespace {

using GeographicLib::Geodesic;
using GeographicLib::GeodesicLine;
using GeographicLib::Math;

double between(Point a, Point b) {
  double metres = 0;
  Geodesic::WGS84().Inverse(a.latitude, a.longitude, b.latitude, b.longitude, metres);
  return metres;
}

// Walks along the segment by the step that would be exact on a sphere, which converges in a few rounds.
double to_segment(Point point, const GeodesicLine& segment) {
  const double radius = segment.EquatorialRadius();
  double along = 0;
  double metres = 0;
  for (int round = 0; round < 20; ++round) {
    Point foot;
    double heading = 0;
    double bearing = 0;
    double final_bearing = 0;
    segment.Position(along, foot.latitude, foot.longitude, heading);
    Geodesic::WGS84().Inverse(foot.latitude, foot.longitude, point.latitude, point.longitude, metres, bearing,
                              final_bearing);
    const double arc = metres / radius;
    const double step = radius * std::atan2(std::sin(arc) * Math::cosd(bearing - heading), std::cos(arc));
    const double next = std::clamp(along + step, 0.0, segment.Distance());
    if (std::abs(next - along) < 1e-6) break;
    along = next;
  }
  return metres;
}

double points_to_segments(const Shape& from, const Shape& lines) {
  double nearest = HUGE_VAL;
  if (lines.kind != Shape::Kind::lines) return nearest;
  size_t start = 0;
  for (const size_t end : lines.path_ends) {
    for (size_t i = start + 1; i < end; ++i) {
      const Point a = lines.points[i - 1];
      const Point b = lines.points[i];
      const GeodesicLine segment = Geodesic::WGS84().InverseLine(a.latitude, a.longitude, b.latitude, b.longitude);
      for (const Point point : from.points) nearest = std::min(nearest, to_segment(point, segment));
    }
    start = end;
  }
  return nearest;
}

}  // namespace

double distance(const Shape& a, const Shape& b) {
  double nearest = std::min(points_to_segments(a, b), points_to_segments(b, a));
  for (const Point from : a.points) {
    for (const Point to : b.points) nearest = std::min(nearest, between(from, to));
  }
  return nearest;
}

}  // namespace penstock::geo
