#include "runtime/job.h"

#include <fmt/format.h>

#include <algorithm>
#include <new>
#include <utility>

#include "base/interrupt.h"
#include "base/units.h"
#include "runtime/execution.h"
#include "runtime/feeds.h"
#include "runtime/threads.h"

namespace penstock {
namespace {

// Runs a job's segments one after another, each on all threads, and then commits its outputs.
class Runner {
 public:
  Runner(Job& job, const RunOptions& options) : execution_(job, options), plan_(job.plan), ran_(plan_.nodes.size()) {}

  void run() {
    open();
    for (NodeId id = 0; id < plan_.nodes.size(); ++id) run_segment(execution_.nodes[id].segment);
    if (execution_.too_many_rejects()) throw reject_limit_error(execution_);
    if (const Seal::Field* field = execution_.unseen_masked_field()) {
      throw Error::failure(fmt::format("No row has the field '{}' that was to be masked", field->name),
                           "Check its spelling. If the rows may all lack it, mark it optional.");
    }
    for_each<Write>([&](NodeId id, const Write& write) { execution_.sink(id).prepare(known_header(write.shape)); });
    throw_if_interrupted();
    execution_.rejects->commit();
    for_each<Write>([&](NodeId id, const Write&) { execution_.sink(id).commit(); });
  }

  // What was rejected before a failure may explain it.
  void keep_rejects() {
    if (execution_.rejects && execution_.rejects->count() > 0) execution_.rejects->commit();
  }

  void report(RunReport& report) {
    report.rows_read = execution_.rows_read;
    report.empty_rows_skipped = execution_.empty_rows;
    report.bytes_spilled = execution_.sort_space.spilled;
    for (size_t stage = 0; stage < plan_.stages.size(); ++stage) {
      StageReport& entry = report.stages.emplace_back(plan_.stages[stage].name);
      entry.time = execution_.stage_times[stage];
      for (const NodeId id : plan_.stages[stage].results) entry.rows += execution_.nodes[id].rows;
    }
    if (execution_.rejects) execution_.rejects->report(report);
    for_each<Write>([&](NodeId id, const Write&) {
      report.rows_written += execution_.nodes[id].rows;
      report.files.append_range(execution_.sink(id).committed());
    });
    for_each<Scan>([&](NodeId id, const Scan& scan) {
      if (ran_[id]) report.warnings.append_range(source(scan).warnings());
    });
    for (const auto& [stage, where, count] : plan_.failed_conversions) {
      if (*count == 0) continue;
      report.warnings.push_back({fmt::format("In '{}', this call failed on {}, and gave NULL instead",
                                             plan_.stages[stage].name, format_count(*count, "value")),
                                 where});
    }
  }

 private:
  template <class Kind, class Visit>
  void for_each(Visit visit) const {
    for (NodeId id = 0; id < plan_.nodes.size(); ++id) {
      if (const auto* operation = plan_.nodes[id].as<Kind>()) visit(id, *operation);
    }
  }

  Source& source(const Scan& scan) const { return *execution_.job.sources[scan.input]; }

  void open() {
    if (execution_.job.sources.size() > 256) throw Error::authoring("A job can have at most 256 inputs");
    for_each<Scan>([&](NodeId id, const Scan& scan) {
      DecodeRequest request{.row = scan.row,
                            .whole_row = std::ranges::contains(plan_.nodes[id].live, scan.row),
                            .plan_width = plan_.column_names.size(),
                            .batch_size = execution_.options.batch_size,
                            .row_time = execution_.surroundings.start,
                            .limits = plan_.limits};
      std::ranges::copy_if(scan.fields, std::back_inserter(request.fields),
                           [](const Scan::Field& field) { return !field.request.attribute; });
      source(scan).open(scan, std::move(request), execution_.surroundings);
    });
    execution_.rejects.emplace(execution_.job, execution_.options, execution_.surroundings);
    for_each<Write>([&](NodeId id, const Write& write) { execution_.sink(id).open(write, execution_.surroundings); });
    for (NodeRun& node : execution_.nodes) {
      if (node.encodes_for && !execution_.sink(*node.encodes_for).make_row_encoder()) node.encodes_for.reset();
    }
  }

  void run_segment(NodeId start) {
    if (ran_[start]) return;
    for_each<ReferenceJoin>([&](NodeId id, const ReferenceJoin&) {
      if (execution_.nodes[id].segment != start) return;
      gather(id);
      load_table(execution_, id);
      execution_.nodes[id].gathering->drop_gathered();
    });
    if (plan_.nodes[start].as<Scan>() != nullptr) {
      run_tasks(start, sole_ends(start), [&] { return make_scan_feed(execution_, start); });
    } else {
      run_exchange(start);
    }
    ran_[start] = true;
  }

  void run_exchange(NodeId node) {
    Gathering& gathering = *execution_.nodes[node].gathering;
    gather(node);
    if (gathering.exchange().make_operator) {
      unsigned next_group = 0;
      run_tasks(node, {}, [&] { return make_operator_feed(execution_, node, next_group); });
      gathering.drop_gathered();
      finish_sorting(node, gathering.results());
    }
    SortedCursor rows = gathering.results().cursor();
    run_tasks(node, sole_ends(node), [&] { return make_result_feed(execution_, node, rows); });
    gathering.drop_results();
  }

  void gather(NodeId node) {
    Gathering& gathering = *execution_.nodes[node].gathering;
    for (const Exchange::Intake& intake : gathering.exchange().intakes)
      run_segment(execution_.nodes[intake.from].segment);
    if (plan_.nodes[node].as<Rejects>() != nullptr) {
      for (const NodeId watched : plan_.nodes[node].inputs) run_segment(execution_.nodes[watched].segment);
    }
    finish_sorting(node, gathering.gathered());
  }

  void finish_sorting(NodeId node, Sorter& sorter) {
    const Duration start = monotonic_ticks();
    sorter.finish();
    execution_.stage_times[plan_.nodes[node].stage] += monotonic_ticks() - start;
  }

  // The gatherings that a segment feeds; none if it also feeds an output.
  std::vector<Gathering*> sole_ends(NodeId start) const {
    std::vector<Gathering*> ends;
    for (NodeId id = start; id < plan_.nodes.size(); ++id) {
      if (execution_.nodes[id].segment != start) continue;
      if (plan_.nodes[id].as<Write>() != nullptr) return {};
      for (const Consumer& consumer : execution_.nodes[id].consumers) {
        if (consumer.intake) ends.push_back(execution_.nodes[consumer.node].gathering.get());
      }
    }
    return ends;
  }

  void run_tasks(NodeId start, const std::vector<Gathering*>& ends,
                 const std::function<std::unique_ptr<Feed>()>& make_feed) {
    Sequencer sequencer(execution_.threads);
    const auto work = [&] {
      const std::unique_ptr<Feed> feed = make_feed();
      Worker(execution_, sequencer, *feed, start, ends).run();
    };
    run_threads(execution_.threads, work, [&] { sequencer.stop(); }, [&] { show_progress(); });
  }

  void show_progress() const {
    if (!execution_.options.on_progress) return;
    Progress all{.bytes_in_all = 0};
    for_each<Scan>([&](NodeId, const Scan& scan) {
      const Progress one = source(scan).progress();
      all.bytes_read += one.bytes_read;
      all.bytes_in_all =
          all.bytes_in_all && one.bytes_in_all ? std::optional(*all.bytes_in_all + *one.bytes_in_all) : std::nullopt;
    });
    execution_.options.on_progress(all, execution_.rows_read);
  }

  // The fields that rows of this shape would have had, as far as the inputs say. Null if that is none.
  HeaderPtr known_header(const RowShape& shape) const {
    std::vector<std::vector<std::string>> star_names;
    for (const RowPart& part : shape) {
      if (!part.is_star()) continue;
      star_names.emplace_back();
      for_each<Scan>([&](NodeId, const Scan& scan) {
        if (scan.row == part.column) star_names.back() = source(scan).header();
      });
    }
    const HeaderPtr header = RowAssembler(shape).header_for(star_names);
    return header->names().empty() ? nullptr : header;
  }

  Execution execution_;
  const Plan& plan_;
  std::vector<bool> ran_;
};

template <class Action>
std::optional<Error> failure_of(Action action) {
  try {
    action();
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return Error::failure("Out of memory", "Lower --memory, so that more is spilled to disk, or --threads.");
  }
}

}  // namespace

RunReport run_job(Job job, const RunOptions& options) {
  const Duration start = monotonic_ticks();
  RunReport report;
  std::optional<Runner> runner;
  report.failure = failure_of([&] { runner.emplace(job, options).run(); });
  if (runner) {
    const std::optional<Error> unkept = report.failure ? failure_of([&] { runner->keep_rejects(); }) : std::nullopt;
    runner->report(report);
    if (unkept) report.warnings.push_back({"The rejected rows could not be kept. " + unkept->diagnostic().message});
  }
  // Connectors may refer to the runner's surroundings.
  job.sinks.clear();
  job.sources.clear();
  report.elapsed = monotonic_ticks() - start;
  return report;
}

}  // namespace penstock
