#pragma once

#include <functional>
#include <initializer_list>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "connectors/sqlite/database.h"
#include "server/json.h"

namespace penstock::server {

// The server's database. Any thread may call it; calls take turns.
//
// Values are bound to `?` in order: an array or object as its JSON text. A row is an object, in which a column
// declared BOOLEAN is one, and one declared JSON TEXT is parsed.
class Store {
 public:
  using Values = std::initializer_list<Json>;

  // Applies the migrations that the file lacks, and refuses one that a later version has changed.
  explicit Store(const std::string& path);

  Json all(std::string_view sql, Values values = {});
  std::optional<Json> first(std::string_view sql, Values values = {});
  // Returns how many rows it changed, once that is durable.
  int64_t run(std::string_view sql, Values values = {});
  // All or nothing, with no other thread in between. They may nest. Wait for nothing else inside one.
  void transaction(const std::function<void()>& action);

 private:
  void migrate(const std::string& path);

  std::recursive_mutex mutex_;
  sqlite::Database database_;
};

}  // namespace penstock::server
