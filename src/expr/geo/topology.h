#pragma once

#include <memory>
#include <optional>

#include "expr/geo/shape.h"

namespace penstock::geo {

// A shape made ready to be compared with others. Edges follow great circles. A polygon's inside is on the left as its
// outer ring is walked, so a clockwise ring means the rest of the globe.
class Figure {
 public:
  Figure();
  Figure(const Figure&) = delete;
  Figure& operator=(const Figure&) = delete;
  ~Figure();

  void assign(const Shape& shape);

  // How two figures lie, by their insides, edges and outsides.
  struct Relation {
    bool intersects = false;
    bool within = false;    // No part of the first is outside the second, and not all of it is on the edge.
    bool overlaps = false;  // They are of one kind, and share some of their insides but not all of either.
  };
  // Empty for the rare malformed polygons that defeat the algorithm.
  std::optional<Relation> relation_to(const Figure& other) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace penstock::geo
