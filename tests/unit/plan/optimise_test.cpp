#include "plan/optimise.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "lang/sql/sql.h"
#include "plan/explain.h"

namespace penstock {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// The plan of a script over the streams a and b and the reference data r, all in one stage.
std::string plan_of(const std::string& script) {
  Plan plan;
  plan.start_stage("query");
  std::vector<sql::NamedRelation> sources;
  for (const std::string name : {"a", "b", "r"})
    sources.push_back({name, add_scan(plan, sources.size(), name, name == "r")});
  const Location text{std::make_shared<SourceText>("query", script), 0, script.size()};
  for (const sql::NamedRelation& output : sql::bind_script(text, sources, {}, plan)) {
    plan.add(Write{.shape = output.relation.shape}, {output.relation.node});
  }
  optimise(plan);
  return explain(plan);
}

Formula equals_one(ColumnId id) { return {call("=", {column(id), constant(Value::integer(1))}), "test"}; }

TEST(Optimise, DecodesAndComputesOnlyWhatIsRead) {
  EXPECT_EQ(plan_of("WITH unread AS (SELECT z FROM b),"
                    " s AS (SELECT x, y + 1 AS p, LAG(w) OVER (LIMIT DURATION(s, 1)) AS q, * FROM a) SELECT x FROM s"),
            "query\n"
            "  #1 Scan, decoding x\n"
            "  #2 Write x\n");
  EXPECT_THAT(plan_of("SELECT * FROM a"), HasSubstr("decoding no field; whole rows are passed on"));
  EXPECT_THAT(plan_of("SELECT n FROM (SELECT k, COUNT(*) n, SUM(v) s FROM a GROUP BY k)"),
              HasSubstr("decoding k\n  #2 Aggregate the whole input by k: COUNT(*)\n"));
}

TEST(Optimise, KeepsTheSidesOfASelfJoinOneNode) {
  EXPECT_EQ(plan_of("SELECT x.v FROM a x TIMESTAMP BY t JOIN a y TIMESTAMP BY t"
                    " ON x.k = y.k AND DATEDIFF(ss, x, y) BETWEEN 1 AND 5 WHERE y.v = 2"),
            "query\n"
            "  #1 Scan, decoding t, k, v\n"
            "  #2 Timestamp by t (shared by #3, #3)\n"
            "  #3 (from #2, #2) Inner join with right 1s to 5s after left, hashed by k,"
            " on (left.k = right.k) AND (right.v = 2)\n"
            "  #4 Write v\n");
}

TEST(Optimise, SendsEachConjunctToTheSideThatItReads) {
  EXPECT_EQ(plan_of("SELECT a.v FROM a, b WHERE a.k = b.k AND b.w = 2 AND a.v > 1"),
            "query\n"
            "  #1 Scan, decoding k, v\n"
            "  #2 Filter may_hold((v > 1))\n"
            "  #3 Scan, decoding k, w\n"
            "  #4 Filter (w = 2)\n"
            "  #5 (from #2, #4) Inner join with no time bound, hashed by k, on (left.k = right.k)\n"
            "  #6 Filter (left.v > 1)\n"
            "  #7 Write v\n");
}

TEST(Optimise, LeavesWhatAnOuterJoinMustSee) {
  const std::string plan = plan_of("SELECT a.v FROM a LEFT JOIN r ON a.v = 1 AND r.w = 2 WHERE r.w IS NULL");
  EXPECT_THAT(plan, HasSubstr("Filter (w = 2)\n"));
  EXPECT_THAT(plan, HasSubstr("Left reference join, on (v = 1)\n  #5 Filter is_null(reference.w)\n"));
}

TEST(Optimise, FiltersBelowSortsUnionsAndGroups) {
  const std::string plan = plan_of(
      "SELECT * FROM (SELECT k, COUNT(*) n FROM (SELECT k FROM a UNION SELECT k FROM b) GROUP BY k ORDER BY n)"
      " WHERE k = 1 AND n > 2");
  EXPECT_THAT(plan, HasSubstr("#2 Filter (k = 1)\n  #3 Scan, decoding k\n  #4 Filter (k = 1)\n"));
  EXPECT_THAT(plan, HasSubstr("Filter (COUNT(*) > 2)\n  #8 Sort"));
}

TEST(Optimise, StopsFiltersWhereOtherRowsMatter) {
  for (const std::string step : {
           "SELECT k FROM a TIMESTAMP BY t",
           "SELECT TOP 5 k FROM a",
           "SELECT k, LAG(k) OVER (LIMIT DURATION(s, 1)) p FROM a",
           "SELECT k FROM a GROUP BY k, SessionWindow(s, 1, 10)",
       }) {
    EXPECT_THAT(plan_of("SELECT * FROM (" + step + ") WHERE k = 1"), HasSubstr("#3 Filter (k = 1)\n")) << step;
  }
  EXPECT_THAT(plan_of("WITH s AS (SELECT k, v + 1 p FROM a) SELECT * INTO x FROM s WHERE k = 1 SELECT * INTO y FROM s"),
              HasSubstr("#2 Compute p = (v + 1) (shared by"));
}

TEST(Optimise, KeepsTheBoundThatARangeOnlyApproximates) {
  const std::string joins = "SELECT a.k FROM a JOIN b ON DATEDIFF(s, a, b) BETWEEN 0 AND 5";
  EXPECT_THAT(plan_of(joins), Not(HasSubstr("elapsed")));
  EXPECT_THAT(plan_of(joins + " JOIN b c ON DATEDIFF(s, a, c) BETWEEN 1 AND 2"),
              HasSubstr("with right -4s to 2s after left, on (elapsed("));
}

TEST(Optimise, KeepsEachStagesRowsAndResults) {
  Plan plan;
  plan.start_stage("input");
  const Relation rows = add_scan(plan, 0, "input", false);
  const ColumnId key = *plan.pull_field(rows.shape.front().column, {.name = "k"});
  plan.stages.back().results = {rows.node};
  plan.start_stage("unused");
  plan.stages.back().results = {plan.add(Limit{1}, {rows.node})};
  plan.start_stage("renaming");
  const NodeId renamed = plan.add(Project(), {plan.add(Project(), {rows.node})});
  plan.stages.back().results = {renamed};
  plan.start_stage("filter");
  const NodeId filtered = plan.add(Filter{equals_one(key)}, {renamed});
  plan.stages.back().results = {filtered};
  plan.add(Write{.shape = {{key, "k"}}}, {filtered});

  optimise(plan);
  EXPECT_EQ(explain(plan),
            "input\n  #1 Scan, decoding k\n"
            "unused\n  Not run: no output depends on it\n"
            "renaming\n  #2 (from #1) Pass on\n"
            "filter\n  #3 (from #2) Filter (k = 1)\n  #4 Write k\n");
  EXPECT_THAT(plan.stages[1].results, ElementsAre());
  EXPECT_THAT(plan.stages[2].results, ElementsAre(1));
  EXPECT_THAT(plan.stages[3].results, ElementsAre(2));
  EXPECT_THAT(plan.nodes[0].live, ElementsAre(key));
}

TEST(Optimise, CopesWithALongChainThatForksAndRejoins) {
  constexpr size_t links = 20'000;
  Plan plan;
  plan.start_stage("query");
  const Relation rows = add_scan(plan, 0, "input", false);
  ColumnId key = *plan.pull_field(rows.shape.front().column, {.name = "k"});
  NodeId last = rows.node;
  for (size_t i = 0; i < links; ++i) {
    last = plan.add(Filter{equals_one(key)}, {last});
    if (i < links / 2) continue;
    const ColumnId merged = plan.add_column("k");
    last = plan.add(Union{{{merged, {key, key}}}}, {last, last});
    key = merged;
  }
  plan.add(Write{.shape = {{key, "k"}}}, {last});

  optimise(plan);
  EXPECT_LT(plan.nodes.size(), 3 * links);
  EXPECT_EQ(plan.nodes.front().as<Scan>()->fields.size(), 1);
}

}  // namespace
}  // namespace penstock
