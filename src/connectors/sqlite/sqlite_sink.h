#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/sink.h"

namespace penstock {

struct SqliteSinkConfig {
  std::string path;
  std::string table;
  std::vector<std::string> key;  // Columns. For documents, the Write's routing has their values.
  bool stores_documents = false;
  bool must_exist = false;  // The table is neither made nor widened.
};

// Beside the key, the only column of a table of documents.
inline constexpr std::string_view sqlite_document_column = "document";
// Holds each writer's last epoch.
inline constexpr std::string_view sqlite_commits_table = "_penstock_commits";

std::unique_ptr<Sink> make_sqlite_sink(SqliteSinkConfig config);

}  // namespace penstock
