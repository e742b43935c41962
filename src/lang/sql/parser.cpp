#include "lang/sql/parser.h"

#include <utility>

#include "lang/sql/expression_parser.h"
#include "lang/sql/match_parser.h"
#include "lang/sql/token_reader.h"

namespace penstock::sql {
namespace {

class Parser {
 public:
  Parser(const Location& text, Compatibility compatibility, const Limits& limits)
      : tokens_(text, limits), expressions_(tokens_, compatibility) {}

  Script script() {
    Script script;
    while (true) {
      if (tokens_.accept(";")) continue;
      if (tokens_.accept("CREATE TABLE")) {
        script.tables.push_back(table_declaration());
      } else if (script.queries.empty() && tokens_.accept("WITH")) {
        do {
          script.steps.push_back(step());
        } while (tokens_.accept(","));
      } else if (tokens_.at("SELECT") || tokens_.at("(")) {
        query(script.queries.emplace_back());
      } else if (script.queries.empty()) {
        tokens_.fail("SELECT", script.steps.empty() ? "A query reads SELECT columns FROM input."
                                                    : "Put commas between steps, and a SELECT after the last.");
      } else if (tokens_.at(Token::Kind::end)) {
        return script;
      } else {
        tokens_.fail("the end of the query", hint_for_leftovers());
      }
    }
  }

  template <class Part>
  Part alone(Part (ExpressionParser::*read)()) {
    Part part = (expressions_.*read)();
    if (!tokens_.at(Token::Kind::end)) tokens_.fail("the end of the expression", "Is an operator missing before it?");
    return part;
  }

 private:
  std::string_view hint_for_leftovers() const {
    if (tokens_.at("WITH")) return "All steps go in one WITH, before the first SELECT.";
    if (tokens_.at("EXCEPT") || tokens_.at("INTERSECT"))
      return "Of the set operations there is only UNION. Use a JOIN.";
    if (tokens_.at(")")) return "This parenthesis closes nothing.";
    return "The order is SELECT, INTO, FROM, TIMESTAMP BY, JOIN, WHERE, GROUP BY, HAVING, ORDER BY, LIMIT.";
  }

  TableDeclaration table_declaration() {
    TableDeclaration table{tokens_.expect_name("an input's name")};
    tokens_.expect("(");
    table.fields = tokens_.list(
        [&] { return TableDeclaration::Field{tokens_.expect_name("a field's name"), expressions_.type()}; });
    if (!tokens_.accept(")")) tokens_.fail("',' or ')'");
    return table;
  }

  Step step() {
    Step step{tokens_.expect_name("a step's name")};
    tokens_.expect("AS", "Write WITH name AS (SELECT ...).");
    parenthesised(step.query);
    return step;
  }

  // These fill in their argument, which keeps the frames of nested queries small.
  void parenthesised(Query& inner) {
    const TokenReader::Nesting nesting(tokens_);
    tokens_.expect("(");
    query(inner);
    tokens_.accept(";");
    tokens_.expect(")", hint_for_leftovers());
  }

  void query(Query& whole) {
    whole.where = tokens_.here();
    const bool starts_bare = !tokens_.at("(");
    do {
      Query& branch = whole.branches.emplace_back();
      if (tokens_.at("(")) {
        parenthesised(branch);
      } else {
        branch.where = tokens_.here();
        select(*(branch.select = std::make_unique<Select>()));
      }
    } while (tokens_.accept("UNION ALL") || tokens_.accept("UNION"));

    // A lone SELECT can be ordered by what it does not select.
    if (starts_bare && whole.branches.size() == 1) {
      whole.select = std::move(whole.branches.front().select);
      whole.branches.clear();
    }
    ordering(whole.select ? whole.select->ordering : whole.ordering);
  }

  void ordering(Ordering& order) {
    const size_t start = tokens_.position();
    if (tokens_.accept("ORDER BY")) {
      order.keys_where = tokens_.since(start);
      order.keys = tokens_.list([&] { return expressions_.order_item(); });
    }
    if (!tokens_.at("LIMIT")) return;
    if (order.limit) refuse(tokens_.here(), "This SELECT already has a TOP", "Keep either TOP or LIMIT.");
    order.limit_where = tokens_.take().where;
    order.limit = tokens_.expect_count("a number of rows");
  }

  void select(Select& select) {
    select_list(select);
    tokens_.expect("FROM", "Put commas between columns, and FROM input after the last.");
    source(select.from);
    while (attachment(select.attachments)) {
    }
    later_clauses(select);
  }

  void select_list(Select& select) {
    select.where = tokens_.here();
    tokens_.expect("SELECT");
    if (tokens_.at("DISTINCT")) {
      select.distinct = tokens_.take().where;
    } else if (!tokens_.at("ALL ,") && !tokens_.at("ALL FROM") && !tokens_.at("ALL AS") && !tokens_.at("ALL .")) {
      tokens_.accept("ALL");
    }
    if (tokens_.at("TOP (") || (tokens_.at("TOP") && tokens_.at(Token::Kind::number, 1))) {
      select.ordering.limit_where = tokens_.take().where;
      const bool in_parentheses = tokens_.accept("(");
      select.ordering.limit = tokens_.expect_count("a number of rows");
      if (in_parentheses) tokens_.expect(")");
    }
    select.items = tokens_.list([&] { return item(); });
    if (tokens_.accept("INTO")) select.into = tokens_.expect_name("an output's name");
  }

  NamedExpression item() {
    const size_t start = tokens_.position();
    if ((tokens_.at_name() || tokens_.at(Token::Kind::text)) && tokens_.at("=", 1)) {
      Name name = tokens_.take();
      tokens_.expect("=");
      ExpressionPtr value = expressions_.expression();
      if (!tokens_.at("AS")) return {std::move(name), std::move(value)};
      tokens_.rewind(start);  // It was a comparison after all.
    }
    ExpressionPtr value = expressions_.expression();
    const bool takes_alias = value->kind != Expression::Kind::star;
    return {takes_alias ? tokens_.accept_alias() : std::nullopt, std::move(value)};
  }

  void later_clauses(Select& select) {
    if (tokens_.at("MATCH_RECOGNIZE")) select.match = parse_match(tokens_, expressions_);
    if (tokens_.accept("WHERE")) select.filter = expressions_.expression();
    const size_t start = tokens_.position();
    if (tokens_.accept("GROUP BY")) {
      select.group_by_where = tokens_.since(start);
      select.group_by = expressions_.expressions();
    }
    if (tokens_.accept("HAVING")) select.having = expressions_.expression();
  }

  void source(TableSource& table) {
    if (tokens_.at("(")) {
      table.name.where = tokens_.here();
      parenthesised(*(table.subquery = std::make_unique<Query>()));
    } else {
      table.name = tokens_.expect_name("an input's name");
    }
    source_clauses(table);
  }

  void source_clauses(TableSource& table) {
    table.alias = tokens_.accept_alias();
    while (true) {
      if (!table.timestamp && tokens_.accept("TIMESTAMP BY")) {
        table.timestamp = expressions_.expression_before_over();
        if (tokens_.accept("OVER")) table.substreams = expressions_.expressions();
      } else if (table.partition.empty() && tokens_.accept("PARTITION BY")) {
        table.partition = expressions_.expressions();
        partition_count();
      } else if (!table.alias && tokens_.at("AS")) {
        table.alias = tokens_.accept_alias();
      } else {
        return;
      }
    }
  }

  // The count is only a hint, since work is spread over all threads anyway.
  void partition_count() {
    if (!tokens_.at(Token::Kind::number, 1) || !tokens_.accept("INTO")) return;
    const Location where = tokens_.here();
    if (tokens_.expect_count("a number of partitions") < 2) {
      refuse(where, "The number of partitions must be more than 1", "Raise it, or leave INTO out.");
    }
  }

  bool attachment(std::vector<Attachment>& attachments) {
    const size_t start = tokens_.position();
    if (tokens_.at("RIGHT") || tokens_.at("FULL")) {
      refuse(tokens_.here(), "There are only INNER, LEFT and CROSS joins", "Swap the two sides and write LEFT JOIN.");
    }
    const bool outer = tokens_.at("LEFT") || tokens_.at("OUTER");
    const bool applies = tokens_.accept("CROSS APPLY") || tokens_.accept("OUTER APPLY");
    const bool crosses = !applies && (tokens_.accept("CROSS JOIN") || tokens_.accept(","));
    if (!applies && !crosses && !tokens_.accept("JOIN") && !tokens_.accept("INNER JOIN") &&
        !tokens_.accept("LEFT JOIN") && !tokens_.accept("LEFT OUTER JOIN")) {
      return false;
    }
    tokens_.check_depth(attachments.size() + 1);
    Attachment& added = attachments.emplace_back();
    added.where = tokens_.since(start);
    added.outer = outer;
    if (applies) {
      added.applied = expressions_.expression();
      added.source.alias = tokens_.accept_alias();
      if (!added.source.alias) tokens_.fail("an alias", "Write CROSS APPLY GetArrayElements(array) AS name.");
      return true;
    }
    source(added.source);
    if (crosses) return true;
    tokens_.expect("ON", "Say which rows pair up: ON a.key = b.key.");
    added.condition = expressions_.expression();
    return true;
  }

  TokenReader tokens_;
  ExpressionParser expressions_;
};

}  // namespace

Script parse_script(const Location& text, Compatibility compatibility, const Limits& limits) {
  return Parser(text, compatibility, limits).script();
}

ExpressionPtr parse_expression(const Location& text, Compatibility compatibility, const Limits& limits) {
  return Parser(text, compatibility, limits).alone(&ExpressionParser::expression);
}

OrderItem parse_order_item(const Location& text, Compatibility compatibility, const Limits& limits) {
  return Parser(text, compatibility, limits).alone(&ExpressionParser::order_item);
}

}  // namespace penstock::sql
