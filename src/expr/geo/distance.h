#pragma once

#include "expr/geo/shape.h"

namespace penstock::geo {

// Metres on the WGS 84 ellipsoid between the nearest parts of two sets of points or lines that do not cross.
double distance(const Shape& a, const Shape& b);

}  // namespace penstock::geo
