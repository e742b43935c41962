#include "server/store/store.h"

#include <fmt/format.h>

#include <deque>

#include "base/error.h"
#include "server/embedded.h"

namespace penstock::server {
namespace {

using sqlite::Statement;

constexpr std::string_view migrations_folder = "migrations/";

Json read_cell(const Statement& row, int column) {
  switch (row.type(column)) {
    case Statement::Type::null: return nullptr;
    case Statement::Type::real: return row.real(column);
    case Statement::Type::integer:
      return row.declared_type(column) == "BOOLEAN" ? Json(row.integer(column) != 0) : Json(row.integer(column));
    case Statement::Type::text:
    case Statement::Type::blob: break;
  }
  return row.declared_type(column) == "JSON TEXT" ? parse_json(row.bytes(column)) : Json(row.bytes(column));
}

void bind(Statement& statement, int parameter, const Json& value, std::deque<std::string>& texts) {
  if (value.is_null()) {
    statement.bind_null(parameter);
  } else if (value.is_boolean()) {
    statement.bind_integer(parameter, value.get<bool>() ? 1 : 0);
  } else if (value.is_number_integer()) {
    statement.bind_integer(parameter, value.get<int64_t>());
  } else if (value.is_number()) {
    statement.bind_real(parameter, value.get<double>());
  } else {
    statement.bind_text(parameter,
                        value.is_string() ? value.get_ref<const std::string&>() : texts.emplace_back(to_text(value)));
  }
}

}  // namespace

Store::Store(const std::string& path) : database_(path, sqlite::Database::Mode::write) {
  database_.execute(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON");
  transaction([&] { migrate(path); });
}

void Store::migrate(const std::string& path) {
  run("CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY)");
  for (const Json& applied : all("SELECT name FROM migrations")) {
    if (!find_embedded(std::string(migrations_folder) + applied["name"].get<std::string>())) {
      throw Error::failure(fmt::format("{} was written by a later version of Penstock", path),
                           "Run that version, or restore a backup from before it.");
    }
  }
  for (const auto& [name, script] : embedded_files()) {
    if (name.starts_with(migrations_folder) &&
        run("INSERT OR IGNORE INTO migrations VALUES (?)", {name.substr(migrations_folder.size())}) > 0)
      database_.execute(std::string(script));
  }
}

Json Store::all(std::string_view sql, Values values) {
  const std::scoped_lock turn(mutex_);
  Statement statement = database_.prepare(sql);
  std::deque<std::string> texts;
  for (int parameter = 0; const Json& value : values) bind(statement, parameter++, value, texts);
  Json rows = Json::array();
  while (statement.step()) {
    Json& row = rows.emplace_back(Json::object());
    for (int column = 0; column < statement.column_count(); ++column)
      row[std::string(statement.name(column))] = read_cell(statement, column);
  }
  return rows;
}

std::optional<Json> Store::first(std::string_view sql, Values values) {
  Json rows = all(sql, values);
  if (rows.empty()) return std::nullopt;
  return std::make_optional<Json>(std::move(rows.front()));
}

int64_t Store::run(std::string_view sql, Values values) {
  const std::scoped_lock turn(mutex_);
  all(sql, values);
  return database_.changes();
}

void Store::transaction(const std::function<void()>& action) {
  const std::scoped_lock turn(mutex_);
  const bool is_nested = database_.in_transaction();
  database_.execute(is_nested ? "SAVEPOINT part" : "BEGIN IMMEDIATE");
  try {
    action();
    database_.execute(is_nested ? "RELEASE part" : "COMMIT");
  } catch (...) {
    if (database_.in_transaction()) database_.execute(is_nested ? "ROLLBACK TO part; RELEASE part" : "ROLLBACK");
    throw;
  }
}

}  // namespace penstock::server
