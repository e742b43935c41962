#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "connectors/file/path_pattern.h"
#include "operators/formulas.h"
#include "runtime/sink.h"

namespace penstock {

// Encoded rows, parted by the path that they go to.
class FileParcel final : public Parcel {
 public:
  struct Route {
    // Consecutive rows with one header.
    struct Piece {
      HeaderPtr header;
      size_t end_row = 0;
    };
    std::string path;
    Buffer bytes;
    std::vector<size_t> row_ends;
    std::vector<Piece> pieces;

    void end_row(const HeaderPtr& header) {
      row_ends.push_back(bytes.size());
      if (pieces.empty() || pieces.back().header != header) pieces.push_back({header});
      pieces.back().end_row = row_ends.size();
    }
  };

  // `encoded_header` is that of rows which come already encoded.
  FileParcel(const PathPattern& path, const Write& write, std::unique_ptr<RowEncoder> encoder,
             HeaderPtr encoded_header);

  size_t size() const override { return size_; }
  void add(const Batch& input, Output& rejects) override;
  void add_encoded(std::span<const std::string_view> rows) override;

  // Some may be empty.
  const std::deque<Route>& routes() const { return routes_; }
  void clear();

 private:
  // Null if the row can have no path.
  Route* route_for(Time time, Arena& arena);

  const PathPattern& path_;
  std::unique_ptr<RowEncoder> encoder_;
  HeaderPtr encoded_header_;
  std::vector<CheckedFormula> routing_;
  std::vector<Column> routing_columns_;
  std::vector<Value> routing_values_;
  Buffer key_;
  absl::flat_hash_map<std::string, Route*> routes_by_key_;
  absl::flat_hash_map<std::string, Route*> routes_by_path_;
  std::deque<Route> routes_;
  size_t size_ = 0;
};

}  // namespace penstock
