// Outputs of type `sqlite`.

#include <fmt/format.h>

#include <set>
#include <utility>

#include "base/text.h"
#include "connectors/sqlite/sqlite_sink.h"
#include "flow/fields.h"
#include "flow/stages/stages.h"
#include "plan/ancestry.h"

namespace penstock::flow {
namespace {

enum class TableMode : uint8_t { rows, documents };

}  // namespace

template <>
inline constexpr Choices<TableMode> choices<TableMode> = {{"rows", TableMode::rows},
                                                          {"documents", TableMode::documents}};

namespace {

// PATH or PATH#TABLE.
void read_url(const Text& rest, Item& options) {
  const size_t mark = rest.value.rfind('#');
  Text path = rest;
  if (mark != std::string::npos) {
    options.set({"table"}, Item::scalar({rest.value.substr(mark + 1), rest.where}));
    path.value.erase(mark);
  }
  options.set({"path"}, Item::scalar(std::move(path)));
}

struct SqliteOutput : DeclaredFields {
  Text path;
  Text table;
  TableMode mode{};
  std::vector<FieldPath> key;
  bool must_exist = false;

  static StageInfo info() {
    return {.role = Role::output,
            .name = "sqlite",
            .description = "Writes rows or JSON documents to a table of a [SQLite database](connectors/sqlite.md).",
            .example = "{path: warehouse.db, table: orders, key: [id]}",
            .read_url = read_url,
            .title = "SQLite",
            .group = groups::storage};
  }
  static Options<SqliteOutput> options() {
    Options<SqliteOutput> options;
    options.add("path", &SqliteOutput::path, "The database's file. It is made if it does not exist.")
        .holds(kinds::path)
        .required()
        .add("table", &SqliteOutput::table, "By default the output's name.")
        .add("mode", &SqliteOutput::mode,
             "`rows` gives each field a column. `documents` keeps each row whole, as JSON, under its `key`.")
        .by_default("rows")
        .add("key", &SqliteOutput::key, "Fields that identify a row. A later row with the same values updates it.")
        .add("must_exist", &SqliteOutput::must_exist,
             "Neither makes the table nor adds columns. A row with a field that it lacks is rejected.")
        .by_default("false");
    return add_field_options(
        options, "Fields to convert, and to spell by their format. A row in which one does not fit is rejected.");
  }

  void lower(Lowering& stage) const {
    if (path.value.empty() || path.value == FileSystem::standard_stream || path.value.ends_with('/'))
      throw Error::authoring("A database is a file", path.where, "Name one, such as warehouse.db.");
    SqliteSinkConfig config{.path = stage.flow.path_of(path),
                            .table = table_name(stage),
                            .key = key_columns(stage),
                            .stores_documents = mode == TableMode::documents,
                            .must_exist = must_exist};
    apply_fields(stage, &Declaration::write);
    Write write{.output = stage.assembly.outputs.size(), .shape = stage.own_fields()};
    if (config.stores_documents) {
      for (const Formula& value : read_fields(stage, key)) write.routing.push_back(value.expr);
    }
    stage.add(std::move(write));
    stage.assembly.outputs.push_back(
        {stage.spec.name.value, config.path,
         is_live(stage.plan, stage.rows.node)
             ? "exactly once; rows appear in one transaction at each checkpoint"
             : "exactly once in each run, or in all runs on one --state; rows appear in one transaction when the run "
               "succeeds"});
    stage.assembly.job.sinks.push_back(make_sqlite_sink(std::move(config)));
  }

  std::string table_name(const Lowering& stage) const {
    const Text& name = table.value.empty() ? stage.spec.name : table;
    const std::string folded = fold_name(name.value);
    if (folded.starts_with("sqlite_") || folded == sqlite_commits_table || folded.contains('\0')) {
      throw Error::authoring(fmt::format("A table cannot be called '{}'", name.value), name.where,
                             "Set 'table' to a name that does not start with sqlite_ or _penstock.");
    }
    return name.value;
  }

  std::vector<std::string> key_columns(const Lowering& stage) const {
    std::set<std::string> taken;
    if (mode == TableMode::documents) taken.emplace(sqlite_document_column);
    if (mode == TableMode::documents && key.empty()) {
      throw Error::authoring("'key' is missing", stage.spec.name.where,
                             "Documents need a 'key': the fields that identify one.");
    }
    std::vector<std::string> columns;
    for (const FieldPath& field : key) {
      if (mode == TableMode::rows && field.names.size() > 1) {
        throw Error::authoring("A table's key must be a column, but this field is nested", field.where,
                               "Give it a field of its own with a derive step.");
      }
      const std::string& name = columns.emplace_back(join(field.names, "."));
      if (!taken.insert(fold_name(name)).second)
        throw Error::authoring(fmt::format("The table would have two columns called '{}'", name), field.where);
    }
    return columns;
  }
};

}  // namespace

StageType sqlite_output() { return describe_stage<SqliteOutput>(); }

}  // namespace penstock::flow
