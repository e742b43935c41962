#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "expr/expr.h"
#include "plan/nodes.h"

// A script as it was written, before any name is looked up.
namespace penstock::sql {

// The most columns, keys or aggregates in one list, and fields in one script.
inline constexpr size_t max_list_size = 10'000;

struct Name {
  std::string text;
  Location where;
};

struct Expression;
using ExpressionPtr = std::unique_ptr<Expression>;
using Expressions = std::vector<ExpressionPtr>;

struct OrderItem {
  ExpressionPtr value;
  bool descending = false;
};

struct Over {
  Location where;
  Expressions partition;
  std::vector<OrderItem> order;
  ExpressionPtr limit;  // DURATION(unit, count).
  ExpressionPtr when;
};

struct Expression {
  enum class Kind : uint8_t {
    literal,
    path,       // `names`, between dots.
    member,     // The operand, then `names` between dots.
    star,       // All fields of the operand, or with none, of the row.
    call,       // Of the one name.
    user_call,  // The same, after `udf.`.
    operation,  // The one name is the function that an operator stands for.
    chain,      // Arithmetic from left to right, with `names` between the operands.
    between,    // Value, low, high.
    all_of,
    any_of,
    simple_case,    // Value, then as searched_case.
    searched_case,  // When, then, ..., else.
    cast,           // The one name is the converting function.
    try_cast,
    timestamp,
    window,  // System.Window().
  };
  Kind kind = Kind::literal;
  bool distinct = false;
  Location where;
  ExprPtr literal;
  std::vector<Name> names;
  Expressions operands;
  std::unique_ptr<Over> over;

  const std::string& name() const { return names.back().text; }
  bool is_single_name() const { return kind == Kind::path && names.size() == 1; }
  bool is_call_of(std::string_view function) const;
};

// Calls `visit` for `expression`, if there is one, and for everything inside it, outermost first.
void walk(const Expression* expression, const std::function<void(const Expression&)>& visit);

struct Query;

struct TableSource {
  Name name;  // For a subquery, only its place.
  std::unique_ptr<Query> subquery;
  std::optional<Name> alias;
  ExpressionPtr timestamp;
  Expressions substreams;  // TIMESTAMP BY ... OVER.
  Expressions partition;

  const Name& visible_name() const { return alias ? *alias : name; }
};

// One JOIN or APPLY.
struct Attachment {
  Location where;
  bool outer = false;
  TableSource source;       // An APPLY has only an alias.
  ExpressionPtr condition;  // None for CROSS JOIN.
  ExpressionPtr applied;    // The call that an APPLY makes.
};

struct NamedExpression {
  std::optional<Name> name;
  ExpressionPtr value;
};

struct MatchClause {
  Location where;
  ExpressionPtr limit;
  Expressions partition;
  std::vector<NamedExpression> measures;
  Match::Pattern pattern;
  std::vector<Name> variables;  // As the pattern numbers them.
  std::vector<NamedExpression> definitions;
  std::optional<Name> alias;
};

// ORDER BY, and TOP or LIMIT.
struct Ordering {
  std::vector<OrderItem> keys;
  Location keys_where;
  std::optional<uint64_t> limit;
  Location limit_where;
};

struct Select {
  Location where;  // The word SELECT.
  std::optional<Location> distinct;
  std::vector<NamedExpression> items;
  std::optional<Name> into;
  TableSource from;
  std::vector<Attachment> attachments;
  std::optional<MatchClause> match;
  ExpressionPtr filter;
  Expressions group_by;
  Location group_by_where;
  ExpressionPtr having;
  Ordering ordering;
};

// A SELECT, or the UNION of its branches.
struct Query {
  Location where;  // Its first word.
  std::unique_ptr<Select> select;
  std::vector<Query> branches;
  Ordering ordering;  // Of the branches.
};

struct Step {
  Name name;
  Query query;
};

struct TableDeclaration {
  struct Field {
    Name name;
    Name conversion;
  };
  Name input;
  std::vector<Field> fields;
};

struct Script {
  std::vector<TableDeclaration> tables;
  std::vector<Step> steps;
  std::vector<Query> queries;
};

// Throws an authoring Error.
[[noreturn]] void refuse(const Location& where, std::string message, std::string hint = {});

}  // namespace penstock::sql
