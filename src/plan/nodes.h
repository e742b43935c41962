#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/error.h"
#include "base/time.h"
#include "data/row_shape.h"
#include "expr/expr.h"

// What a plan is made of. A column keeps its id from the node that defines it to the last that reads it. Unless its
// comment says otherwise a node has one input, and passes on all of that input's columns beside those that it defines.
namespace penstock {

using StageId = uint32_t;

// An expression with the words that a row is rejected under if it fails: usually its own source text.
struct Formula {
  ExprPtr expr;
  std::string text;
};

struct Definition {
  ColumnId column = 0;
  Formula formula;
};

// An input's column under a new id, which lets one relation stand on both sides of a join.
struct Alias {
  ColumnId column = 0;
  ColumnId from = 0;
};

struct SortKey {
  Formula formula;
  bool descending = false;
};

// Facts about a row that are not among its fields.
enum class Attribute : uint8_t {
  source_name,  // Text: the file's path, or the message's topic.
  source_time,  // When the file was last changed, or the message was stamped.
  offset,       // Integer: the row's first byte in the file, or the message's number in its partition.
  partition,    // Integer. This and the next two are NULL for files.
  key,          // Text, or binary if it is not UTF-8.
  headers,      // A record.
  arrival,      // The time that its source stamped it with. The runtime fills this one.
  place,        // Integer: how many rows of its message come before it. NULL for files.
};

struct FieldRequest {
  std::string name;
  std::optional<Attribute> attribute;  // Instead of a field.
  Location where;                      // For the warning that no row has it.
  bool may_be_missing = false;         // No such warning.
  bool may_repeat = false;             // Of two fields of this name take the first, instead of rejecting the row.
  bool must_be_in_header = false;      // A file whose header lacks it fails the run.
};

enum class Liveness : uint8_t {
  bounded,
  live,
  live_in_order,  // Within a partition, times of arrival never go back.
};

// Reads an input; it has no input node. Rows are stamped with their arrival if it is live, else with the run's start.
struct Scan {
  struct Field {
    ColumnId column = 0;
    FieldRequest request;
  };
  size_t input = 0;  // Among the job's inputs.
  ColumnId row = 0;  // The raw row, for stars.
  std::vector<Field> fields;
  Liveness liveness = Liveness::bounded;
};

// Gives each row the time that the formula yields, and rejects it if that is none.
struct Stamp {
  Formula time;
  Location per_key;  // Of TIMESTAMP BY ... OVER, which gives each key a clock of its own.
};

struct Filter {
  Formula condition;
};

// Defines columns, in order; one may read an earlier one. A definition that nothing reads is never computed.
struct Project {
  std::vector<Definition> definitions;
};

// Rejects the rows for which a formula fails, whether or not anything reads its value.
struct Check {
  std::vector<Formula> formulas;
};

// Ends a mask stage. Rows leave their raw bytes behind, and nothing is committed until each field has been seen.
struct Seal {
  struct Field {
    ExprPtr value;  // Absent in a row that lacks it.
    std::string name;
  };
  std::vector<Field> required;
};

// A row for each element of an array (key: its index) or field of a record (key: its name).
struct Unnest {
  Formula nested;
  Type expected = Type::array;
  bool outer = false;  // A row with nothing to expand is kept once, with NULLs.
  ColumnId key = 0;
  ColumnId value = 0;
};

struct JoinKey {
  Formula left;   // Over the left input's columns.
  Formula right;  // Over the right input's.
};

// Joins rows (input 0, passed on) to a table (input 1) that is held in memory. The table must not depend on any scan
// that the rows depend on.
struct ReferenceJoin {
  std::vector<Alias> table;
  std::vector<JoinKey> keys;  // Only narrow the search, by hash: `condition` still has their equalities.
  Formula condition;          // Over input 0's columns and the aliases.
  bool outer = false;
  bool first_only = false;  // Of an outer join: a row's later matches are left out.
};

// Joins two inputs, and passes on only the aliases. A pair has the time and position of its later row.
struct StreamJoin {
  // The right row's time minus the left row's, both ends included.
  struct Range {
    Duration low = 0;
    Duration high = 0;
  };
  std::vector<Alias> left;
  std::vector<Alias> right;
  ColumnId left_time = 0;  // Each side's own time, as a value; the right one is NULL in an unmatched row.
  ColumnId right_time = 0;
  std::vector<JoinKey> keys;   // As in ReferenceJoin.
  Formula condition;           // Over the columns that this node defines.
  std::optional<Range> range;  // None on bounded input: any two rows may pair, and an unmatched row keeps its time.
  bool outer = false;
};

// Merges any number of inputs by time, and passes on only `columns`.
struct Union {
  struct Merged {
    ColumnId column = 0;
    std::vector<ColumnId> from;  // One for each input.
  };
  std::vector<Merged> columns;
};

// Stable.
struct Sort {
  std::vector<SortKey> keys;
};

// The first rows, in the order that they come.
struct Limit {
  uint64_t count = 0;
};

// Windows exclude their start and include their end, which is the time of their result.
struct Window {
  enum class Kind : uint8_t {
    whole_input,  // Plain SQL. With no keys it gives one row even for no input. Stamped with its latest row's time.
    snapshot,
    hopping,  // Tumbling when the hop is the size.
    sliding,
    session,
  };
  Kind kind = Kind::whole_input;
  Duration size = 0;  // A session's maximum duration.
  Duration hop = 0;
  Duration offset = 0;
  Duration timeout = 0;
  std::vector<Formula> session_keys;
  std::string zone;  // For hopping windows of whole days: the IANA zone whose midnights they follow.
};

struct AggregateCall {
  enum class Kind : uint8_t {
    count_rows,
    count,
    sum,
    average,
    min,  // By sort_order. The binder applies $as_spelled unless the argument was cast to text.
    max,
    variance,
    variance_population,
    deviation,
    deviation_population,
    collect,
    top_one,
    collect_top,
    percentile_continuous,
    percentile_discrete,
  };
  Kind kind = Kind::count_rows;
  Formula argument;  // No expression for count_rows, nor for percentiles, which take order[0].
  bool distinct = false;
  std::vector<SortKey> order;
  uint64_t top_count = 0;
  double fraction = 0;
};

// One row for each window and group, with the position of the group's first row. Passes on nothing of its input.
struct Aggregate {
  struct Result {
    ColumnId column = 0;
    AggregateCall call;
  };
  Window window;
  std::vector<Definition> keys;
  std::vector<Result> results;
};

// Adds to each row values computed from the earlier rows of its partition. Rows come out in time order.
struct Analytic {
  struct Call {
    enum class Kind : uint8_t { lag, last, is_first, trailing, spike_and_dip, change_point, row_number };
    ColumnId column = 0;
    Kind kind = Kind::lag;
    Formula argument;         // For lag, last and the detectors.
    Formula fallback;         // For lag and last, over the current row. May have no expression.
    Formula when;             // May have no expression.
    Duration duration = 0;    // How far back it reaches; for is_first, the interval.
    uint64_t count = 1;       // The offset of lag; a detector's history size.
    AggregateCall aggregate;  // For trailing.
    double confidence = 0;
    bool spikes = true;
    bool dips = true;
  };
  std::vector<Formula> partition;
  std::vector<Call> calls;
  bool as_rows_come = false;  // For row numbers on bounded input: rows are counted in the order that they come.
};

// Adds to each row of a bounded input values computed over its partition. Rows come out by partition, in `order`;
// with neither, as they came.
struct Over {
  struct Call {
    enum class Kind : uint8_t { row_number, rank, dense_rank, lag, lead, aggregate };
    ColumnId column = 0;
    Kind kind = Kind::row_number;
    Formula argument;  // For lag and lead, as is the offset.
    uint64_t offset = 1;
    AggregateCall aggregate;
    std::optional<uint64_t> preceding;  // How many rows on each side the aggregate covers; none for all.
    std::optional<uint64_t> following;
  };
  std::vector<Formula> partition;
  std::vector<SortKey> order;
  std::vector<Call> calls;
};

// MATCH_RECOGNIZE: a row for each match, stamped like the row that completes it. Passes on nothing of its input.
struct Match {
  struct Pattern {
    enum class Kind : uint8_t { variable, any_row, sequence, either, repeat };
    Kind kind = Kind::any_row;
    size_t variable = 0;
    std::vector<Pattern> parts;
    uint32_t min = 0;
    std::optional<uint32_t> max;
  };
  struct Variable {
    std::string name;
    Formula condition;  // Over the summaries' columns. With no expression, any row fits.
  };
  // A value taken from the rows bound to a variable so far, the row under test among them; NULL if there are none.
  struct Summary {
    enum class Kind : uint8_t { first, last, min, max };
    ColumnId column = 0;
    size_t variable = 0;
    Kind kind = Kind::last;
    Formula argument;  // Over the input's columns.
  };
  std::vector<Definition> partition;
  Duration duration = 0;
  Pattern pattern;
  std::vector<Variable> variables;
  std::vector<Summary> summaries;  // These are the result: a Project computes the measures from them.
  ColumnId classifier = 0;         // The array of variables' names.
};

enum class LateAction : uint8_t { reject, adjust, drop };

struct TimeTolerances {
  Duration out_of_order = 5 * one_second;
  std::optional<Duration> late_arrival;
  LateAction action = LateAction::reject;
};

// Replays stamped rows in the order that they lie in, as if live: early, late and out-of-order ones are dealt with.
struct TimePolicy {
  TimeTolerances tolerances;
  Formula arrival;                  // With no expression only disorder is judged.
  std::vector<Formula> substreams;  // TIMESTAMP BY ... OVER.
  RowShape row;                     // What a rejected row is kept as.
};

// Follows the times of a live input's rows, which move the watermark, and judges each row. All are passed on, since
// lateness concerns only the steps that use time.
struct Watermark {
  // What `verdict` holds, as an integer, in place of the time that the row may go on with.
  enum class Fault : uint8_t { early, late, out_of_order, behind_watermark };
  TimeTolerances tolerances;
  Formula arrival;               // With no expression, the present.
  bool follows_arrival = false;  // The watermark trails arrivals by `late_arrival`, and disorder is not judged.
  ColumnId verdict = 0;
};

// Lets through the rows whose verdict is a time, stamped with it, and rejects or drops the others.
struct Admit {
  ColumnId verdict = 0;
  LateAction action = LateAction::reject;
};

// The rows that some stages reject, in the order of their positions. Its inputs are those stages' results: it waits for
// them, but reads and passes on nothing of theirs.
struct Rejects {
  std::vector<StageId> stages;
  std::vector<ColumnId> columns;  // Stage, reason, source, line, offset, raw record and row.
};

// Ends a branch at one of the job's outputs.
struct Write {
  size_t output = 0;
  RowShape shape;
  std::vector<ExprPtr> routing;  // Values that the output needs beside the row, such as the fields in its path.
};

using Operation =
    std::variant<Scan, Stamp, Filter, Project, Check, Seal, Unnest, ReferenceJoin, StreamJoin, Union, Sort, Limit,
                 Aggregate, Analytic, Over, Match, TimePolicy, Watermark, Admit, Rejects, Write>;

}  // namespace penstock
