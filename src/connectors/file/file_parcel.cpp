#include "connectors/file/file_parcel.h"

#include <utility>

namespace penstock {

FileParcel::FileParcel(const PathPattern& path, const Write& write, std::unique_ptr<RowEncoder> encoder,
                       HeaderPtr encoded_header)
    : path_(path), encoder_(std::move(encoder)), encoded_header_(std::move(encoded_header)) {
  for (size_t i = 0; i < write.routing.size(); ++i)
    routing_.emplace_back(Formula{write.routing[i], path.fields()[i]}, Limits());
  routing_columns_.resize(routing_.size());
  routing_values_.resize(routing_.size());
}

void FileParcel::add(const Batch& input, Output& rejects) {
  Batch batch = input;
  for (size_t i = 0; i < routing_.size(); ++i) routing_columns_[i] = routing_[i].evaluate(batch, rejects);
  Route* route = nullptr;
  Time routed_at = 0;
  for (const Row row : batch.rows) {
    if (route == nullptr || !routing_.empty() || (batch.times[row] != routed_at && path_.time_step() > 0)) {
      for (size_t i = 0; i < routing_.size(); ++i) routing_values_[i] = routing_columns_[i][row];
      routed_at = batch.times[row];
      route = route_for(routed_at, *batch.arena);
      if (route == nullptr) {
        rejects.reject(batch, row, "a value in the output's path is over 200 bytes long");
        continue;
      }
    }
    size_ -= route->bytes.size();
    encoder_->encode(batch, row, route->bytes);
    size_ += route->bytes.size();
    route->end_row(encoder_->header());
  }
}

void FileParcel::add_encoded(std::span<const std::string_view> rows) {
  Arena arena;
  Route& route = *route_for(0, arena);
  for (const std::string_view row : rows) {
    route.bytes.append(row);
    route.end_row(encoded_header_);
  }
  size_ = route.bytes.size();
}

FileParcel::Route* FileParcel::route_for(Time time, Arena& arena) {
  key_.clear();
  key_.put(path_.time_step() > 0 ? floor_div(time, path_.time_step()) : 0);
  for (const Value value : routing_values_) pack(key_, value);
  if (const auto known = routes_by_key_.find(key_.view()); known != routes_by_key_.end()) return known->second;
  const std::optional<std::string> path = path_.expand(time, routing_values_, arena);
  if (!path) return nullptr;
  Route*& route = routes_by_path_[*path];
  if (route == nullptr) route = &routes_.emplace_back(*path);
  return routes_by_key_[key_.view()] = route;
}

void FileParcel::clear() {
  // A few routes keep their buffers for the next rows.
  constexpr size_t max_kept = 16;
  if (routes_by_key_.size() > max_kept) {
    routes_by_key_.clear();
    routes_by_path_.clear();
    routes_.clear();
  }
  for (Route& route : routes_) {
    route.bytes.clear();
    route.row_ends.clear();
    route.pieces.clear();
  }
  size_ = 0;
}

}  // namespace penstock
